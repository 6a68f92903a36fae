#!/bin/sh
# Usage: install.sh install VERSION BUILD_FOLDER, or install.sh uninstall VERSION
#
# install.mk runs it at the top of the checkout, with the folders in HEAPSCAN_* variables.
set -eu
umask 022
version=$2
major=${version%%.*}
soname=libheapscan.so.${version%.*}

# Usage: checked NAME PATH. The path is written into files that could not hold just any character.
checked() {
    case $2 in
    *[\"\'\\\$\#\;\|\&]*) echo "$1 must not hold any of \" ' \\ \$ # ; | &, but is $2" >&2 && exit 1 ;;
    /*) printf '%s\n' "${2%/}" ;;
    *) echo "$1 must be an absolute path, but is \"$2\"" >&2 && exit 1 ;;
    esac
}

prefix=$(checked PREFIX "$HEAPSCAN_PREFIX")
bin=$HEAPSCAN_DESTDIR$(checked BINDIR "$HEAPSCAN_BINDIR")
libdir=$(checked LIBDIR "$HEAPSCAN_LIBDIR")
includedir=$(checked INCLUDEDIR "$HEAPSCAN_INCLUDEDIR")
lib=$HEAPSCAN_DESTDIR$libdir
include=$HEAPSCAN_DESTDIR$includedir
cmake=$lib/cmake/heapscan

# Usage: fill_in FILE PREFIX LIBDIR INCLUDEDIR. Writes FILE from the template of its name.
fill_in() {
    rm -f "$1"
    sed -e "s|@VERSION@|$version|g; s|@MAJOR@|$major|g; s|@SONAME@|$soname|" \
        -e "s|@PREFIX@|$2|; s|@LIBDIR@|$3|; s|@INCLUDEDIR@|$4|" \
        "ffi/install/${1##*/}.in" >"$1"
}

# As pkg-config wants a path: with its spaces escaped, and from ${prefix} so that the tree can be moved.
for_pkg_config() {
    case $1 in
    "$prefix"/*) printf '%s\n' "\${prefix}${1#"$prefix"}" ;;
    *) printf '%s\n' "$1" ;;
    esac | sed 's/ /\\\\ /g'
}

case $1 in
install)
    mkdir -p "$bin" "$include" "$lib/pkgconfig" "$cmake"
    install -m 755 "$3/demo" "$bin/heapscan-dump"
    install -m 644 include/heapscan.h "$include"
    install -m 644 "$3/libheapscan.a" "$lib"
    install -m 755 "$3/libheapscan.so" "$lib/libheapscan.so.$version"
    ln -sf "libheapscan.so.$version" "$lib/$soname"
    ln -sf "$soname" "$lib/libheapscan.so"
    fill_in "$lib/pkgconfig/heapscan.pc" \
        "$(for_pkg_config "$prefix")" "$(for_pkg_config "$libdir")" "$(for_pkg_config "$includedir")"
    fill_in "$cmake/heapscan-config.cmake" "$prefix" "$libdir" "$includedir"
    fill_in "$cmake/heapscan-config-version.cmake" "$prefix" "$libdir" "$includedir"
    echo "Installed heapscan $version in $bin, $lib and $include"
    ;;
uninstall)
    rm -f "$bin/heapscan-dump" "$include/heapscan.h" "$lib/libheapscan.a" "$lib/pkgconfig/heapscan.pc" \
        "$lib/libheapscan.so" "$lib/$soname" "$lib/libheapscan.so.$version" \
        "$cmake/heapscan-config.cmake" "$cmake/heapscan-config-version.cmake"
    [ ! -d "$cmake" ] || rmdir "$cmake"
    ;;
esac
