//! The bytes of a stored value, which may be damaged.

use heapscan::tuple::Value;

use crate::failure::{Failure, Result, failed};

pub(crate) const MALFORMED: fn() -> Failure = || failed!("damaged: the value is malformed");

/// Offsets count from the end of a varlena's header.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stored<'v>(pub(crate) &'v [u8]);

impl<'v> Stored<'v> {
    pub(crate) fn of(value: Value<'v>) -> Result<Self> {
        value.bytes().map(Self).ok_or_else(MALFORMED)
    }

    pub(crate) fn word(value: Value<'_>) -> Result<u64> {
        value.word().ok_or_else(MALFORMED)
    }

    pub(crate) fn from(self, at: usize) -> Result<Self> {
        self.0.get(at..).map(Self).ok_or_else(MALFORMED)
    }

    pub(crate) fn bytes(self, at: usize, length: usize) -> Result<&'v [u8]> {
        self.from(at)?.0.get(..length).ok_or_else(MALFORMED)
    }

    fn array<const N: usize>(self, at: usize) -> Result<[u8; N]> {
        self.from(at)?.0.first_chunk().copied().ok_or_else(MALFORMED)
    }

    pub(crate) fn u8(self, at: usize) -> Result<u8> {
        self.array(at).map(u8::from_le_bytes)
    }

    pub(crate) fn u16(self, at: usize) -> Result<u16> {
        self.array(at).map(u16::from_le_bytes)
    }

    pub(crate) fn u32(self, at: usize) -> Result<u32> {
        self.array(at).map(u32::from_le_bytes)
    }

    /// A count, a length or an offset of 32 bits.
    pub(crate) fn size(self, at: usize) -> Result<usize> {
        self.u32(at).map(|size| size as usize)
    }

    pub(crate) fn u64(self, at: usize) -> Result<u64> {
        self.array(at).map(u64::from_le_bytes)
    }
}
