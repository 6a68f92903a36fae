//! The one error type.

use core::ffi::{CStr, c_char};
use core::fmt;

/// The result of every fallible call.
pub type Result<T> = core::result::Result<T, Error>;

/// What went wrong, in classes that a caller can act on. The numbers are the C ABI's statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum ErrorKind {
    /// An argument makes no sense, whatever the page holds.
    InvalidArgument = 2,
    /// A buffer or an arena is too short.
    BufferTooSmall = 3,
    /// A page does not start on an 8-byte boundary.
    Misaligned = 4,
    /// A value, an operand or a type does not fit where it is used.
    TypeMismatch = 5,
    /// One of the documented limits is passed.
    LimitExceeded = 6,
    /// The bytes of a page, a tuple or a value are impossible.
    Damaged = 7,
    /// The stored checksum is not the page's.
    ChecksumMismatch = 8,
    /// The page has no room for the tuple.
    PageFull = 9,
    /// Only the host can settle a row, and the call has no mask to return it in.
    Undecided = 10,
    /// An aggregate left its type's range, where the server raises an error too.
    Overflow = 11,
    /// A TID bitmap's memory cannot hold its pages, even as lossy ones.
    BitmapFull = 13,
    /// A chunk or an Arrow batch has no room for the row. An empty one would.
    BatchFull = 14,
    /// The cluster was not stopped cleanly, so its files may lack changes.
    UncleanCluster = 15,
    /// The host's poll has stopped a call on a TID bitmap or a join table.
    Interrupted = 16,
}

/// A failure: its class, its cause in words, and the line of the page where one is to blame.
#[derive(Clone, Copy)]
pub struct Error {
    /// The kind's number, and from bit 16 the line. As two words an error travels in registers, and a firmware
    /// saves the code that would copy it at each `?`.
    kind_and_line: u32,
    /// The start of a `&'static CStr`.
    message: *const c_char,
}

// SAFETY: the pointer stands for a `&'static CStr`, which any thread may read.
unsafe impl Send for Error {}
// SAFETY: likewise.
unsafe impl Sync for Error {}

const LINE_SHIFT: u32 = 16;

impl Error {
    pub(crate) const fn new(kind: ErrorKind, message: &'static CStr) -> Self {
        Self { kind_and_line: kind as u32, message: message.as_ptr() }
    }

    /// An [`ErrorKind::InvalidArgument`], which is also how a host's own [`Input`](crate::input::Input) fails.
    pub const fn invalid(message: &'static CStr) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    pub(crate) const fn too_small(message: &'static CStr) -> Self {
        Self::new(ErrorKind::BufferTooSmall, message)
    }

    pub(crate) const fn mismatch(message: &'static CStr) -> Self {
        Self::new(ErrorKind::TypeMismatch, message)
    }

    pub(crate) const fn limit(message: &'static CStr) -> Self {
        Self::new(ErrorKind::LimitExceeded, message)
    }

    pub(crate) const fn damaged(message: &'static CStr) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    pub(crate) const fn at_line(self, line: u16) -> Self {
        Self { kind_and_line: self.kind() as u32 | (line as u32) << LINE_SHIFT, ..self }
    }

    /// The class of the failure.
    pub const fn kind(&self) -> ErrorKind {
        // SAFETY: the low half is only ever set from an `ErrorKind`.
        unsafe { core::mem::transmute::<u32, ErrorKind>(self.kind_and_line as u16 as u32) }
    }

    /// The offset number of the line to blame, counting from 1.
    pub const fn line(&self) -> Option<u16> {
        let line = (self.kind_and_line >> LINE_SHIFT) as u16;
        if line == 0 { None } else { Some(line) }
    }

    /// The cause in words, without the line.
    pub const fn message(&self) -> &'static CStr {
        // SAFETY: the pointer was made from a `&'static CStr`.
        unsafe { CStr::from_ptr(self.message) }
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind_and_line == other.kind_and_line && self.message() == other.message()
    }
}

impl Eq for Error {}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line().unwrap_or(0);
        f.debug_struct("Error")
            .field("kind", &self.kind())
            .field("line", &line)
            .field("message", &self.message())
            .finish()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line() {
            write!(f, "line {line}: ")?;
        }
        f.write_str(self.message().to_str().unwrap_or_default())
    }
}

impl core::error::Error for Error {}
