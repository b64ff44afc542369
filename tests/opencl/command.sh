#!/bin/sh
# The opencl plugin through the command: without a driver, and with its cache.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tfplug=$BUILD_ROOT/tfplug
export TFPLUG_CONFIG="$work/tfplug.conf"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# says TEXT COMMAND...
says() {
  said=$(shift && "$@" 2>&1) || fail "$said"
  case $said in
    *"$1"*) ;;
    *) fail "expected '$1' in: $said" ;;
  esac
}

classify() {
  TFPLUG_LOG=debug "$tfplug" run "$SOURCE_ROOT/examples/shapes" \
    --input "$SOURCE_ROOT/examples/triangle.npy"
}

: >"$TFPLUG_CONFIG"
"$tfplug" devices | grep OPENCL && fail 'the plugin is on by default'

printf '[plugin.opencl]\nenabled = yes\ncache_dir = %s\n' "$work/a/b" >"$TFPLUG_CONFIG"
mkdir "$work/no-drivers"
(
  export OCL_ICD_VENDORS="$work/no-drivers"
  says 'there is no OpenCL driver' sh -c "'$tfplug' plugins info opencl || true"
  says triangle classify
)

if ! "$tfplug" devices | grep OPENCL:0; then
  echo 'skipped: there is no OpenCL device; install pocl-opencl-icd'
  exit 77
fi

says 'OpenCL: compiling' classify
says 'OpenCL: the cache has' classify
echo "$said" | grep 'OpenCL: compiling' && fail 'a second run compiled'
damaged=$(find "$work/a/b" -type f | head -n 1)
printf 'damage' | dd of="$damaged" conv=notrunc 2>/dev/null
says 'OpenCL: compiling' classify
echo "$said" | grep -q triangle || fail "$said"
