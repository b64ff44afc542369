#!/bin/sh
# Each public header compiles alone, as C99 and as C++, and can be included twice. Each TFP_*_SIZE
# reaches the end of its struct.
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

# A field that was added without moving the size would never reach the other side.
awk '{ sub(/ *\/\*.*/, "") }
  /^typedef struct .*\{/ { is_sized = 0 }
  /^  uint32_t struct_size;/ { is_sized = 1 }
  /^  [a-z]/ { field = $0; if (!sub(/\)\(.*/, "", field)) sub(/;/, "", field); sub(/.*[ *]/, "", field) }
  /^} tfp_/ && is_sized {
    type = substr($2, 1, length($2) - 1)
    getline
    if ($0 !~ "TFP_SIZE_THROUGH\\(" type ", " field "\\)") {
      print FILENAME ": the size of " type " does not end with " field
      failed = 1
    }
  }
  END { exit failed }' tf_plugin/*.h
if [ -z "$cxx" ]; then
  echo 'skipped: the headers pass as C, but there is no C++ compiler'
  exit 77
fi
