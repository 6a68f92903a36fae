//! The TIDs that a leaf has for a key.

use super::key::KeyPart;
use super::page::{BAD_ITEM, BtreePage, Item, TUPLE_HEADER};
use crate::error::{Error, Result};
use crate::tidbitmap::Tid;

const TID_LENGTH: u32 = 6;

/// One row that an index points to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Entry {
    /// The root of its chain in the table.
    pub tid: Tid,
    /// Where its index tuple starts in the page. The rows of a posting list share one.
    pub position: u16,
}

/// What [`BtreePage::matches`] has written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matches {
    /// How many entries.
    pub count: usize,
    /// The line to go on from, if the next tuple had no room.
    pub rest: Option<u16>,
}

impl BtreePage<'_> {
    /// Lists a key's entries in the index's order, from the line that [`BtreePage::search`] has found.
    ///
    /// `skips_dead` leaves out the tuples that are marked as dead. A standby must not trust those marks.
    #[inline]
    pub fn matches(&self, key: &[KeyPart], first: u16, skips_dead: bool, entries: &mut [Entry]) -> Result<Matches> {
        if !self.is_leaf() || self.is_being_deleted() || u32::from(first) < self.first_data_line() {
            return Err(Error::invalid(c"matches start at a line that a search has found in a leaf"));
        }
        let mut count = 0;
        for line in u32::from(first)..=self.line_count {
            let item = self.item(line)?;
            if self.compare(key, item)?.is_ne() {
                break;
            }
            if skips_dead && item.is_dead {
                continue;
            }
            let (start, tids) = tids_of(item).ok_or(BAD_ITEM.at_line(line as u16))?;
            let Some(room) = entries.get_mut(count..).and_then(|free| free.get_mut(..tids as usize)) else {
                return Ok(Matches { count, rest: Some(line as u16) });
            };
            for (number, entry) in room.iter_mut().enumerate() {
                let [tid @ .., _, _] = self.bytes.unaligned_u64_at(start + TID_LENGTH * number as u32).to_le_bytes();
                *entry = Entry { tid, position: item.position as u16 };
            }
            count += room.len();
        }
        Ok(Matches { count, rest: None })
    }
}

/// Where a leaf tuple's TIDs start, and how many it has.
#[inline(always)]
fn tids_of(item: Item) -> Option<(u32, u32)> {
    let Some(count) = item.posting_count() else {
        return item.pivot().is_none().then_some((item.position, 1));
    };
    let room = (item.end - item.position).checked_sub(item.block_field())?;
    (item.block_field() >= TUPLE_HEADER && count * TID_LENGTH <= room)
        .then(|| (item.position + item.block_field(), count))
}
