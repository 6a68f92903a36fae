#!/bin/sh
# Usage: package.sh VERSION FOLDER. Makes the two Debian packages there, for this machine and the server of PG_CONFIG.
#
# install.mk runs it at the top of the checkout.
set -eu
umask 022
version=$1
folder=$2
pg_config=${PG_CONFIG:-pg_config}
architecture=$(dpkg --print-architecture)
libc="libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d' ' -f2))"
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# Usage: pack NAME DEPENDENCIES DESCRIPTION. Its files are in the stage's folder of that name.
pack() {
    root=$stage/$1
    install -D -m 644 LICENSE "$root/usr/share/doc/$1/copyright"
    mkdir -p "$root/DEBIAN" "$folder"
    cat >"$root/DEBIAN/control" <<END
Package: $1
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-heapscan} <${DEBEMAIL:-heapscan@example.invalid}>
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: $2
Section: database
Priority: optional
Description: $3
END
    dpkg-deb --root-owner-group --build "$root" "$folder/${1}_${version}_$architecture.deb"
}

make --no-print-directory install DESTDIR="$stage/heapscan" PREFIX=/usr LIBDIR="/usr/lib/$(cc -print-multiarch)" >/dev/null
strip "$stage/heapscan/usr/bin/heapscan-dump"
mkdir "$stage/heapscan/DEBIAN"
echo "activate-noawait ldconfig" >"$stage/heapscan/DEBIAN/triggers"
pack heapscan "$libc, libgcc-s1" "library that reads PostgreSQL heap pages, and heapscan-dump"

name=postgresql-$("$pg_config" --version | sed 's/^[^0-9]*\([0-9]*\).*/\1/')-heapscan
# A server that no package owns is for its user to keep.
server=$(dpkg --search "$("$pg_config" --bindir)/postgres" 2>/dev/null | cut -d: -f1)
make --no-print-directory install-extension DESTDIR="$stage/$name" >/dev/null
pack "$name" "$libc${server:+, $server}" "PostgreSQL extension that runs scans, joins and aggregates in batches"
