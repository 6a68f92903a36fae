//! `pg_filenode.map`: the file numbers of the catalogs that must be found before `pg_class` can be read.

use super::fields::Fields;
use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Invariant;

const MAGIC: u32 = 0x0059_2717;
const COUNT_AT: usize = 4;
const PAIRS_AT: usize = 8;
const MAX_SLOTS: usize = 64;

/// Pairs of a relation's OID and its file number. `global` has one, and so has each database.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RelationMap([[u32; 2]; MAX_SLOTS]);

impl RelationMap {
    /// No such file is longer.
    pub const SIZE: usize = 524;

    /// Reads the whole file.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        const MALFORMED: Error = Error::damaged(c"the relation map is malformed");
        // Up to PostgreSQL 15 the file was made to fill one disk sector.
        let slots = match bytes.len() {
            512 => 62,
            Self::SIZE => MAX_SLOTS,
            _ => return Err(MALFORMED),
        };
        let fields = Fields(bytes);
        let count = fields.u32(COUNT_AT)? as usize;
        if fields.u32(0)? != MAGIC || count > slots {
            return Err(MALFORMED);
        }
        if !fields.is_crc(PAIRS_AT + 8 * slots)? {
            return Err(Error::new(ErrorKind::ChecksumMismatch, c"the relation map's CRC does not match its contents"));
        }
        let mut map = Self([[0; 2]; MAX_SLOTS]);
        let stored = bytes.get(PAIRS_AT..).or_internal_error()?.as_chunks::<8>().0;
        for (pair, &stored) in map.0.iter_mut().zip(stored).take(count) {
            *pair = bytemuck::cast(stored);
        }
        Ok(map)
    }

    /// The number that names a relation's file, if the map has it.
    pub fn file_number(&self, relation: u32) -> Option<u32> {
        self.0.iter().find(|&&[oid, number]| oid == relation && number != 0).map(|&[_, number]| number)
    }
}
