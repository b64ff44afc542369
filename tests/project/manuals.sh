#!/bin/sh
# The man pages format without warnings, and tfplug(1) has each command and option.
set -eu
cd "$BUILD_ROOT"
fail() {
  echo "FAILED: $*" >&2
  exit 1
}

[ -f man/tfplug.1 ] && pages='man' || pages=$SOURCE_ROOT/man
if [ ! -f "$pages/tfplug.1" ] || ! command -v groff >/dev/null; then
  echo 'skipped: it needs lowdown and groff'
  exit 77
fi

# page FILE: as plain text, with a paragraph on each line.
page() {
  [ -f "man/$1" ] && file=man/$1 || file=$SOURCE_ROOT/man/$1
  warnings=$(groff -k -man -Tutf8 -ww -z "$file" 2>&1) || fail "$warnings"
  [ -z "$warnings" ] || fail "$warnings"
  groff -k -man -Tutf8 -rLL=2000n -P-cbou "$file"
}

has() {
  case $text in
    *"$1"*) ;;
    *) fail "the page lacks: $1" ;;
  esac
}

for source in "$SOURCE_ROOT"/docs/plugins/*.md; do
  name=tfplug-$(basename "$source" .md)
  text=$(page "$name.7")
  has "$name - "
  has 'tfplug.conf(5)'
done

text=$(page tfplug.conf.5)
has 'TFPLUG_LOG=error|warning|info|debug'
has 'Default: pinned'

text=$(page tfplug.1)
has 'tfplug.conf(5)'
commands=$(./tfplug --help | sed -n 's/^  \([a-z]\{1,\}\( [a-z]\{1,\}\)\{0,1\}\) .*/\1/p')
[ -n "$commands" ]
echo "$commands" | while read -r command; do
  has "tfplug $command"
  # shellcheck disable=SC2086 # one word or two
  for option in $(./tfplug $command --help | grep -oE -- '--[a-z-]+'); do
    has "$option"
  done
  # shellcheck disable=SC2086 # one word or two
  ./tfplug $command --help | grep -oE -- '-[a-zA-Z], --[a-z-]+' | while read -r forms; do
    has "$forms"
  done
done
