#!/bin/sh
# Installs into a temporary DESTDIR, uses the result as clients and operators do, and uninstalls.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
work=$(cd "$work" && pwd -P)
root=$work/root
model=$SOURCE_ROOT/examples/shapes
unset TFPLUG_CONFIG TFPLUG_LOG MAKEFLAGS MFLAGS PKG_CONFIG_PATH LD_LIBRARY_PATH
umask 022
cd "$work"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

run_make() {
  $MAKE -s -C "$BUILD_ROOT" "$1" DESTDIR="$root" >make.log 2>&1 || fail "$(cat make.log)"
}

# compile OUTPUT ARGUMENT...
compile() {
  # shellcheck disable=SC2086 # lists of words
  $CC $CFLAGS $LDFLAGS -o "$@"
}

# package PKG-CONFIG-DIRECTORY ARGUMENT...
package() {
  directory=$1
  shift
  PKG_CONFIG_LIBDIR=$directory PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 \
    PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 pkg-config "$@"
}

# classifies PROGRAM LIBRARY-PATH: it must say nothing else, such as a linker's warning.
classifies() {
  said=$(LD_LIBRARY_PATH=$2 "./$1" "$model" 2>&1) || fail "$1: $said"
  [ "$said" = square ] || fail "$1 said: $said"
}

# refuses TEXT
refuses() {
  said=$(LD_LIBRARY_PATH=$libdir ./native "$model" 2>&1) && fail "it ran, instead of saying: $1"
  case $said in
    *"$1"*) ;;
    *) fail "expected \"$1\" in: $said" ;;
  esac
}

run_make install
libdir=$(dirname "$(find "$root" -name 'libtfplug.so.0.*')")
compat=$libdir/tfplug/compat
config=$(find "$root" -name tfplug.conf)
extras=$(dirname "$config")/conf.d
[ -z "$(find "$root" -name '*.la')" ] || fail 'it installed .la files'

# shellcheck disable=SC2046 # pkg-config prints lists of words
{
  client=$SOURCE_ROOT/examples/classify.c
  compile client.o -c "$client" $(package "$libdir/pkgconfig" --cflags tfplug)
  compile native client.o $(package "$libdir/pkgconfig" --libs tfplug)
  compile drop-in "$client" $(package "$compat/pkgconfig" --cflags --libs tensorflow)
  compile newer.so -shared -fPIC "$SOURCE_ROOT/tests/loader/plugins/newer.c" \
    $(package "$libdir/pkgconfig" --cflags tf_plugin)
}
classifies native "$libdir"
classifies drop-in "$compat"

# A program that was linked to the real libtensorflow asks that file, by name, for VERS_1.0.
cat >linked.c <<'END'
const char *TF_Version(void);
int main(void) {
  return TF_Version()[0] != '2';
}
END
echo 'const char *TF_Version(void) { return "the original"; }' >original.c
echo 'VERS_1.0 { global: TF_*; };' >original.map
for name in libtensorflow.so.2 libtensorflow_framework.so.2; do
  compile original.so -shared -fPIC original.c -Wl,-soname,$name,--version-script=original.map
  compile linked linked.c original.so
  said=$(LD_LIBRARY_PATH=$compat ./linked 2>&1) || fail "$name: $said"
  [ -z "$said" ] || fail "$name: $said"
done

printf '[plugin.cpu]\nenabled = no\n' >>"$config"
run_make install
refuses "$config:"
printf '[plugin.cpu]\nenabled = no\n' >"$extras/10-off.conf"
printf '[plugin.newer]\npath = %s\nrequired = yes\n' "$work/newer.so" >"$extras/15-vendor.conf"
refuses '10-off.conf:2 turns it off'
(export TFPLUG_CONFIG=/dev/null && classifies native "$libdir")
printf '[plugin.cpu]\nenabled = yes\nsha256 = %.64s\n' \
  "$(sha256sum <"$libdir/tfplug/plugins/cpu.so")" >"$extras/20-on.conf"
classifies native "$libdir"
echo >>"$libdir/tfplug/plugins/cpu.so"
refuses '20-on.conf:3 pins sha256'
rm "$libdir/tfplug/plugins/cpu.so"
refuses "$libdir/tfplug/plugins/cpu.so is missing"

rm "$extras"/*.conf
run_make uninstall
[ "$(find "$root" ! -type d)" = "$config" ] || fail "uninstall left: $(find "$root" ! -type d)"
