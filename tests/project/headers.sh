#!/bin/sh
# Each public header compiles alone, as C99 and as C++, and can be included twice.
set -eu
cd "$SOURCE_ROOT/include"
cxx=${CXX:-c++}
flags='-I. -fsyntax-only -Wall -Wextra -Werror -pedantic-errors'
command -v "${cxx%% *}" >/dev/null || cxx=
checked=0
for header in $(find . -name '*.h' | sort); do
  source=$(printf '#include <%s>\n' "${header#./}" "${header#./}" && echo 'extern int used;')
  # shellcheck disable=SC2086 # the compilers and the flags are lists of words
  {
    echo "$source" | $CC -std=c99 $flags -x c -
    [ -z "$cxx" ] || echo "$source" | $cxx -std=c++11 $flags -x c++ -
  }
  checked=$((checked + 1))
done
[ "$checked" -gt 0 ]
if [ -z "$cxx" ]; then
  echo 'skipped: the headers pass as C, but there is no C++ compiler'
  exit 77
fi
