//! A table that has lost its last pages, or has zeros in place of some, looks whole. This looks for other signs.

use super::files::{Files, read_if_any};
use super::path::Path;
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::memory::check_page_size;
use crate::page::HEADER_SIZE;

const BLOCKS_PER_MAP_BYTE: usize = 4;

/// Where a table's pages end, and what else is known of its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableEnd {
    /// How many pages its files have.
    pub blocks: u32,
    /// How many it had when it was last vacuumed or analyzed, or 0.
    pub known_blocks: u32,
    /// The pages in each of its files but the last.
    pub segment_blocks: u32,
}

/// A sign that a table once went on. The numbers are the C ABI's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// Its visibility map has later pages. That is certain.
    Mapped = 1,
    /// It ends just where a segment does, and its statistics have more pages.
    Segment = 2,
    /// Its statistics have more pages. They can also be restored from elsewhere, and outlast some kinds of TRUNCATE.
    Statistics = 3,
    /// It ends just where a segment does, with a page in use, which is seldom chance.
    Boundary = 4,
}

impl Loss {
    pub(super) fn error(self) -> Error {
        Error::damaged(match self {
            Self::Mapped => c"the table is cut short: its visibility map has more pages",
            Self::Segment | Self::Statistics => c"the table seems to be cut short: its statistics have more pages",
            Self::Boundary => c"the table seems to have lost a segment: it ends just where one does",
        })
    }
}

impl TableEnd {
    /// Looks for signs of lost pages in a stopped cluster. While a server runs, a table's files need not agree.
    ///
    /// The paths that `files` gets are what follows the name of the table's first file: nothing, `.1` or `_vm`.
    /// `page` has the cluster's page size, and is overwritten.
    pub fn find_loss(&self, files: &mut impl Files, page: &mut [u8]) -> Result<Option<Loss>> {
        check_page_size(page.len())?;
        if self.is_mapped_past_end(files, page)? {
            return Ok(Some(Loss::Mapped));
        }
        let may_go_on = self.read_end_of_full_segment(files, page)?;
        if self.blocks < self.known_blocks {
            return Ok(Some(if may_go_on { Loss::Segment } else { Loss::Statistics }));
        }
        // A server that extends a table by many pages at once often ends on a segment's last, but leaves that one unused.
        let is_suspect = may_go_on && self.blocks != self.known_blocks && !is_zero(page);
        Ok(is_suspect.then_some(Loss::Boundary))
    }

    /// The visibility map has two bits for each block, and the server clears them before it shortens a table.
    fn is_mapped_past_end(&self, files: &mut impl Files, page: &mut [u8]) -> Result<bool> {
        let (mut number, mut blocks_before_end) = place_in_map(self.blocks, page.len())?;
        while read_if_any(files, Path::new("_vm"), number * page.len() as u64, page)? == Some(page.len()) {
            let start = HEADER_SIZE as usize + blocks_before_end / BLOCKS_PER_MAP_BYTE;
            let (first, rest) = page.get(start..).and_then(<[u8]>::split_first).or_internal_error()?;
            if first >> (2 * (blocks_before_end % BLOCKS_PER_MAP_BYTE)) != 0 || !is_zero(rest) {
                return Ok(true);
            }
            number += 1;
            blocks_before_end = 0;
        }
        Ok(false)
    }

    /// Whether the last segment is full and has no successor, not even an empty one. If so, `page` gets its last page.
    fn read_end_of_full_segment(&self, files: &mut impl Files, page: &mut [u8]) -> Result<bool> {
        let next = self.blocks.checked_div(self.segment_blocks).ok_or(Error::invalid(c"a segment has no pages"))?;
        if next == 0 || next * self.segment_blocks != self.blocks {
            return Ok(false);
        }
        if read_if_any(files, Path::new("").segment(next), 0, page)?.is_some() {
            return Ok(false);
        }
        let offset = u64::from(self.segment_blocks - 1) * page.len() as u64;
        Ok(read_if_any(files, Path::new("").segment(next - 1), offset, page)? == Some(page.len()))
    }
}

/// Whether a block that is all zeros once had a page: the visibility map of a stopped cluster marks no other.
///
/// `page` is what the block holds. `files` is as for [`TableEnd::find_loss`].
pub fn was_blanked(files: &mut impl Files, block: u32, page: &[u8]) -> Result<bool> {
    check_page_size(page.len())?;
    let (number, place) = place_in_map(block, page.len())?;
    let offset = number * page.len() as u64 + u64::from(HEADER_SIZE) + (place / BLOCKS_PER_MAP_BYTE) as u64;
    let mut byte = [0];
    if !is_zero(page) || read_if_any(files, Path::new("_vm"), offset, &mut byte)?.is_none() {
        return Ok(false);
    }
    Ok(byte[0] >> (2 * (place % BLOCKS_PER_MAP_BYTE)) & 3 != 0)
}

/// The page of the visibility map that covers a block, and how many blocks it covers before that one.
fn place_in_map(block: u32, page_size: usize) -> Result<(u64, usize)> {
    let blocks_per_page = (page_size - HEADER_SIZE as usize) * BLOCKS_PER_MAP_BYTE;
    let number = (block as usize).checked_div(blocks_per_page).or_internal_error()?;
    Ok((number as u64, block as usize - number * blocks_per_page))
}

fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}
