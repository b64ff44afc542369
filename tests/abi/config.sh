#!/bin/sh
# The config of 0.1 has no mistakes today, and each of its lines still means what it meant.
set -eu
frozen=$SOURCE_ROOT/tests/abi/0.1
export TFPLUG_CONFIG="$frozen/tfplug.conf"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# This build may lack some of the plugins.
built=$(echo "${BUNDLED_PLUGINS:?}" | tr -s ' ' '|')
"$BUILD_ROOT/tfplug" config check >"$work/findings" 2>&1 || true
grep -qF "read $TFPLUG_CONFIG" "$work/findings" || { cat "$work/findings" && exit 1; }
if grep -E '^(error|warning):' "$work/findings" | grep -v 'no plugin ".*" is installed'; then
  exit 1
fi

"$BUILD_ROOT/tfplug" config show | awk '/^\[/ { section = $1 }
  sub(/ +; [^;]*tfplug\.conf:[0-9]+$/, "") { sub(/^path = .*\//, "path = "); print section, $0 }' \
  >"$work/settings"
grep -E "^\[(core|plugin\.($built))[].]" "$frozen/settings.txt" >"$work/expected"
if grep -vxFf "$work/settings" "$work/expected"; then
  echo 'FAILED: those settings were lost or changed' >&2
  exit 1
fi

"$BUILD_ROOT/tfplug" devices | grep -q 'PARALLEL:1  wraps PARALLEL:0, CPU:2'
