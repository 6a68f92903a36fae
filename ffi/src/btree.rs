//! B-tree pages. Each call reads one page, which the host has pinned and locked, or copied.

use core::ffi::c_void;
use core::mem::offset_of;
use core::ptr;

use heapscan_core::btree::{BtreePage, Entry, IndexRows, KeyPart, Step};
use heapscan_core::mask::BATCH_ROWS;
use heapscan_core::types::Type;
use static_assertions::{assert_eq_size, const_assert_eq};

use crate::layout::heapscan_layout;
use crate::pointers::AnyBytes;
use crate::status::{Failure, Result, call, heapscan_error, heapscan_status};
use crate::value::{heapscan_datum, heapscan_type, type_from};

/// A search has no more parts in its key.
pub const HEAPSCAN_BTREE_KEY_PARTS: usize = 4;

/// The value to look for in one of an index's leading columns. It is never NULL.
#[repr(C)]
pub struct heapscan_btree_key {
    /// A number of any width, with its sign extended; or the address of a uuid.
    pub datum: heapscan_datum,
    /// Of the index's column: an integer, a date, a time, a timestamp or a uuid.
    pub r#type: heapscan_type,
    /// Not 0 if the column is DESC.
    pub is_descending: u16,
    /// Not 0 if it is NULLS FIRST.
    pub has_nulls_first: u16,
}

/// One row that an index points to.
#[repr(C)]
pub struct heapscan_btree_entry {
    /// The root of its chain in the table, as the server's ItemPointerData.
    pub tid: [u16; 3],
    /// Where its index tuple starts in the page. The rows of a posting list share one.
    pub position: u16,
}

assert_eq_size!(heapscan_btree_entry, Entry);
const_assert_eq!(offset_of!(heapscan_btree_entry, position), offset_of!(Entry, position));

impl AnyBytes for Entry {}

/// What a search has found in a page.
#[repr(C)]
pub struct heapscan_btree_step {
    /// The page at which it goes on: a child, or the right neighbour. 0 if this leaf has all of the key's matches.
    pub next: u32,
    /// The line at which this leaf's matches start, if it has any. 0 if the search only passes through the page.
    pub first: u16,
    /// For a child: how far along its tuples the key should lie, in 65,536ths. 0 if that cannot be told.
    pub share: u16,
    /// Whether `next` is a child.
    pub goes_down: bool,
}

unsafe fn page_at<'a>(page: *const c_void, size: usize) -> Result<BtreePage<'a>> {
    let start = arg!(checked, page).cast();
    Ok(unsafe { BtreePage::from_shared(start, size) }?)
}

#[inline(always)]
unsafe fn read_key<'p>(
    key: &[heapscan_btree_key],
    parts: &'p mut [KeyPart; HEAPSCAN_BTREE_KEY_PARTS],
) -> Result<&'p [KeyPart]> {
    let parts = parts.get_mut(..key.len()).ok_or(Failure::invalid(c"a key has at most 4 parts"))?;
    for (part, given) in parts.iter_mut().zip(key) {
        let uuid = ptr::with_exposed_provenance::<[u8; 16]>(given.datum as usize);
        let value = match type_from(given.r#type)? {
            Type::Uuid => KeyPart::uuid(*unsafe { arg!(input, uuid) }),
            other => KeyPart::integer(other, given.datum as i64)?,
        };
        *part = value.ordered(given.is_descending != 0, given.has_nulls_first != 0);
    }
    Ok(parts)
}

/// Reads from an index's block 0 the block at which searches start, or 0 if the index is empty. An index from before
/// PostgreSQL 12 gives HEAPSCAN_LIMIT_EXCEEDED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_btree_root(
    page: *const c_void,
    size: usize,
    root: *mut u32,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(output, root).write(page_at(page, size)?.root()?.unwrap_or(0)))) }
}

/// Searches a page for the first tuple whose leading `count` columns equal the key. `share` is that of the step from the
/// parent, or 0. It only spares time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_btree_search(
    page: *const c_void,
    size: usize,
    key: *const heapscan_btree_key,
    count: usize,
    share: u16,
    step: *mut heapscan_btree_step,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let parts = &mut Default::default();
            let (key, share) = (read_key(arg!(inputs, key, count), parts)?, Some(share).filter(|&share| share != 0));
            let (next, first, share, goes_down) = match page_at(page, size)?.search(key, share)? {
                Step::Down { child, share } => (child, 0, share.map_or(0, |share| share.max(1)), true),
                Step::Right(neighbour) => (neighbour, 0, 0, false),
                Step::Leaf { first, more } => (more.unwrap_or(0), first, 0, false),
            };
            Ok(arg!(output, step).write(heapscan_btree_step { next, first, share, goes_down }))
        })
    }
}

/// Lists a key's entries in the index's order. `line` starts as the `first` of a search, and becomes 0 once the leaf has
/// no more. `entry_count` is the room for entries, and becomes how many there are. A tuple's are never split.
///
/// `skips_dead` leaves out the tuples that are marked as dead. A standby must not trust those marks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_btree_matches(
    page: *const c_void,
    size: usize,
    key: *const heapscan_btree_key,
    count: usize,
    skips_dead: bool,
    line: *mut u16,
    entries: *mut heapscan_btree_entry,
    entry_count: *mut usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    let entries = entries.cast::<Entry>();
    unsafe {
        call(error, || {
            let parts = &mut Default::default();
            let (line, entry_count) = (arg!(object, line), arg!(object, entry_count));
            let (key, entries) = (read_key(arg!(inputs, key, count), parts)?, arg!(outputs, entries, *entry_count));
            let found = page_at(page, size)?.matches(key, *line, skips_dead, entries)?;
            (*line, *entry_count) = (found.rest.unwrap_or(0), found.count);
            Ok(())
        })
    }
}

/// Deforms one column of `rows` of some leaf tuples, whose columns are those of `layout`. Row r is the tuple at
/// `positions[r]` in `tuples`: a copy of a leaf, or of some tuples on 8-byte boundaries. Both arrays have 64 entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_btree_column(
    layout: *const heapscan_layout,
    tuples: *const c_void,
    size: usize,
    positions: *const u16,
    rows: u64,
    column: u32,
    datums: *mut heapscan_datum,
    nulls: *mut u64,
    error: *mut heapscan_error,
) -> heapscan_status {
    let datums = datums.cast::<[heapscan_datum; BATCH_ROWS]>();
    unsafe {
        call(error, || {
            let (tuples, positions) = (arg!(bytes, tuples, size), arg!(inputs, positions, BATCH_ROWS));
            let (all, nulls) = (IndexRows::new(arg!(input, layout).0, tuples, positions)?, arg!(output, nulls));
            Ok(nulls.write(all.datums(rows, column as usize, arg!(object, datums))?))
        })
    }
}
