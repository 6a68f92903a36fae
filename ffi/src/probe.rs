//! Hash joins: probing the table, and reading its rows.

use core::mem::offset_of;

use heapscan_core::expr::Expr;
use heapscan_core::join::{NO_ROW, Pairs, Probe};
use heapscan_core::mask::BATCH_ROWS;
use heapscan_core::tuple::Value;
use static_assertions::{assert_eq_align, assert_eq_size, const_assert_eq};

use crate::join::{NO_VALUE, heapscan_join};
use crate::plan::heapscan_expr;
use crate::scan::heapscan_scan;
use crate::status::{Failure, call, heapscan_error, heapscan_status};
use crate::value::{heapscan_datum, heapscan_type, heapscan_value, type_from};

/// No build row has this number. All of its columns are NULL.
pub const HEAPSCAN_NO_ROW: u32 = 0;

/// What a table has found for a batch of outer rows, and how far its pairs have been listed.
#[repr(C)]
pub struct heapscan_probe {
    /// The outer rows that still have pairs to come. No other's columns need be fetched.
    pub ahead: u64,
    /// The library's.
    pub state: [u64; 66],
}

/// Up to 64 pairs of an outer row and a build row, in the order of the outer rows. Bit p of a mask is pair p. An outer
/// row's partners come in the opposite order to that in which they were added.
#[repr(C)]
pub struct heapscan_pairs {
    /// The pairs that there are.
    pub rows: u64,
    /// Those that are the first of their outer row.
    pub starts: u64,
    /// Those whose build row is HEAPSCAN_NO_ROW.
    pub unmatched: u64,
    /// Each pair's row in the outer batch. It is the pair's own number if the table has no repeats and
    /// HEAPSCAN_JOIN_ALWAYS_UNMATCHED is not among its rules.
    pub outer: [u8; 64],
    /// Each pair's build row.
    pub build: [u32; 64],
}

// These are the core's own structures, which hold nothing but integers.
assert_eq_size!(heapscan_probe, Probe);
assert_eq_align!(heapscan_probe, Probe);
assert_eq_size!(heapscan_pairs, Pairs);
const_assert_eq!(offset_of!(heapscan_pairs, starts), offset_of!(Pairs, starts));
const_assert_eq!(offset_of!(heapscan_pairs, unmatched), offset_of!(Pairs, unmatched));
const_assert_eq!(offset_of!(heapscan_pairs, outer), offset_of!(Pairs, outer));
const_assert_eq!(offset_of!(heapscan_pairs, build), offset_of!(Pairs, build));
const_assert_eq!(HEAPSCAN_NO_ROW, NO_ROW);

/// Looks up some of the rows that are left in the scan's batch. There is an expression for each key, and none may be
/// undecided. Go on with heapscan_join_pairs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_probe(
    scan: *mut heapscan_scan,
    join: *const heapscan_join,
    keys: *const heapscan_expr,
    count: usize,
    rows: u64,
    probe: *mut heapscan_probe,
    error: *mut heapscan_error,
) -> heapscan_status {
    // An `Expr` is its number, and any number is one.
    let (keys, probe) = (keys.cast::<Expr>(), probe.cast::<Probe>());
    unsafe {
        call(error, || {
            let ((frame, operator), table) = (arg!(object, scan).frame()?, arg!(input, join).table()?);
            Ok(frame.probe(table, arg!(inputs, keys, count), rows, arg!(object, probe), operator)?)
        })
    }
}

/// Like heapscan_scan_probe for one row that the host has settled itself, which becomes row 0. A key that is not plain,
/// or too long a numeric, gives HEAPSCAN_UNDECIDED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_probe(
    join: *const heapscan_join,
    types: *const heapscan_type,
    keys: *const heapscan_value,
    count: usize,
    probe: *mut heapscan_probe,
    error: *mut heapscan_error,
) -> heapscan_status {
    let probe = probe.cast::<Probe>();
    unsafe {
        call(error, || {
            let (types, keys) = (arg!(inputs, types, count), arg!(inputs, keys, count));
            types.iter().try_for_each(|&ty| type_from(ty).map(drop))?;
            let key = |number: usize| {
                let (&ty, key) = types.get(number).zip(keys.get(number)).ok_or(NO_VALUE)?;
                Ok((type_from(ty).map_err(|_| NO_VALUE)?, key.read_for_core()?))
            };
            Ok(arg!(input, join).table()?.probe_with((count, key), arg!(object, probe))?)
        })
    }
}

