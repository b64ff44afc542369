#!/bin/sh
# An operator's round trip on an installed build, with the installed command and its own config.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
work=$(cd "$work" && pwd -P)
unset TFPLUG_CONFIG TFPLUG_LOG MAKEFLAGS MFLAGS
umask 022
cd "$work"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# exits CODE TEXT ARGUMENT...
exits() {
  code=$1 text=$2
  shift 2
  said=$(LD_LIBRARY_PATH=$libdir "$tfplug" "$@" 2>&1) && outcome=0 || outcome=$?
  [ "$outcome" = "$code" ] || fail "tfplug $* exited with $outcome: $said"
  case $said in
    *"$text"*) ;;
    *) fail "expected \"$text\" in: $said" ;;
  esac
}

model_exits() {
  exits "$1" "$2" run "$SOURCE_ROOT/examples/shapes" --input "$SOURCE_ROOT/examples/triangle.npy"
}

# Whether the dynamic linker runs the constructors of cpu.so or of its sealed copy.
starts_cpu() {
  LD_DEBUG=files LD_LIBRARY_PATH=$libdir "$tfplug" devices >linker.log 2>&1 || true
  grep -qE 'calling init: (/proc/self/fd/|.*/cpu\.so)' linker.log
}

$MAKE -s -C "$BUILD_ROOT" install DESTDIR="$work/root" >make.log 2>&1 || fail "$(cat make.log)"
libdir=$(dirname "$(find "$work/root" -name 'libtfplug.so.0.*')")
tfplug=$(find "$work/root" -type f -name tfplug -perm -u+x)
config=$(find "$work/root" -name tfplug.conf)
extras=$(dirname "$config")/conf.d
cpu=$libdir/tfplug/plugins/cpu.so
[ -n "$(find "$work/root" -path '*/bash-completion/completions/tfplug')" ] || fail 'no completion'

model_exits 0 triangle
exits 0 "disabled plugin \"cpu\" in $config" plugins disable cpu
model_exits 1 'tfplug plugins enable cpu'
exits 0 enabled plugins enable cpu
exits 0 "$(sha256sum <"$cpu" | cut -c 1-64)" plugins pin cpu
model_exits 0 triangle
exits 0 'cpu: OK' plugins verify
# Only glibc's linker keeps such a log.
if ! starts_cpu && grep -q 'calling init' linker.log; then
  fail "the linker's log does not show the plugin: $(cat linker.log)"
fi

printf x >>"$cpu"
model_exits 1 'tfplug plugins pin cpu'
exits 1 'has the checksum' plugins verify
exits 1 'has the checksum' config check
exits 0 'has the checksum' plugins info cpu
if starts_cpu; then
  fail 'the changed plugin was started'
fi
exits 0 pinned plugins pin cpu
model_exits 0 triangle

# A later file has the last word, and the edit says which command would change that.
printf '[plugin.cpu]\nenabled = no\n' >"$extras/50-site.conf"
exits 1 "$extras/50-site.conf:2 overrides" plugins enable cpu
model_exits 1 "tfplug plugins enable cpu --file $extras/50-site.conf"
exits 0 enabled plugins enable cpu --file "$extras/50-site.conf"
model_exits 0 triangle
exits 0 'The config is OK' config check
head -n 1 "$config" | grep -q "^; tfplug's config" || fail 'the comments are gone'
