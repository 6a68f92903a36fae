# shellcheck shell=sh
# The tools that the checks need beyond Rust, make and a C compiler. Sourcing this puts them on the path.

HEAPSCAN_TOOLS=${HEAPSCAN_TOOLS:-/var/tmp/heapscan-tools-$(id -u)}
PATH=$HEAPSCAN_TOOLS/bin:$HEAPSCAN_TOOLS/python/bin:$PATH
export HEAPSCAN_TOOLS PATH

DEBIAN_PACKAGES="clang-format g++ shellcheck valgrind"
DEBIAN_PACKAGES="$DEBIAN_PACKAGES cmake pkg-config qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-arm-none-eabi"

install_debian_packages() {
    # shellcheck disable=SC2086 # The packages are separate words.
    dpkg -s $DEBIAN_PACKAGES >/dev/null 2>&1 && return
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    # shellcheck disable=SC2086
    $sudo apt-get install -y -qq --no-install-recommends --no-remove $DEBIAN_PACKAGES >/dev/null
}

# Usage: install_crate NAME VERSION
install_crate() {
    cargo install --quiet --locked --debug --root "$HEAPSCAN_TOOLS" --version "$2" "$1"
}

# Unpacked and not installed, which can remove a newer qemu-utils.
unpack_qemu_system_arm() (
    command -v qemu-system-arm >/dev/null && return
    root=$HEAPSCAN_TOOLS/qemu
    rm -rf "$root" && mkdir -p "$root/lists/partial" "$HEAPSCAN_TOOLS/bin" && cd "$root" || return
    apt="apt-get -qq -o Dir::State::Lists=$root/lists -o Dir::Cache=$root -o APT::Sandbox::User=$(id -un)"
    $apt update
    # shellcheck disable=SC2086 # The options are separate words.
    $apt install --simulate --no-install-recommends qemu-system-arm | awk '$1 == "Inst" { print $2 }' | xargs $apt download
    for package in *.deb; do dpkg -x "$package" .; done
    rm -rf lists ./*.deb ./*.bin
    libraries=$root/usr/lib/$(cc -dumpmachine):$root/lib/$(cc -dumpmachine)
    printf '#!/bin/sh\nLD_LIBRARY_PATH=%s exec %s "$@"\n' "$libraries" "$root/usr/bin/qemu-system-arm" >qemu-system-arm
    install qemu-system-arm "$HEAPSCAN_TOOLS/bin"
)

install_tools() {
    mkdir -p "$HEAPSCAN_TOOLS"
    install_debian_packages
    unpack_qemu_system_arm
    if [ ! -x "$HEAPSCAN_TOOLS/python/bin/mypy" ]; then
        python3 -m venv "$HEAPSCAN_TOOLS/python"
        "$HEAPSCAN_TOOLS/python/bin/pip" install --quiet ruff==0.17.8 mypy==2.5.0
    fi
    install_crate iai-callgrind-runner 0.16.1
}
