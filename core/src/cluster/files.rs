//! What a cluster asks of its host.

use core::ffi::CStr;

use super::path::Path;
use crate::error::{Error, ErrorKind};

/// Why a file could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadError {
    /// There is no such file. That is how a relation's last segment is known.
    Absent,
    /// Any other cause. The host keeps it, as the library's errors hold no text of others.
    Failed,
}

impl ReadError {
    pub(super) fn error(self) -> Error {
        match self {
            Self::Absent => Error::damaged(c"a file of the cluster is missing"),
            Self::Failed => Error::new(ErrorKind::Undecided, c"a file of the cluster cannot be read"),
        }
    }
}

/// The files of one data directory.
pub trait Files {
    /// Fills `buffer` from `offset` of the file at `path`, which is relative to the data directory.
    /// Returns how many bytes that was: fewer only at the end of the file.
    fn read(&mut self, path: &CStr, offset: u64, buffer: &mut [u8]) -> Result<usize, ReadError>;
}

impl<F: FnMut(&CStr, u64, &mut [u8]) -> Result<usize, ReadError>> Files for F {
    fn read(&mut self, path: &CStr, offset: u64, buffer: &mut [u8]) -> Result<usize, ReadError> {
        self(path, offset, buffer)
    }
}

/// Reads from a file that need not exist, and gives `None` if it does not.
pub(super) fn read_if_any(
    files: &mut impl Files,
    path: Path,
    offset: u64,
    buffer: &mut [u8],
) -> Result<Option<usize>, Error> {
    match files.read(path.as_c_str(), offset, buffer) {
        Err(ReadError::Absent) => Ok(None),
        read => read.map(Some).map_err(ReadError::error),
    }
}
