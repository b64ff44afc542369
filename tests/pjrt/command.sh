#!/bin/sh
# The pjrt plugin through the command: bad libraries, options, pins, and then the real library.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tfplug=$BUILD_ROOT/tfplug
model=$SOURCE_ROOT/tests/model/data/jax_mlp
double=$work/double.so
cp "$BUILD_ROOT/tests/pjrt/.libs/double.so" "$double"
export TFPLUG_CONFIG="$work/tfplug.conf"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# fails TEXT COMMAND...
fails() {
  said=$(shift && "$@" 2>&1) && fail "no failure with '$1': $said"
  case $said in
    *"$1"*) ;;
    *) fail "expected '$1' in: $said" ;;
  esac
}

# configure LIBRARY [LINE...]
configure() {
  printf '[plugin.pjrt]\nenabled = yes\nrequired = yes\nlibrary = %s\n' "$1" >"$TFPLUG_CONFIG"
  shift
  printf '%s\n' "$@" >>"$TFPLUG_CONFIG"
}

run_model() {
  "$tfplug" run "$model" --input "$model/cases/0.in.x.npy" "$@"
}

: >"$TFPLUG_CONFIG"
fails 'tfplug plugins enable pjrt`, and install a PJRT library' run_model
"$tfplug" plugins enable pjrt
fails 'install a PJRT library' run_model

configure "$work/absent.so"
fails "$work/absent.so is missing" "$tfplug" devices
configure "$TFPLUG_CONFIG"
fails "$TFPLUG_CONFIG is not a shared library" "$tfplug" devices
configure "$BUILD_ROOT/.libs/ram.so"
fails 'ram.so does not export GetPjrtApi' "$tfplug" devices
configure double.so
fails 'an absolute path' "$tfplug" devices

configure "$double"
fails "$double has PJRT version 1." env DOUBLE_FLAW=major "$tfplug" devices
fails "$double has PJRT version 0." env DOUBLE_FLAW=minor "$tfplug" devices
fails "$double lacks function 76" env DOUBLE_FLAW=short "$tfplug" devices
fails "$double lacks function 55" env DOUBLE_FLAW=hole "$tfplug" devices
fails "$double gives no PJRT version" env DOUBLE_FLAW=versionless "$tfplug" devices
fails "$double gives no PJRT version" env DOUBLE_FLAW=null "$tfplug" devices

export DOUBLE_FLAW=client
configure "$double" "create_options = n=-2, share = .5 ,On=TRUE, off=no, a=bfc, b='1, 2', ids=[0, 3], none=[],"
fails '<n int -2><share float 0.5><On bool 1><off bool 0><a string bfc><b string 1, 2><ids list 0 3><none list>' \
  "$tfplug" devices
for options in n 'n=' '=1' 'n=1 m=2' 'n=[1' 'n=[a]' "n='a" 'n=99999999999999999999' 'n=1,,m=2'; do
  configure "$double" "create_options = $options"
  fails 'create_options cannot be read' "$tfplug" devices
done

configure "$double"
"$tfplug" plugins pin pjrt
grep -q "^library_sha256 = $(sha256sum <"$double" | cut -c 1-64)" "$TFPLUG_CONFIG" || fail 'no pin'
"$tfplug" plugins verify pjrt
fails 'makes no client' "$tfplug" devices
printf 'more' >>"$double"
fails "$double has the checksum" "$tfplug" devices
fails "$double has the checksum" "$tfplug" plugins verify pjrt
"$tfplug" plugins unpin pjrt
grep sha256 "$TFPLUG_CONFIG" && fail 'a pin is left'
configure "$double" "sha256 = $(sha256sum <"$BUILD_ROOT/.libs/pjrt.so" | cut -c 1-64)" \
  '[core]' 'verify = required'
fails "$double is not pinned" "$tfplug" devices
configure "$double" 'library_sha256 = abc'
fails '64 hex digits' "$tfplug" devices
unset DOUBLE_FLAW

if [ -z "${PJRT_LIBRARY-}" ]; then
  echo 'skipped the rest: PJRT_LIBRARY names no real library'
  exit 77
fi
configure "$PJRT_LIBRARY"
run_model --output best="$work/best.npy"
cmp "$work/best.npy" "$model/cases/0.out.best.npy"
"$tfplug" conform "$BUILD_ROOT/.libs/pjrt.so" --manifest "$BUILD_ROOT/plugins.d/pjrt.conf" \
  --option library="$PJRT_LIBRARY" --timeout 300
