#!/bin/sh
# Without a GPU the cuda plugin is skipped, says why, and leaves the CPU working.
set -eu
TFPLUG_CONFIG=$(mktemp)
trap 'rm -f "$TFPLUG_CONFIG"' EXIT
printf '[plugin.cuda]\nenabled = yes\n' >"$TFPLUG_CONFIG"
export TFPLUG_CONFIG CUDA_VISIBLE_DEVICES=-1
cd "$SOURCE_ROOT"
reason='NVIDIA driver\|no GPU can be used'

# expect CODE PATTERN ARGUMENT...
expect() {
  wanted=$1 pattern=$2 code=0
  shift 2
  said=$("$BUILD_ROOT/tfplug" "$@" 2>&1) || code=$?
  if [ "$code" -ne "$wanted" ] || ! echo "$said" | grep -q "$pattern"; then
    echo "tfplug $* should exit with $wanted and say '$pattern', but gave $code: $said"
    exit 1
  fi
}

expect 0 "$reason" plugins info cuda
expect 0 probabilities run examples/shapes --input examples/triangle.npy
expect 1 "$reason" run examples/shapes --input examples/triangle.npy --device GPU:0
expect 77 "$reason" conform "$BUILD_ROOT/.libs/cuda.so" --manifest "$BUILD_ROOT/plugins.d/cuda.conf"
