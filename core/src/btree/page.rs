//! The parts of a B-tree page, and of its tuples.

use core::ptr::NonNull;

use crate::error::{Error, Result};
use crate::memory::SharedBytes;
use crate::page::HEADER_SIZE;

const NO_BTREE: Error = Error::damaged(c"this is no page of a B-tree");
pub(super) const BAD_ITEM: Error = Error::damaged(c"the index tuple's position or length is impossible");

/// The page's neighbours, its level and its flags lie in its last bytes.
const SPECIAL_SIZE: u32 = 16;
const LEAF: u16 = 1;
const DELETED: u16 = 1 << 2;
const META: u16 = 1 << 3;
const HALF_DEAD: u16 = 1 << 4;

// A tuple starts with a TID, and 16 bits with its length and these flags.
pub(super) const LENGTH: u16 = 0x1fff;
const HAS_NO_TID: u16 = 0x2000;
pub(super) const HAS_NULLS: u16 = 0x8000;
pub(super) const TUPLE_HEADER: u32 = 8;
/// With the bitmap of a tuple that has NULLs.
pub(super) const LONG_TUPLE_HEADER: u32 = 16;

// A tuple without a TID has a count in place of its line, and these flags.
const COUNT: u16 = 0x0fff;
const PIVOT_HAS_TID: u16 = 0x1000;
const IS_POSTING: u16 = 0x2000;

/// A page of a B-tree whose header has been checked. Tuples are checked when they are read.
#[derive(Clone, Copy, Debug)]
pub struct BtreePage<'a> {
    pub(super) bytes: SharedBytes<'a>,
    upper: u32,
    special: u32,
    pub(super) line_count: u32,
    /// 0 for the last page of its level.
    pub(super) right: u32,
    flags: u16,
}

/// A tuple that lies within its page.
#[derive(Clone, Copy, Debug)]
pub(super) struct Item {
    pub(super) position: u32,
    pub(super) end: u32,
    pub(super) is_dead: bool,
    /// Its TID, its length and its flags.
    header: u64,
}

impl<'a> BtreePage<'a> {
    /// Views a page of 1 to 32 kB that starts on an 8-byte boundary.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        Self::check(SharedBytes::new(bytes)?)
    }

    /// Views a page in which others may mark tuples as dead, as they may under a share lock.
    ///
    /// # Safety
    ///
    /// `size` bytes at `start` stay readable for `'a`. Only another process, or code outside Rust, writes to them.
    #[inline]
    pub unsafe fn from_shared(start: NonNull<u8>, size: usize) -> Result<Self> {
        // SAFETY: the caller has promised that, and nothing here takes a slice of the page.
        Self::check(unsafe { SharedBytes::from_raw(start, size) }?)
    }

    #[inline(always)]
    fn check(bytes: SharedBytes<'a>) -> Result<Self> {
        let (lower, upper) = bytes.header_pair::<12>();
        let special = bytes.size() - SPECIAL_SIZE;
        if bytes.header_field::<16>() != special || lower < HEADER_SIZE || lower > upper || upper > special {
            return Err(NO_BTREE);
        }
        let (right, flags) = (bytes.u32_at(special + 4), bytes.u16_at(special + 12));
        Ok(Self { bytes, upper, special, line_count: (lower - HEADER_SIZE) / 4, right, flags })
    }

    /// For block 0: the block at which searches start, unless the index is empty.
    ///
    /// An index from before PostgreSQL 12 is refused, since its duplicates are not in the order of their TIDs.
    pub fn root(&self) -> Result<Option<u32>> {
        const MAGIC: u32 = 0x0005_3162;
        const VERSION: u32 = 4;
        let field = |number: u32| self.bytes.u32_at(HEADER_SIZE + 4 * number);
        if self.flags & META == 0 || field(0) != MAGIC {
            return Err(Error::damaged(c"this is not the first page of a B-tree"));
        }
        if field(1) != VERSION {
            return Err(Error::limit(c"only version 4 of the B-tree can be read"));
        }
        // This is the lowest page that is alone on its level.
        Ok(Some(field(4)).filter(|&block| block != 0))
    }

    /// Whether its tuples point into the table.
    pub(super) fn is_leaf(&self) -> bool {
        self.flags & LEAF != 0
    }

    /// Whether its keys have gone to its right neighbour.
    pub(super) fn is_being_deleted(&self) -> bool {
        self.flags & (DELETED | HALF_DEAD) != 0
    }

    /// Every page but the last of its level has its high key in line 1.
    pub(super) fn first_data_line(&self) -> u32 {
        1 + u32::from(self.right != 0)
    }

    #[inline(always)]
    pub(super) fn item(&self, line: u32) -> Result<Item> {
        const DEAD: u32 = 3;
        let pointer = self.bytes.u32_at(line.wrapping_mul(4).wrapping_add(HEADER_SIZE - 4));
        let position = pointer & 0x7fff;
        let header = self.bytes.u64_at(position);
        let end = position + u32::from((header >> 48) as u16 & LENGTH);
        let is_inside = position >= self.upper && position + TUPLE_HEADER <= end && end <= self.special;
        if !is_inside || !position.is_multiple_of(8) || line > self.line_count {
            return Err(BAD_ITEM.at_line(line as u16));
        }
        Ok(Item { position, end, is_dead: pointer >> 15 & 3 == DEAD, header })
    }
}

impl Item {
    fn has(&self, flag: u16) -> bool {
        (self.header >> 48) as u16 & flag != 0
    }

    fn line_field(&self) -> u16 {
        (self.header >> 32) as u16
    }

    pub(super) fn has_nulls(&self) -> bool {
        self.has(HAS_NULLS)
    }

    /// A pivot's child, or where a posting list starts. The high half is stored first.
    pub(super) fn block_field(&self) -> u32 {
        (self.header as u32).rotate_left(16)
    }

    /// How many TIDs its posting list has, if it has one.
    pub(super) fn posting_count(&self) -> Option<u32> {
        (self.has(HAS_NO_TID) && self.line_field() & IS_POSTING != 0).then_some((self.line_field() & COUNT).into())
    }

    /// For a pivot: how many columns it has kept, and whether it has kept a TID after them.
    pub(super) fn pivot(&self) -> Option<(usize, bool)> {
        let field = self.line_field();
        (self.has(HAS_NO_TID) && field & IS_POSTING == 0)
            .then_some(((field & COUNT).into(), field & PIVOT_HAS_TID != 0))
    }
}
