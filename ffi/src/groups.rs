//! Group tables: GROUP BY and DISTINCT.

use core::ffi::c_void;

use heapscan_core::aggregate::Groups;
use heapscan_core::expr::Expr;
use heapscan_core::group::{GroupTable, Placed};

use crate::aggregate::heapscan_aggregate;
use crate::chunk::{heapscan_chunk, types_from};
use crate::handle::{build_in, size_of_handle};
use crate::plan::heapscan_expr;
use crate::scan::heapscan_scan;
use crate::status::{Failure, Result, call, heapscan_error, heapscan_status};
use crate::value::{heapscan_type, heapscan_value};

/// The different keys that it has been given, each with some words of states, which are zero at first.
///
/// Keys are compared exactly, as SQL groups them: NULLs are equal, and so are 1.0 and 1.00, -0 and 0, all NaNs, and
/// char(n)s that differ in trailing spaces. Text is compared by its bytes.
///
/// It keeps its groups in an array of words of the caller's. A group is the number of the word at which its states
/// start, and the caller may read and write those between calls. It lays out any aggregates there.
pub struct heapscan_groups {
    /// Each call borrows `words` anew for it, so that the caller may use and move them in between.
    table: GroupTable<'static>,
    words: *mut u64,
    count: usize,
}

impl heapscan_groups {
    #[inline(always)]
    unsafe fn table(&mut self) -> Result<&mut GroupTable<'static>> {
        let words = self.words;
        self.table.borrow_again(unsafe { arg!(outputs, words, self.count) })?;
        Ok(&mut self.table)
    }
}

/// No group has this number.
pub const HEAPSCAN_NO_GROUP: u32 = 0;

/// What became of the rows that were offered to a group table.
#[repr(C)]
pub struct heapscan_placed {
    /// The rows that are the first of their groups.
    pub first: u64,
    /// The rows that have no group, as the table is full or closed. Nothing is lost: offer them again once it has
    /// more words. No row after the first of them has added a group.
    pub missing: u64,
    /// The group of each other row that was offered. The entries of rows that were not offered are left as they were.
    pub groups: [u32; 64],
}

impl heapscan_placed {
    #[inline(always)]
    fn note(&mut self, placed: Placed) {
        self.first = placed.new;
        self.missing = placed.missing;
    }
}

/// An array of 64 groups, or NULL.
#[inline(always)]
pub(crate) unsafe fn optional<'a>(groups: *const u32) -> Result<Option<&'a Groups>> {
    let groups = groups.cast::<Groups>();
    Ok(if groups.is_null() { None } else { Some(unsafe { arg!(input, groups) }) })
}

/// The memory that heapscan_groups_init needs for so many keys, apart from the groups.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_groups_size(key_count: usize) -> usize {
    size_of_handle::<heapscan_groups>(GroupTable::memory_size(key_count))
}

/// Makes an empty table with `state_words` for each group. It keeps `words`, of which it needs 16 and uses up to 2^31.
///
/// Whoever knows `seed` can choose keys that collide, so it should be random where keys come from others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_groups_init(
    memory: *mut c_void,
    size: usize,
    key_types: *const heapscan_type,
    key_count: usize,
    state_words: usize,
    seed: u64,
    words: *mut u64,
    count: usize,
    groups: *mut *mut heapscan_groups,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (groups, types) = (arg!(output, groups), types_from(arg!(inputs, key_types, key_count))?);
            Ok(groups.write(build_in(memory, size, heapscan_groups_size(key_count), |arena| {
                let table = GroupTable::new(types, state_words, seed, arg!(outputs, words, count), arena)?;
                Ok(heapscan_groups { table, words, count })
            })?))
        })
    }
}

/// Goes on in other words, which start with a copy of the old ones, as realloc leaves them. There must be at least
/// heapscan_groups_words_used. Groups keep their numbers. It takes time in proportion to the groups.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_groups_move(
    groups: *mut heapscan_groups,
    words: *mut u64,
    count: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let groups = arg!(object, groups);
            groups.table.resume_in(arg!(outputs, words, count))?;
            groups.words = words;
            groups.count = count;
            Ok(())
        })
    }
}

/// From now on the table adds no group, so rows that were missing once always are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_groups_close(
    groups: *mut heapscan_groups,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || arg!(object, groups).table().map(GroupTable::close)) }
}

/// Drops all groups, and opens the table again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_groups_clear(
    groups: *mut heapscan_groups,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || arg!(object, groups).table().map(GroupTable::clear)) }
}

/// How many groups a table has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_groups_count(groups: *const heapscan_groups) -> usize {
    let count = || -> Result<usize> { Ok(unsafe { arg!(input, groups) }.table.len()) };
    count().unwrap_or(0)
}

/// The words that its groups and their index take.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_groups_words_used(groups: *const heapscan_groups) -> usize {
    let words = || -> Result<usize> { Ok(unsafe { arg!(input, groups) }.table.words_used()) };
    words().unwrap_or(0)
}

