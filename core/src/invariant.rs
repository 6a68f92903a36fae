//! What to do where the library's own logic says that something cannot happen.
//!
//! Tests and fuzzers have debug assertions, and stop there. A release build links no panic, which
//! would restart a whole database server, so it returns an error or carries on with a harmless value.

use crate::error::Error;

/// For a broken invariant in a function that can fail.
#[inline(always)]
#[cfg_attr(debug_assertions, track_caller)]
pub(crate) fn broken() -> Error {
    impossible(Error::invalid(c"heapscan has broken one of its own rules: please report this"))
}

/// For a broken invariant in a function that cannot fail. A release build goes on with `fallback`.
#[inline(always)]
#[cfg_attr(debug_assertions, track_caller)]
pub(crate) fn impossible<T>(fallback: T) -> T {
    debug_assert!(false, "a broken invariant");
    fallback
}

/// For an `Option` that is always `Some`, such as `get` of an index that is known to be in range.
pub(crate) trait Invariant<T> {
    /// The value, or [`broken`].
    fn or_internal_error(self) -> Result<T, Error>;

    /// The value, or [`impossible`] with this fallback.
    fn or_fallback(self, fallback: T) -> T;
}

impl<T> Invariant<T> for Option<T> {
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn or_internal_error(self) -> Result<T, Error> {
        match self {
            Some(value) => Ok(value),
            None => Err(broken()),
        }
    }

    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn or_fallback(self, fallback: T) -> T {
        match self {
            Some(value) => value,
            None => impossible(fallback),
        }
    }
}
