//! Hash joins: building the table.

use core::ffi::c_void;

use heapscan_core::expr::Expr;
use heapscan_core::join::{JoinLayout, JoinRows, JoinTable, Matches, Records, Rules, Unmatched};

use crate::chunk::types_from;
use crate::handle::{build_in, size_of_handle};
use crate::layout::heapscan_layout;
use crate::plan::heapscan_expr;
use crate::poll::{HostPoll, heapscan_poll};
use crate::scan::heapscan_scan;
use crate::status::{Failure, Result, call, heapscan_error, heapscan_status};
use crate::value::{heapscan_type, heapscan_value};

/// The rows of a join's build side, and once they are complete an index of their keys.
///
/// Keys are equal as in SQL: a NULL has no partner, and integers, floats and kinds of text of any width can meet.
/// The rows and the index lie in two arrays of words of the caller's, and hold no address. Calls that take it as
/// `const` may run in several threads at once.
pub struct heapscan_join {
    layout: JoinLayout<'static>,
    rows: JoinRows<'static>,
    /// It borrows this handle and both arrays, so any change of the rows drops it.
    table: Option<JoinTable<'static>>,
}

impl heapscan_join {
    #[inline(always)]
    fn rows_to_change(&mut self) -> &mut JoinRows<'static> {
        self.table = None;
        &mut self.rows
    }

    #[inline(always)]
    pub(crate) fn table(&self) -> Result<&JoinTable<'static>> {
        self.table.as_ref().ok_or(Failure::invalid(c"the join table has no index of its rows"))
    }

    #[inline(always)]
    pub(crate) fn records(&self) -> Records<'_> {
        self.table.as_ref().map_or_else(|| self.rows.records(), JoinTable::records)
    }
}

/// Which pairs a join gives: a sum of HEAPSCAN_JOIN_*. With none of them it is an inner join.
pub type heapscan_join_rules = u32;
/// An outer row without a partner makes a pair with HEAPSCAN_NO_ROW, as in a left or full join.
pub const HEAPSCAN_JOIN_UNMATCHED: heapscan_join_rules = 1;
/// Each outer row ends with such a pair. It is for a host with more conditions than the keys, which keeps that pair
/// only if it has rejected all the others.
pub const HEAPSCAN_JOIN_ALWAYS_UNMATCHED: heapscan_join_rules = 2;
/// Only the partner that was added last makes a pair, as in a semi join.
pub const HEAPSCAN_JOIN_FIRST_MATCH: heapscan_join_rules = 4;
/// No partner makes a pair. With HEAPSCAN_JOIN_UNMATCHED that is an anti join.
pub const HEAPSCAN_JOIN_NO_MATCH: heapscan_join_rules = 8;
/// Build rows with a NULL key are kept for heapscan_join_unmarked, as in a right or full join.
pub const HEAPSCAN_JOIN_NULL_KEYS: heapscan_join_rules = 16;
/// The last column is always the first key. A table may then keep only one of the two.
pub const HEAPSCAN_JOIN_LAST_COLUMN_IS_KEY: heapscan_join_rules = 32;

fn rules_from(flags: heapscan_join_rules) -> Result<Rules> {
    let unmatched = match flags & (HEAPSCAN_JOIN_UNMATCHED | HEAPSCAN_JOIN_ALWAYS_UNMATCHED) {
        0 => Unmatched::Never,
        HEAPSCAN_JOIN_UNMATCHED => Unmatched::WithoutPartner,
        _ => Unmatched::Always,
    };
    let of_table = HEAPSCAN_JOIN_NULL_KEYS | HEAPSCAN_JOIN_LAST_COLUMN_IS_KEY;
    let matches = match flags & !(HEAPSCAN_JOIN_UNMATCHED | HEAPSCAN_JOIN_ALWAYS_UNMATCHED | of_table) {
        0 => Matches::All,
        HEAPSCAN_JOIN_FIRST_MATCH => Matches::First,
        HEAPSCAN_JOIN_NO_MATCH => Matches::None,
        _ => return Err(Failure::invalid(c"the join's rules are unknown, or contradict each other")),
    };
    Ok(Rules {
        matches,
        unmatched,
        keeps_null_keys: flags & HEAPSCAN_JOIN_NULL_KEYS != 0,
        last_column_is_key: flags & HEAPSCAN_JOIN_LAST_COLUMN_IS_KEY != 0,
    })
}

