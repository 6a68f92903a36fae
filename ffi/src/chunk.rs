//! Chunks: the rows that are left of many pages, side by side.

use core::ffi::c_void;

use heapscan_core::chunk::Chunk;
use heapscan_core::expr::Expr;
use heapscan_core::types::Type;

use crate::aggregate::heapscan_aggregate;
use crate::groups::optional;
use crate::handle::{build_in, size_of_handle};
use crate::plan::heapscan_expr;
use crate::scan::heapscan_scan;
use crate::status::{Result, call, heapscan_error, heapscan_status};
use crate::value::{heapscan_type, heapscan_value, type_from};
use crate::values::heapscan_values;

/// Columns of typed values, in batches of 64 rows of which only the last may be short. It owns their bytes,
/// so the pages can go, and none of its rows is undecided.
pub struct heapscan_chunk(pub(crate) Chunk<'static>);

/// How far appending got, to a chunk or to an Arrow batch.
#[repr(C)]
pub struct heapscan_appended {
    /// The rows that were appended: the first so many of those offered.
    pub rows: u64,
    /// The row after those, if only the host can compute it. Otherwise, if any row is left, there is no room.
    pub undecided: u64,
}

/// Checks all types first, so that the core can take them as a plain iterator.
pub(crate) fn types_from(numbers: &[heapscan_type]) -> Result<impl ExactSizeIterator<Item = Type>> {
    numbers.iter().try_for_each(|&number| type_from(number).map(drop))?;
    Ok(numbers.iter().map(|&number| type_from(number).unwrap_or(Type::Other)))
}

/// The memory that heapscan_chunk_init needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_chunk_size(
    types: *const heapscan_type,
    count: usize,
    rows: usize,
    bytes: usize,
) -> usize {
    let arena_size =
        || -> Result<usize> { Ok(Chunk::memory_size(types_from(unsafe { arg!(inputs, types, count) })?, rows, bytes)) };
    size_of_handle::<heapscan_chunk>(arena_size().unwrap_or(0))
}

/// Makes an empty chunk of `count` columns for up to `rows` rows, whose text and other bytes take up to
/// `bytes` together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_chunk_init(
    memory: *mut c_void,
    size: usize,
    types: *const heapscan_type,
    count: usize,
    rows: usize,
    bytes: usize,
    chunk: *mut *mut heapscan_chunk,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let needed = heapscan_chunk_size(types, count, rows, bytes);
            let (chunk, types) = (arg!(output, chunk), types_from(arg!(inputs, types, count))?);
            Ok(chunk.write(build_in(memory, size, needed, |arena| {
                Ok(heapscan_chunk(Chunk::new(types, rows, bytes, arena)?))
            })?))
        })
    }
}

/// Appends some of the rows that are left in the scan's batch, with one expression for each column.
///
/// It keeps their order, and so stops at a row that is undecided. The host then gives that one to
/// heapscan_chunk_push, or empties a full chunk, and offers the rest again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_append(
    scan: *mut heapscan_scan,
    chunk: *mut heapscan_chunk,
    exprs: *const heapscan_expr,
    count: usize,
    rows: u64,
    appended: *mut heapscan_appended,
    error: *mut heapscan_error,
) -> heapscan_status {
    // An `Expr` is its number, and any number is one.
    let exprs = exprs.cast::<Expr>();
    unsafe {
        call(error, || {
            let ((frame, operator), appended) = (arg!(object, scan).frame()?, arg!(output, appended));
            let done = frame.append(&mut arg!(object, chunk).0, arg!(inputs, exprs, count), rows, operator)?;
            Ok(appended.write(heapscan_appended { rows: done.rows, undecided: done.undecided }))
        })
    }
}

/// Appends a row that the host has settled itself: one plain value for each column. A full chunk gives
/// HEAPSCAN_BATCH_FULL. A numeric that is too long gives HEAPSCAN_UNDECIDED, and needs a column of bytea.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_chunk_push(
    chunk: *mut heapscan_chunk,
    values: *const heapscan_value,
    count: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let row = heapscan_value::read_all(arg!(inputs, values, count))?;
            Ok(arg!(object, chunk).0.push(row)?)
        })
    }
}

/// How many rows a chunk holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_chunk_length(chunk: *const heapscan_chunk) -> usize {
    let length = || -> Result<usize> { Ok(unsafe { arg!(input, chunk) }.0.len()) };
    length().unwrap_or(0)
}

/// Gives a column's values in one batch: row r of it is row 64 * batch + r of the chunk. Bytes are valid
/// until the chunk is cleared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_chunk_values(
    chunk: *const heapscan_chunk,
    column: u32,
    batch: u32,
    values: *mut heapscan_values,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let place = arg!(checked, values);
            heapscan_values::write(place.as_ptr(), &arg!(input, chunk).0.values(column as usize, batch as usize)?)
        })
    }
}

/// Like heapscan_scan_fold_rows for a column in one batch of a chunk. If it stops short, the status is
/// HEAPSCAN_UNDECIDED, and `left` is set all the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_chunk_fold_rows(
    chunk: *const heapscan_chunk,
    batch: u32,
    aggregate: *const heapscan_aggregate,
    states: *mut u64,
    count: usize,
    groups: *const u32,
    column: u32,
    rows: u64,
    left: *mut u64,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (values, left) = (arg!(input, chunk).0.values(column as usize, batch as usize)?, arg!(output, left));
            let (aggregate, states) = (&arg!(input, aggregate).0, arg!(outputs, states, count));
            let unfolded = aggregate.fold_rows(states, optional(groups)?, &values, rows)?;
            left.write(unfolded.rows);
            Ok(unfolded.expect_none()?)
        })
    }
}

/// Drops all of a chunk's rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_chunk_clear(
    chunk: *mut heapscan_chunk,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            arg!(object, chunk).0.clear();
            Ok(())
        })
    }
}
