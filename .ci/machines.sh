#!/bin/sh
# Usage: machines.sh no-avx2 | aarch64 | aarch64-library | cortex-m
#
# Runs the tests on an emulated machine, or only builds for one. It needs the tools
# that `install_tools` of tools.sh installs.
set -eu
cd "$(dirname "$0")/.."
. .ci/tools.sh

# Usage: use_target TARGET CRATES. Unless rustup has installed the target, cargo builds these crates for it.
use_target() {
    [ -d "$(rustc --print target-libdir --target "$1")" ] && return
    export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD="$2"
    [ -d "$(rustc --print sysroot)/lib/rustlib/src" ] && return
    version=$(rustc --version | cut -d' ' -f2)
    source=$HEAPSCAN_TOOLS/rust-src-$version
    [ -d "$source/lib" ] || micromamba create -q -y -p "$source" -c conda-forge --no-deps "rust-src=$version"
    export __CARGO_TESTS_ONLY_SRC_ROOT="$source/lib/rustlib/src/rust/library"
}

case ${1:-} in
no-avx2)
    # An AVX2 instruction outside its backend ends the program here.
    emulator="qemu-x86_64 -cpu Nehalem"
    CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=$emulator cargo test --quiet --locked
    make test-c EMULATOR="$emulator"
    ;;
aarch64)
    target=aarch64-unknown-linux-gnu
    emulator="qemu-aarch64 -L $(dirname "$(aarch64-linux-gnu-gcc -print-file-name=libc.so.6)")/.."
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="$emulator"
    use_target $target std
    cargo test --quiet --locked -p heapscan --target $target
    use_target $target core
    cargo clippy --quiet --locked -p heapscan --target $target -- -D warnings
    make test-c RUST_TARGET=$target CROSS_COMPILE=aarch64-linux-gnu- EMULATOR="$emulator"
    ;;
aarch64-library)
    use_target aarch64-unknown-linux-gnu core
    make library RUST_TARGET=aarch64-unknown-linux-gnu CROSS_COMPILE=aarch64-linux-gnu-
    ;;
cortex-m)
    target=thumbv7em-none-eabihf
    use_target $target core
    # The whole library, which is more than the firmware takes.
    make library RUST_TARGET=$target CROSS_COMPILE=arm-none-eabi- PROFILE=small
    object=${CARGO_TARGET_DIR:-target}/$target/c/heapscan.o
    NM=arm-none-eabi-nm ffi/tests/no-panic.sh "$object"
    imports=$(arm-none-eabi-nm -u "$object")
    [ -z "$imports" ] || { echo "the library for $target is not self-contained: $imports" >&2 && exit 1; }
    make test-firmware
    ;;
*)
    echo "usage: $0 no-avx2 | aarch64 | aarch64-library | cortex-m" >&2
    exit 2
    ;;
esac
