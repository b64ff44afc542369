#!/bin/sh
# A layer of the core includes only those before it in core/Makefile.inc, and nothing outside the
# core includes any.
set -eu
cd "$SOURCE_ROOT"

# includes_none NAMES DIRECTORY...: NAMES is a list of folders, separated by '|'.
includes_none() {
  names=$1
  shift
  result=0
  grep -rnE --include='*.[ch]' "^ *# *include +[\"<](\.\./|core/|($names)/)" "$@" || result=$?
  if [ "$result" -ne 1 ]; then
    echo "$* may not include from $names" >&2
    exit 1
  fi
}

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
