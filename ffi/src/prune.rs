//! Optional filters, for rows that a join or a top-N sort would drop.
//!
//! They may keep a row that they could have dropped, and never drop one wrongly.

use core::ffi::c_void;

use heapscan_core::expr::Expr;
use heapscan_core::prune::{Best, KeySet, Order, fingerprint};

use crate::chunk::types_from;
use crate::handle::{build_in, size_of_handle};
use crate::plan::heapscan_expr;
use crate::scan::heapscan_scan;
use crate::status::{call, expect_zero, heapscan_error, heapscan_status};
use crate::value::{heapscan_type, heapscan_value, type_from};

/// One word for a row's keys, which is the same for keys that are equal in SQL. Integers of any width agree, as do
/// floats and kinds of text. For a single integer, date or time it is that number. `has_null` says that a key is
/// NULL, and so has no partner. A value that is not plain, or too long a numeric, gives HEAPSCAN_UNDECIDED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_fingerprint(
    types: *const heapscan_type,
    keys: *const heapscan_value,
    count: usize,
    result: *mut i64,
    has_null: *mut bool,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (result, has_null) = (arg!(output, result), arg!(output, has_null));
            let keys = heapscan_value::read_all(arg!(inputs, keys, count))?;
            let found = fingerprint(types_from(arg!(inputs, types, count))?.zip(keys))?;
            result.write(found.unwrap_or(0));
            Ok(has_null.write(found.is_none()))
        })
    }
}

/// The fingerprints of a join's keys: as a range, a bit for each value in it, or a Bloom filter, whichever suits.
/// Once it is filled, threads may share it.
pub struct heapscan_key_set(KeySet<'static>);

/// The memory that heapscan_key_set_init needs for `count` fingerprints from `least` to `greatest`: at most 16 bytes
/// for each, or 32 kB.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_key_set_size(count: usize, least: i64, greatest: i64) -> usize {
    size_of_handle::<heapscan_key_set>(KeySet::memory_size(count, least..=greatest))
}

/// Makes an empty set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_key_set_init(
    memory: *mut c_void,
    size: usize,
    count: usize,
    least: i64,
    greatest: i64,
    set: *mut *mut heapscan_key_set,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            Ok(arg!(output, set).write(build_in(
                memory,
                size,
                heapscan_key_set_size(count, least, greatest),
                |arena| Ok(heapscan_key_set(KeySet::new(count, least..=greatest, arena)?)),
            )?))
        })
    }
}

/// Adds fingerprints. One outside the set's range is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_key_set_add(
    set: *mut heapscan_key_set,
    fingerprints: *const i64,
    count: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(object, set).0.add(arg!(inputs, fingerprints, count))?)) }
}

/// Finds those of `rows` whose keys may be in the set. A row with a NULL key is in none, and an undecided one in
/// all. Pass the result to heapscan_scan_retain before other columns are fetched.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_keep_members(
    scan: *mut heapscan_scan,
    set: *const heapscan_key_set,
    keys: *const heapscan_expr,
    count: usize,
    rows: u64,
    kept: *mut u64,
    error: *mut heapscan_error,
) -> heapscan_status {
    // An `Expr` is its number, and any number is one.
    let keys = keys.cast::<Expr>();
    unsafe {
        call(error, || {
            let ((frame, operator), kept) = (arg!(object, scan).frame()?, arg!(output, kept));
            Ok(kept.write(frame.keep_members(&arg!(input, set).0, arg!(inputs, keys, count), rows, operator)?))
        })
    }
}

/// How a sort orders its first key: any of HEAPSCAN_ORDER_*.
pub type heapscan_order = u32;
/// DESC.
pub const HEAPSCAN_ORDER_DESCENDING: heapscan_order = 1;
/// NULLS FIRST.
pub const HEAPSCAN_ORDER_NULLS_FIRST: heapscan_order = 2;
/// A row that ties with the last of the best may still win, as by a second key.
pub const HEAPSCAN_ORDER_KEEPS_TIES: heapscan_order = 4;

/// The best values that it has been given, for ORDER BY with LIMIT. Text is ordered by its first 48 bytes.
pub struct heapscan_best(Best<'static>);

/// The memory that heapscan_best_init needs.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_best_size(count: usize) -> usize {
    size_of_handle::<heapscan_best>(Best::memory_size(count))
}

/// Follows the `count` best values: for a query, its LIMIT and its OFFSET together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_best_init(
    memory: *mut c_void,
    size: usize,
    key_type: heapscan_type,
    order: heapscan_order,
    count: usize,
    best: *mut *mut heapscan_best,
    error: *mut heapscan_error,
) -> heapscan_status {
    const KNOWN: heapscan_order = HEAPSCAN_ORDER_DESCENDING | HEAPSCAN_ORDER_NULLS_FIRST | HEAPSCAN_ORDER_KEEPS_TIES;
    unsafe {
        call(error, || {
            expect_zero(&[(order & !KNOWN).into()])?;
            let order = Order {
                is_descending: order & HEAPSCAN_ORDER_DESCENDING != 0,
                nulls_come_first: order & HEAPSCAN_ORDER_NULLS_FIRST != 0,
                keeps_ties: order & HEAPSCAN_ORDER_KEEPS_TIES != 0,
            };
            Ok(arg!(output, best).write(build_in(memory, size, heapscan_best_size(count), |arena| {
                Ok(heapscan_best(Best::new(type_from(key_type)?, order, count, arena)?))
            })?))
        })
    }
}

/// Notes the key of a row that the sort has been given. One that is not plain, or too long a numeric, is left out,
/// which only makes the bound looser.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_best_add(
    best: *mut heapscan_best,
    key: *const heapscan_value,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(object, best).0.add(arg!(input, key).read()?)?)) }
}

/// Finds those of `rows` whose key may still be among the best, or is undecided.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_keep_best(
    scan: *mut heapscan_scan,
    best: *const heapscan_best,
    key: heapscan_expr,
    rows: u64,
    kept: *mut u64,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let ((frame, operator), kept) = (arg!(object, scan).frame()?, arg!(output, kept));
            Ok(kept.write(frame.keep_best(&arg!(input, best).0, Expr::from_number(key), rows, operator)?))
        })
    }
}
