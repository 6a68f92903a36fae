//! Reading `pg_multixact`, for hosts that work on a cluster's files.
//!
//! A multixact is a list of the transactions that hold one row. `offsets` says where each list starts,
//! and `members` has the lists end to end.

use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Invariant;
use crate::memory::check_page_size;

use super::position::XactPosition;

/// `members` is made of groups: a status byte for each of four members, and then their four ids.
const GROUP_MEMBERS: u32 = 4;
const GROUP_SIZE: u32 = 20;
/// The statuses below these only lock the row.
const UPDATED_NO_KEY: u8 = 4;
const UPDATED_OR_DELETED: u8 = 5;
/// Four for each of the most backends that a server can have. It bounds the work for a damaged list.
const MAX_MEMBERS: u32 = 1 << 20;

const UNREADABLE: Error = Error::new(ErrorKind::Undecided, c"a page of pg_multixact cannot be read");

/// A folder of `pg_multixact`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MultixactFolder {
    /// `pg_multixact/offsets`.
    Offsets,
    /// `pg_multixact/members`.
    Members,
}

/// The member of a multixact that updated or deleted the row, or 0 if all only lock it.
///
/// `page` has the cluster's page size. `read_page` fills it and says whether it could.
pub fn multixact_updater(
    multixact: u32,
    page: &mut [u8],
    read_page: impl FnMut(MultixactFolder, XactPosition, &mut [u8]) -> bool,
) -> Result<u32> {
    check_page_size(page.len())?;
    let mut log = Log { page, loaded: None, read_page };
    let start = log.start_of(multixact)?;
    if start == 0 {
        return Err(Error::new(ErrorKind::Undecided, c"pg_multixact does not have the row's multixact"));
    }
    // Ids wrap around, and skip 0. The newest list may have no successor yet, and then ends at unused room.
    let successor = multixact.wrapping_add(1).max(1);
    let end = log.start_of(successor).ok().filter(|&end| end != 0);
    for index in (0..MAX_MEMBERS).map(|count| start.wrapping_add(count)) {
        if Some(index) == end {
            return Ok(0);
        }
        match log.member(index)? {
            // No list uses index 0, even if it wraps around.
            _ if index == 0 => {}
            (0, _) if end.is_none() && index != start => return Ok(0),
            (0, _) => return Err(Error::new(ErrorKind::Undecided, c"pg_multixact lacks a member of the multixact")),
            (xid, UPDATED_NO_KEY | UPDATED_OR_DELETED) => return Ok(xid),
            (_, ..UPDATED_NO_KEY) => {}
            _ => return Err(Error::damaged(c"a member of a multixact has an unknown status")),
        }
    }
    Err(Error::damaged(c"a multixact has impossibly many members"))
}

struct Log<'a, R> {
    page: &'a mut [u8],
    loaded: Option<(MultixactFolder, u32)>,
    read_page: R,
}

impl<R: FnMut(MultixactFolder, XactPosition, &mut [u8]) -> bool> Log<'_, R> {
    /// The index in `members` at which a list starts, or 0 if it has not been written.
    fn start_of(&mut self, multixact: u32) -> Result<u32> {
        let entry = self.entry::<4>(MultixactFolder::Offsets, multixact)?;
        Ok(u32::from_le_bytes(entry))
    }

    /// A member's transaction and status.
    fn member(&mut self, index: u32) -> Result<(u32, u8)> {
        let group = self.entry::<{ GROUP_SIZE as usize }>(MultixactFolder::Members, index / GROUP_MEMBERS)?;
        let [statuses, xids @ ..]: [[u8; 4]; 5] = bytemuck::cast(group);
        let place = (index % GROUP_MEMBERS) as usize;
        Ok((u32::from_le_bytes(xids[place]), statuses[place]))
    }

    /// Both folders are arrays, and no entry crosses the end of a page.
    fn entry<const SIZE: usize>(&mut self, folder: MultixactFolder, index: u32) -> Result<[u8; SIZE]> {
        let per_page = (self.page.len() / SIZE) as u32;
        let number = index.checked_div(per_page).or_internal_error()?;
        if self.loaded != Some((folder, number)) {
            let position = XactPosition::of_page(number, self.page.len());
            self.loaded = (self.read_page)(folder, position, self.page).then_some((folder, number));
        }
        self.loaded.ok_or(UNREADABLE)?;
        self.page.as_chunks().0.get((index - number * per_page) as usize).copied().or_internal_error()
    }
}
