//! The one error type.

use core::ffi::CStr;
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
}

/// A failure: its class, its cause in words, and the line of the page where one is to blame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    /// Narrower fields would make the compiler copy every `Result` in odd pieces, which stalls loads.
    line: u32,
    message: &'static CStr,
}

impl Error {
    pub(crate) const fn new(kind: ErrorKind, message: &'static CStr) -> Self {
        Self { kind, line: 0, message }
    }

    pub(crate) const fn invalid(message: &'static CStr) -> Self {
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
        Self { line: line as u32, ..self }
    }

    /// The class of the failure.
    pub const fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The offset number of the line to blame, counting from 1.
    pub const fn line(&self) -> Option<u16> {
        if self.line == 0 { None } else { Some(self.line as u16) }
    }

    /// The cause in words, without the line.
    pub const fn message(&self) -> &'static CStr {
        self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line() {
            write!(f, "line {line}: ")?;
        }
        f.write_str(self.message.to_str().unwrap_or_default())
    }
}

impl core::error::Error for Error {}
