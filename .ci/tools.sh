# shellcheck shell=sh
# The tools that the checks need beyond Rust, make and a C compiler. Sourcing this puts them on the path.

HEAPSCAN_TOOLS=${HEAPSCAN_TOOLS:-/var/tmp/heapscan-tools-$(id -u)}
PATH=$HEAPSCAN_TOOLS/bin:$HEAPSCAN_TOOLS/python/bin:$PATH
export HEAPSCAN_TOOLS PATH

DEBIAN_PACKAGES="clang-format g++ shellcheck valgrind"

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

install_tools() {
    mkdir -p "$HEAPSCAN_TOOLS"
    install_debian_packages
    if [ ! -x "$HEAPSCAN_TOOLS/python/bin/mypy" ]; then
        python3 -m venv "$HEAPSCAN_TOOLS/python"
        "$HEAPSCAN_TOOLS/python/bin/pip" install --quiet ruff==0.17.8 mypy==2.5.0
    fi
    install_crate cbindgen 0.29.4
    install_crate iai-callgrind-runner 0.16.1
}