/// The memory that heapscan_join_init needs, apart from the rows and their index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_size(key_count: usize, columns: *const heapscan_layout) -> usize {
    let arena_size = || -> Result<usize> { Ok(JoinLayout::memory_size(key_count, unsafe { &arg!(input, columns).0 })) };
    size_of_handle::<heapscan_join>(arena_size().unwrap_or(0))
}

/// Makes a table without rows, and without room for any until heapscan_join_move. The keys are of types that can be
/// grouped, and the columns of any.
///
/// Whoever knows `seed` can choose keys that collide, so it should be random where keys come from others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_init(
    memory: *mut c_void,
    size: usize,
    key_types: *const heapscan_type,
    key_count: usize,
    columns: *const heapscan_layout,
    rules: heapscan_join_rules,
    seed: u64,
    join: *mut *mut heapscan_join,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (join, types) = (arg!(output, join), types_from(arg!(inputs, key_types, key_count))?);
            let (needed, columns) = (heapscan_join_size(key_count, columns), arg!(input, columns).0);
            let rules = rules_from(rules)?;
            Ok(join.write(build_in(memory, size, needed, |arena| {
                let layout = JoinLayout::new(types, columns, rules, seed, arena)?;
                Ok(heapscan_join { layout, rows: JoinRows::new(layout, &mut []), table: None })
            })?))
        })
    }
}

/// Goes on in `count` other words, which start with a copy of those that the rows take, as realloc leaves them. It keeps
/// them, and uses up to 2^31. Like any change of the rows, it drops the index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_move(
    join: *mut heapscan_join,
    words: *mut u64,
    count: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(object, join).rows_to_change().resume_in(arg!(outputs, words, count))?)) }
}

/// Drops the rows, and takes those in these words instead. With none, it is empty again.
///
/// They may come from several tables that were made alike, with one seed: the words of their rows, one after another,
/// are the words of all those rows. `poll` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_adopt(
    join: *mut heapscan_join,
    words: *mut u64,
    count: usize,
    poll: heapscan_poll,
    context: *mut c_void,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let rows = arg!(object, join).rows_to_change();
            Ok(rows.adopt(arg!(outputs, words, count), count, &HostPoll { poll, context })?)
        })
    }
}

/// Adds some of the rows that are left in the scan's batch, in their order. There is an expression for each key, and
/// none may be undecided. `columns` names one of the plan's for each of the table's. Their values are kept as they
/// are, even out of line.
///
/// `left` gets the rows from the first on that has not been added. Offer them again: if none is taken then, the table
/// needs more words. A first row of 64 kB or more gives HEAPSCAN_LIMIT_EXCEEDED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_build(
    scan: *mut heapscan_scan,
    join: *mut heapscan_join,
    keys: *const heapscan_expr,
    key_count: usize,
    columns: *const u32,
    column_count: usize,
    rows: u64,
    left: *mut u64,
    error: *mut heapscan_error,
) -> heapscan_status {
    // An `Expr` is its number, and any number is one.
    let keys = keys.cast::<Expr>();
    unsafe {
        call(error, || {
            let ((frame, operator), left) = (arg!(object, scan).frame()?, arg!(output, left));
            let (keys, columns) = (arg!(inputs, keys, key_count), arg!(inputs, columns, column_count));
            Ok(left.write(frame.build(arg!(object, join).rows_to_change(), keys, columns, rows, operator)?))
        })
    }
}

/// Like heapscan_scan_build for one row that the host has settled itself. `is_added` is false if the table needs more
/// words. A key that is not plain, or too long a numeric, gives HEAPSCAN_UNDECIDED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_add(
    join: *mut heapscan_join,
    keys: *const heapscan_value,
    key_count: usize,
    columns: *const heapscan_value,
    column_count: usize,
    is_added: *mut bool,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (keys, columns) = (arg!(inputs, keys, key_count), arg!(inputs, columns, column_count));
            let (rows, is_added) = (arg!(object, join).rows_to_change(), arg!(output, is_added));
            let key = |number: usize| keys.get(number).map_or(Err(NO_VALUE), |key| key.read_for_core());
            let column = |number: usize| columns.get(number).map_or(Err(NO_VALUE), |column| column.read_for_core());
            Ok(is_added.write(rows.add_with((keys.len(), key), (columns.len(), column))?))
        })
    }
}