/// Gives some of the rows that are left in the scan's batch their groups, and adds those that are new. There is one
/// expression for each key, and none may be undecided.
///
/// `within` is NULL, or the 64 groups of these rows in another table. They are then this table's first key, of
/// HEAPSCAN_TYPE_OID, and `keys` are the rest. The rows that are first are those that a DISTINCT aggregate takes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_group(
    scan: *mut heapscan_scan,
    groups: *mut heapscan_groups,
    within: *const u32,
    keys: *const heapscan_expr,
    count: usize,
    rows: u64,
    placed: *mut heapscan_placed,
    error: *mut heapscan_error,
) -> heapscan_status {
    // An `Expr` is its number, and any number is one.
    let keys = keys.cast::<Expr>();
    unsafe {
        call(error, || {
            let ((frame, operator), placed) = (arg!(object, scan).frame()?, arg!(object, placed));
            let (table, keys) = (arg!(object, groups).table()?, arg!(inputs, keys, count));
            let done = frame.group(table, optional(within)?, keys, rows, &mut placed.groups, operator)?;
            placed.note(done);
            Ok(())
        })
    }
}

/// Like heapscan_scan_group for one batch of a chunk, with one of its columns for each key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_chunk_group(
    chunk: *const heapscan_chunk,
    batch: u32,
    groups: *mut heapscan_groups,
    within: *const u32,
    columns: *const u32,
    count: usize,
    rows: u64,
    placed: *mut heapscan_placed,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (chunk, placed) = (&arg!(input, chunk).0, arg!(object, placed));
            let (table, columns) = (arg!(object, groups).table()?, arg!(inputs, columns, count));
            if count + usize::from(!within.is_null()) != table.key_count() {
                return Err(Failure::invalid(c"there must be one column for each key of the table"));
            }
            let key = |number| chunk.values(columns.get(number).map_or(usize::MAX, |&at| at as usize), batch as usize);
            let done = table.place(optional(within)?, key, rows, &mut placed.groups)?;
            placed.note(done);
            Ok(())
        })
    }
}

/// Like heapscan_scan_group for one row that the host has settled itself. `group` is HEAPSCAN_NO_GROUP if it is
/// missing. A value that is not plain, or too long a numeric, gives HEAPSCAN_UNDECIDED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_groups_place(
    groups: *mut heapscan_groups,
    keys: *const heapscan_value,
    count: usize,
    group: *mut u32,
    is_first: *mut bool,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (group, is_first) = (arg!(output, group), arg!(output, is_first));
            let placed =
                arg!(object, groups).table()?.place_row(heapscan_value::read_all(arg!(inputs, keys, count))?)?;
            group.write(placed.map_or(HEAPSCAN_NO_GROUP, |(group, _)| group));
            Ok(is_first.write(placed.is_some_and(|(_, is_new)| is_new)))
        })
    }
}

/// The group after this one in the order of their first rows. HEAPSCAN_NO_GROUP is before the first and after the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_groups_next(groups: *mut heapscan_groups, after: u32) -> u32 {
    let after = (after != HEAPSCAN_NO_GROUP).then_some(after);
    let next = || -> Result<Option<u32>> { Ok(unsafe { arg!(object, groups).table() }?.next_group(after)) };
    next().ok().flatten().unwrap_or(HEAPSCAN_NO_GROUP)
}

/// Gives one of a group's keys, as its first row had it. Bytes and numerics are copied to `buffer`. If that is too
/// small, `value->length` is set to a size that will do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_groups_key(
    groups: *mut heapscan_groups,
    group: u32,
    key: u32,
    buffer: *mut c_void,
    capacity: usize,
    value: *mut heapscan_value,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (table, value) = (arg!(object, groups).table()?, arg!(output, value));
            match table.key(group, key as usize, arg!(buffer, buffer, capacity)) {
                Ok(read) => Ok(value.write(heapscan_value::of(read))),
                Err(failure) => {
                    let length = table.key_size(group, key as usize)?;
                    value.write(heapscan_value { length, ..heapscan_value::of(heapscan_core::tuple::Value::Null) });
                    Err(failure.into())
                }
            }
        })
    }
}

/// Merges up to `most` of another table's groups into this one, as if their rows had come later. Both were made with
/// the same keys, states and seed. The states are those of `count` aggregates, one after another.
///
/// `from` is the first group to merge, and moves past those that were: to HEAPSCAN_NO_GROUP at the end. If `merged`
/// is less than `most` before the end, this table is full.
///
/// It refuses DISTINCT aggregates, and tables whose rows were grouped `within` another's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_groups_merge(
    groups: *mut heapscan_groups,
    other: *mut heapscan_groups,
    aggregates: *const *const heapscan_aggregate,
    count: usize,
    most: usize,
    from: *mut u32,
    merged: *mut usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            if groups == other {
                return Err(Failure::invalid(c"a table cannot be merged into itself"));
            }
            let (table, other) = (arg!(object, groups).table()?, arg!(object, other).table()?);
            let (from, merged, aggregates) =
                (arg!(object, from), arg!(output, merged), arg!(inputs, aggregates, count));
            for &aggregate in aggregates {
                arg!(checked, aggregate);
            }
            let mut next = (*from != HEAPSCAN_NO_GROUP).then_some(*from);
            let done = table.merge(other, aggregates.iter().map(|&aggregate| &(*aggregate).0), &mut next, most);
            *from = next.unwrap_or(HEAPSCAN_NO_GROUP);
            Ok(merged.write(done?))
        })
    }
}
