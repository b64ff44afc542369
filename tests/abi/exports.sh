#!/bin/sh
# The library exports only TF_*, TFE_* and tfp_*, each under its version, and a plugin one symbol.
set -eu
cd "$BUILD_ROOT"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# exports FILE: without the versions' own names, and what toolchains add to every library.
exports() {
  nm -D --defined-only "$1" |
    awk '$2 != "A" && $3 !~ /^(_init|_fini|_edata|_end|__bss_start|__odr_asan.*)$/ { print $3 }'
}

library=$(exports .libs/libtfplug.so.0)
for symbol in TF_SessionRun@@VERS_1.0 TFE_Execute@@VERS_1.0 tfp_version@@TFPLUG_0; do
  echo "$library" | grep -qxF "$symbol" || fail "the library lacks $symbol"
done
if echo "$library" | grep -vE '^(TFE?_.*@@VERS_1\.0|tfp_.*@@?TFPLUG_[0-9.]+)$'; then
  fail 'the library exports those too'
fi

for name in ${BUNDLED_PLUGINS:?}; do
  symbols=$(exports ".libs/$name.so")
  [ "$symbols" = tfp_plugin_descriptor ] || fail "plugin $name exports: $symbols"
done
