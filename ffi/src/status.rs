//! Statuses, and how a failure reaches C.

use core::ffi::{CStr, c_char};

use heapscan_core::Error;

/// How a call ended: HEAPSCAN_OK, or one of the statuses that follow it. The numbers never change.
pub type heapscan_status = u32;
/// Success.
pub const HEAPSCAN_OK: heapscan_status = 0;
/// A required pointer is NULL.
pub const HEAPSCAN_NULL_POINTER: heapscan_status = 1;
/// An argument makes no sense: an unknown enum value, column or expression, or a call out of order.
pub const HEAPSCAN_INVALID_ARGUMENT: heapscan_status = 2;
/// A buffer, an object's memory or a plan's room for nodes is too small.
pub const HEAPSCAN_BUFFER_TOO_SMALL: heapscan_status = 3;
/// A pointer is not aligned as it must be.
pub const HEAPSCAN_MISALIGNED: heapscan_status = 4;
/// A value, an operand or a type does not fit where it is used.
pub const HEAPSCAN_TYPE_MISMATCH: heapscan_status = 5;
/// One of the documented limits is passed.
pub const HEAPSCAN_LIMIT_EXCEEDED: heapscan_status = 6;
/// The bytes of a page, a tuple or a value are impossible.
pub const HEAPSCAN_DAMAGED: heapscan_status = 7;
/// The stored checksum is not the page's.
pub const HEAPSCAN_CHECKSUM_MISMATCH: heapscan_status = 8;
/// The page has no room for the tuple; an empty one would.
pub const HEAPSCAN_PAGE_FULL: heapscan_status = 9;
/// Only the host can settle a row or a value, and the call has no mask to return it in.
pub const HEAPSCAN_UNDECIDED: heapscan_status = 10;
/// An aggregate left its type's range, where the server raises an error too.
pub const HEAPSCAN_OVERFLOW: heapscan_status = 11;
/// This CPU lacks the backend that was asked for.
pub const HEAPSCAN_UNSUPPORTED_BACKEND: heapscan_status = 12;
/// A TID bitmap's memory cannot hold its pages, even as lossy ones. It has lost nothing.
pub const HEAPSCAN_BITMAP_FULL: heapscan_status = 13;
/// A chunk or an Arrow batch has no room for the row; an empty one would.
pub const HEAPSCAN_BATCH_FULL: heapscan_status = 14;
/// The cluster was not stopped cleanly, so its files may lack changes.
pub const HEAPSCAN_UNCLEAN_CLUSTER: heapscan_status = 15;
/// The host's poll has stopped a call on a TID bitmap or a join table.
pub const HEAPSCAN_INTERRUPTED: heapscan_status = 16;

/// The cause of a failure. It is written only when a call fails.
#[repr(C)]
pub struct heapscan_error {
    /// What the call returned.
    pub status: heapscan_status,
    /// The line of the page that is to blame, or 0.
    pub line: u32,
    /// The cause in words. The string is static.
    pub message: *const c_char,
    /// Zero.
    pub reserved: [u64; 1],
}

pub(crate) struct Failure {
    status: heapscan_status,
    line: u32,
    message: *const c_char,
}

pub(crate) type Result<T> = core::result::Result<T, Failure>;

impl Failure {
    pub(crate) const NULL_READER: Self = Self::new(HEAPSCAN_NULL_POINTER, c"`read` is NULL");

    pub(crate) const fn new(status: heapscan_status, message: &'static CStr) -> Self {
        Self { status, line: 0, message: message.as_ptr() }
    }

    pub(crate) const fn invalid(message: &'static CStr) -> Self {
        Self::new(HEAPSCAN_INVALID_ARGUMENT, message)
    }

    pub(crate) const fn too_small(message: &'static CStr) -> Self {
        Self::new(HEAPSCAN_BUFFER_TOO_SMALL, message)
    }

    pub(crate) const fn limit(message: &'static CStr) -> Self {
        Self::new(HEAPSCAN_LIMIT_EXCEEDED, message)
    }
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        Self { status: error.kind() as u32, line: error.line().unwrap_or(0).into(), message: error.message().as_ptr() }
    }
}

/// Runs a function's body, and reports how it ended.
#[inline(always)]
pub(crate) unsafe fn call<T>(error: *mut heapscan_error, body: impl FnOnce() -> Result<T>) -> heapscan_status {
    let Err(Failure { status, line, message }) = body() else { return HEAPSCAN_OK };
    if !error.is_null() {
        unsafe { error.write_unaligned(heapscan_error { status, line, message, reserved: [0] }) };
    }
    status
}

/// Looks up an enum value that C gave as an integer.
pub(crate) fn variant<T: Copy>(variants: &[(u32, T)], number: u32, unknown: &'static CStr) -> Result<T> {
    variants.iter().find(|(known, _)| *known == number).map(|&(_, variant)| variant).ok_or(Failure::invalid(unknown))
}

pub(crate) fn expect_zero(reserved: &[u64]) -> Result<()> {
    match reserved.iter().all(|&word| word == 0) {
        true => Ok(()),
        false => Err(Failure::invalid(c"a reserved field or an unknown flag is set")),
    }
}

/// What a status means, as a static string. A heapscan_error says more.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_status_message(status: heapscan_status) -> *const c_char {
    match status {
        HEAPSCAN_OK => c"success",
        HEAPSCAN_NULL_POINTER => c"a required pointer is NULL",
        HEAPSCAN_INVALID_ARGUMENT => c"invalid argument",
        HEAPSCAN_BUFFER_TOO_SMALL => c"a buffer is too small",
        HEAPSCAN_MISALIGNED => c"a pointer is misaligned",
        HEAPSCAN_TYPE_MISMATCH => c"type mismatch",
        HEAPSCAN_LIMIT_EXCEEDED => c"a limit is exceeded",
        HEAPSCAN_DAMAGED => c"damaged data",
        HEAPSCAN_CHECKSUM_MISMATCH => c"checksum mismatch",
        HEAPSCAN_PAGE_FULL => c"the page is full",
        HEAPSCAN_UNDECIDED => c"only the host can decide",
        HEAPSCAN_OVERFLOW => c"value out of range",
        HEAPSCAN_UNSUPPORTED_BACKEND => c"the CPU lacks this backend",
        HEAPSCAN_BITMAP_FULL => c"the bitmap is full",
        HEAPSCAN_BATCH_FULL => c"the chunk or the batch is full",
        HEAPSCAN_UNCLEAN_CLUSTER => c"the cluster was not stopped cleanly",
        HEAPSCAN_INTERRUPTED => c"interrupted",
        _ => c"unknown status",
    }
    .as_ptr()
}