pub(crate) const NO_VALUE: heapscan_core::Error = heapscan_core::Error::invalid(c"a value is missing");

/// Makes the index, after the last row. It keeps `words`. With fewer than heapscan_join_info asks for, it makes a
/// denser one, or gives HEAPSCAN_BUFFER_TOO_SMALL. It asks `poll`, which may be NULL, about once for each thousand rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_index(
    join: *mut heapscan_join,
    words: *mut u64,
    count: usize,
    poll: heapscan_poll,
    context: *mut c_void,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            arg!(object, join).table = None;
            let rows: &'static JoinRows<'static> = &(*join).rows;
            (*join).table = Some(rows.index(arg!(outputs, words, count), &HostPoll { poll, context })?);
            Ok(())
        })
    }
}

/// Drops its own rows, and reads the rows and the index of a table that was made alike, with the same seed, perhaps in
/// another process. It keeps both arrays, and writes to neither.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_open(
    join: *mut heapscan_join,
    rows: *const u64,
    row_words: usize,
    index: *const u64,
    index_words: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let layout = arg!(object, join).layout;
            *(*join).rows_to_change() = JoinRows::new(layout, &mut []);
            let layout: &'static JoinLayout<'static> = &(*join).layout;
            (*join).table =
                Some(JoinTable::open(layout, arg!(inputs, rows, row_words), arg!(inputs, index, index_words))?);
            Ok(())
        })
    }
}

/// What a join table holds.
#[repr(C)]
pub struct heapscan_join_contents {
    /// How many rows.
    pub rows: usize,
    /// The words that they take.
    pub row_words: usize,
    /// Those that the index takes. Before there is one: the most that the best would, of which a part is touched only
    /// if keys repeat.
    pub index_words: usize,
    /// Each row's id is less than this, as is that of HEAPSCAN_NO_ROW.
    pub id_count: usize,
    /// From the index on: no value of a column has more bytes.
    pub longest_row: usize,
    /// A row's number, shifted down by so many bits, is its id. Ids are dense enough to be places in an array.
    pub id_shift: u32,
    /// From the index on: the keys are their own places in it, and need no hash.
    pub is_direct: bool,
    /// From the index on: an outer row can have more than one partner.
    pub has_repeats: bool,
    /// Zero.
    pub reserved: [u64; 2],
}

/// Says what a join table holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_info(
    join: *const heapscan_join,
    contents: *mut heapscan_join_contents,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (join, contents) = (arg!(input, join), arg!(output, contents));
            let (table, records) = (join.table.as_ref(), join.records());
            Ok(contents.write(heapscan_join_contents {
                rows: table.map_or(join.rows.len(), JoinTable::len),
                row_words: records.words().len(),
                index_words: table.map_or_else(|| join.rows.index_words(), JoinTable::index_words),
                id_count: records.id_count(),
                longest_row: table.map_or(0, JoinTable::longest_row),
                id_shift: join.layout.id_shift(),
                is_direct: table.is_some_and(JoinTable::is_direct),
                has_repeats: table.is_some_and(JoinTable::has_repeats),
                reserved: [0; 2],
            }))
        })
    }
}

/// Gives up to `*count` fingerprints of some of the keys, by their numbers, for heapscan_key_set_add. Rows with a NULL
/// key have none. `after` starts as HEAPSCAN_NO_ROW, and moves on. `count` becomes smaller only at the end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_fingerprints(
    join: *const heapscan_join,
    keys: *const u32,
    key_count: usize,
    after: *mut u32,
    fingerprints: *mut i64,
    count: *mut usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (keys, after, count) = (arg!(inputs, keys, key_count), arg!(object, after), arg!(object, count));
            *count = arg!(input, join).records().fingerprints(keys, after, arg!(outputs, fingerprints, *count))?;
            Ok(())
        })
    }
}
