#!/bin/sh
# Runs the manual's example under several configs, each in a process of its own.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export TFPLUG_CONFIG="$work/tfplug.conf"
prefix=/job:localhost/replica:0/task:0/device

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# run LINE...: with these lines under [plugin.parallel].
run() {
  printf '%s\n' '[plugin.parallel]' "$@" >"$TFPLUG_CONFIG"
  said=$("$BUILD_ROOT/examples/parallel" 2>&1)
}

# sums FIRST-DEVICE SECOND-DEVICE LINE...
sums() {
  expected=$(printf '%s has 25\n' "$prefix:$1" "$prefix:$2")
  shift 2
  run 'enabled = yes' "$@" || fail "$*: $said"
  [ "$said" = "$expected" ] || fail "$*: $said"
}

# refuses TEXT LINE...
refuses() {
  text=$1
  shift
  run "$@" && fail "it ran, instead of saying: $text"
  case $said in
    *"$text"*) ;;
    *) fail "expected \"$text\" in: $said" ;;
  esac
}

# shellcheck disable=SC2016 # Markdown's backquotes
sed -n '/^```c$/,/^```$/p' "$SOURCE_ROOT/docs/plugins/parallel.md" | sed '1d;$d' |
  diff - "$SOURCE_ROOT/examples/parallel.c" || fail 'the manual differs from examples/parallel.c'

sums CPU:0 CPU:1 'devices = CPU:0, CPU:1'
sums CPU:3 CPU:1 'devices = cpu:3,cpu:1' 'async = yes' 'in_flight_limit = 1'
sums CPU:0 PARALLEL:1 'devices = CPU:0, PARALLEL:1' '[plugin.parallel.1]' 'devices = CPU:1'

refuses 'enable' 'devices = CPU:0, CPU:1'
refuses '"devices" key' 'enabled = yes'
refuses 'has 3 components' 'enabled = yes' 'devices = CPU:0, CPU:1, CPU:2'
refuses 'cycle' 'enabled = yes' 'devices = CPU:0, PARALLEL:0'
refuses 'cycle' 'enabled = yes' 'devices = CPU:0, PARALLEL:1' '[plugin.parallel.1]' \
  'devices = PARALLEL:2' '[plugin.parallel.2]' 'devices = PARALLEL:0, CPU:1'
