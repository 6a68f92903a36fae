//! The fields of a C struct that the server has written to a file.

use core::fmt;

use crc::{CRC_32_ISCSI, Crc, NoTable};

use crate::error::{Error, Result};

const NAME_SIZE: usize = 64;

/// A name from a catalog, in the database's encoding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Name([u8; NAME_SIZE]);

impl Name {
    /// Its bytes, without the NUL.
    pub fn bytes(&self) -> &[u8] {
        self.0.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    /// Its bytes and at least one NUL.
    pub fn padded(&self) -> [u8; NAME_SIZE] {
        self.0
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.bytes().escape_ascii())
    }
}

/// Each method takes a field's offset in bytes.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(pub(super) &'a [u8]);

impl Fields<'_> {
    const TOO_SHORT: Error = Error::damaged(c"a catalog row or a control file is cut short");

    fn array<const N: usize>(self, at: usize) -> Result<[u8; N]> {
        self.0.get(at..).and_then(<[u8]>::first_chunk).copied().ok_or(Self::TOO_SHORT)
    }

    pub(super) fn u8(self, at: usize) -> Result<u8> {
        self.array(at).map(u8::from_le_bytes)
    }

    pub(super) fn bool(self, at: usize) -> Result<bool> {
        Ok(self.u8(at)? != 0)
    }

    pub(super) fn i16(self, at: usize) -> Result<i16> {
        self.array(at).map(i16::from_le_bytes)
    }

    pub(super) fn u32(self, at: usize) -> Result<u32> {
        self.array(at).map(u32::from_le_bytes)
    }

    pub(super) fn u64(self, at: usize) -> Result<u64> {
        self.array(at).map(u64::from_le_bytes)
    }

    pub(super) fn name(self, at: usize) -> Result<Name> {
        match self.array::<NAME_SIZE>(at)? {
            name @ [.., 0] => Ok(Name(name)),
            _ => Err(Error::damaged(c"a name in a catalog has no end")),
        }
    }

    /// `typalign` or `attalign`, in bytes.
    pub(super) fn alignment(self, at: usize) -> Result<u8> {
        match self.u8(at)? {
            b'c' => Ok(1),
            b's' => Ok(2),
            b'i' => Ok(4),
            b'd' => Ok(8),
            _ => Err(Error::damaged(c"a catalog names an unknown alignment")),
        }
    }

    /// Whether the field is the CRC-32C of all that stands before it.
    pub(super) fn is_crc(self, at: usize) -> Result<bool> {
        let covered = self.0.get(..at).ok_or(Self::TOO_SHORT)?;
        Ok(Crc::<u32, NoTable>::new(&CRC_32_ISCSI).checksum(covered) == self.u32(at)?)
    }
}
