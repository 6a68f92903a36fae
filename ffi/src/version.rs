//! Which release this is.

/// The version of this header: 1000000 * major + 1000 * minor + patch.
pub const HEAPSCAN_VERSION: u32 = 2000;

const fn number(digits: &str) -> u32 {
    match u32::from_str_radix(digits, 10) {
        Ok(number) => number,
        Err(_) => panic!("a part of the version is not a number"),
    }
}

// cbindgen needs the literal above.
const _: () = assert!(
    HEAPSCAN_VERSION
        == 1_000_000 * number(env!("CARGO_PKG_VERSION_MAJOR"))
            + 1000 * number(env!("CARGO_PKG_VERSION_MINOR"))
            + number(env!("CARGO_PKG_VERSION_PATCH")),
    "HEAPSCAN_VERSION differs from the version in Cargo.toml"
);

/// The version of the library that is running, in the form of HEAPSCAN_VERSION. A library serves programs
/// built with its own header, or with an earlier one of the same soname.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_version() -> u32 {
    HEAPSCAN_VERSION
}
