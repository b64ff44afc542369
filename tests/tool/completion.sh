#!/bin/bash
# What the Tab key offers.
set -u
# shellcheck source=/dev/null
source "$SOURCE_ROOT/tools/completions/tfplug"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
mkdir 'my model'
touch my.npy
failed=0

# offers EXPECTED WORD...: the last word is the one being typed.
offers() {
  COMP_WORDS=(tfplug "${@:2}")
  COMP_CWORD=$(($# - 1))
  _tfplug "$BUILD_ROOT/tfplug" "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
  local offered
  offered=$(printf '%s\n' "${COMPREPLY[@]}" | LC_ALL=C sort | paste -sd ,)
  if [[ $offered != "$1" ]]; then
    echo "FAILED: '${*:2}' offers '$offered', not '$1'"
    failed=1
  fi
}

offers plugins pl
offers --version --v
offers check,show config ''
offers unpin plugins u
offers posix plugins pin cpu po
offers cpu plugins verify cp
offers '' plugins list ''
offers --help,--json plugins list --
offers --device,--dot explain --d
offers 'my model,my.npy' run my
offers 'my model,my.npy' explain --dot my
offers 'my model,my.npy' run -i my
offers 'my model,my.npy' profile --trace my
offers my.npy run --input picture = my.
offers '' run --threads ''
offers 'my model' conform --make-fixture my
offers device,filesystem,kernel new ''
offers '' walk ''
exit $failed