/// Lists a probe's next pairs. There are some as long as `probe->ahead` is not 0. Where an outer row can have several,
/// it lists no more than `most`: give HEAPSCAN_BATCH_ROWS, unless you expect to skip most of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_pairs(
    join: *const heapscan_join,
    probe: *mut heapscan_probe,
    most: usize,
    pairs: *mut heapscan_pairs,
    error: *mut heapscan_error,
) -> heapscan_status {
    let (probe, pairs) = (probe.cast::<Probe>(), pairs.cast::<Pairs>());
    unsafe {
        call(error, || {
            arg!(object, probe).next_pairs(arg!(input, join).table()?, most, arg!(object, pairs));
            Ok(())
        })
    }
}

/// Leaves out an outer row's pairs that have not been listed yet, as a semi join does after its first match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_probe_skip(
    probe: *mut heapscan_probe,
    row: u32,
    error: *mut heapscan_error,
) -> heapscan_status {
    let probe = probe.cast::<Probe>();
    unsafe {
        call(error, || {
            if row as usize >= BATCH_ROWS {
                return Err(Failure::invalid(c"a batch has 64 rows"));
            }
            arg!(object, probe).skip(row as usize);
            Ok(())
        })
    }
}

/// Lists the next build rows whose mark is zero, as pairs without an outer row. A row's mark is at its id, and the host
/// sets it when the row finds a partner. `after` starts as HEAPSCAN_NO_ROW, and moves on until `end` is set. Before
/// that, a call may well give no pair.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_unmarked(
    join: *const heapscan_join,
    marks: *const u8,
    count: usize,
    after: *mut u32,
    pairs: *mut heapscan_pairs,
    end: *mut bool,
    error: *mut heapscan_error,
) -> heapscan_status {
    let pairs = pairs.cast::<Pairs>();
    unsafe {
        call(error, || {
            let (records, end) = (arg!(input, join).records(), arg!(output, end));
            Ok(end.write(!records.unmarked(arg!(inputs, marks, count), arg!(object, after), arg!(object, pairs))?))
        })
    }
}

/// The build row that was added after this one. HEAPSCAN_NO_ROW is before the first and after the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_next(join: *const heapscan_join, after: u32) -> u32 {
    let next = || -> Result<_, Failure> { Ok(unsafe { arg!(input, join) }.records().rows_after(after).next()) };
    next().ok().flatten().unwrap_or(HEAPSCAN_NO_ROW)
}

/// Fetches one of the table's columns for some of the pairs, into 64 `datums`. Those of by-reference values point into
/// the table's words. `nulls` gets the pairs in which it is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_column(
    join: *const heapscan_join,
    pairs: *const heapscan_pairs,
    rows: u64,
    column: u32,
    datums: *mut heapscan_datum,
    nulls: *mut u64,
    error: *mut heapscan_error,
) -> heapscan_status {
    let (pairs, datums) = (pairs.cast::<Pairs>(), datums.cast::<[heapscan_datum; BATCH_ROWS]>());
    unsafe {
        call(error, || {
            let (records, pairs, nulls) = (arg!(input, join).records(), arg!(input, pairs), arg!(output, nulls));
            if rows & !pairs.rows != 0 {
                return Err(Failure::invalid(c"a row is not among the pairs"));
            }
            Ok(nulls.write(records.datums(pairs, rows, column as usize, arg!(object, datums))?))
        })
    }
}

/// Fetches the first `count` columns of one build row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_join_row(
    join: *const heapscan_join,
    row: u32,
    datums: *mut heapscan_datum,
    nulls: *mut bool,
    count: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    let nulls = nulls.cast::<u8>();
    unsafe {
        call(error, || {
            let records = arg!(input, join).records();
            let (datums, nulls) = (arg!(outputs, datums, count), arg!(outputs, nulls, count));
            for (column, (datum, is_null)) in datums.iter_mut().zip(nulls).enumerate() {
                let value = records.value(row, column)?;
                *datum = value.datum();
                *is_null = matches!(value, Value::Null).into();
            }
            Ok(())
        })
    }
}
