#!/bin/sh
# A layer of the core includes only those before it in core/Makefile.inc, and nothing outside the
# core includes any.
set -eu

# includes_none NAMES DIRECTORY...: NAMES is a list of folders, separated by '|'.
includes_none() {
  names=$1
  shift
  result=0
  grep -rnE --include='*.[ch]' --include='*.cu' \
    "^\s*#\s*include\s*[\"<]((.*/)?\.\./|(\./)?(core|$names)/)" "$@" || result=$?
  if [ "$result" -ne 1 ]; then
    echo "$* may not include from $names" >&2
    exit 1
  fi
}

# check TREE
check() (
  cd "$1" || exit
  above=
  for layer in $(sed -n 's|^include core/\(.*\)/Makefile.inc$|\1|p' core/Makefile.inc | tac); do
    includes_none "plugins|sdk${above:+|}$above" "core/$layer"
    above="$layer${above:+|}$above"
  done
  for folder in core/*/; do
    if ! basename "$folder" | grep -qxE "$above"; then
      echo "$folder is not a layer in core/Makefile.inc" >&2
      exit 1
    fi
  done
  # tools/conform has the core linked in.
  includes_none "$above" --exclude-dir=conform include plugins tools examples
)

check "$SOURCE_ROOT"

# In a small tree that is in order, each of these breaks must be found.
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
(cd "$tree" && mkdir -p core/low core/high include plugins tools examples)
printf 'include core/%s/Makefile.inc\n' low high >"$tree/core/Makefile.inc"
echo '#include "low/a.h"' >"$tree/core/high/a.c"
check "$tree"
while read -r file line; do
  mkdir -p "$(dirname "$tree/$file")"
  echo "$line" >"$tree/$file"
  if check "$tree" >/dev/null 2>&1; then
    echo "it overlooked, in $file: $line" >&2
    exit 1
  fi
  rm "$tree/$file"
done <<'END'
core/low/a.c #include "high/a.h"
core/low/a.h #  include<high/a.h>
core/low/a.c #include "low/../high/a.h"
core/high/b.c #include "sdk/sdk.h"
plugins/a.c #include "low/a.h"
tools/a.c #include "core/low/a.h"
core/unlisted/a.c int a;
END
