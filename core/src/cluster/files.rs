//! What a cluster asks of its host.

use core::ffi::CStr;

/// Why a file could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadError {
    /// There is no such file. That is how a relation's last segment is known.
    Absent,
    /// Any other cause. The host keeps it, as the library's errors hold no text of others.
    Failed,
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
