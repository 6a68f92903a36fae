//! Starting a scan on rows that do not lie in a page.

use core::ffi::{c_char, c_void};
use core::ptr;

use heapscan_core::chunk::Chunk;
use heapscan_core::frame::Gather;
use heapscan_core::input::{Columns, Input, Passing};
use heapscan_core::mask::BATCH_ROWS;
use heapscan_core::tuple::Value;
use heapscan_core::{Error, Result as CoreResult};

use super::{Current, heapscan_scan};
use crate::chunk::heapscan_chunk;
use crate::deformer::heapscan_vector;
use crate::status::{Failure, Result, call, heapscan_error, heapscan_status};
use crate::value::heapscan_datum;
use crate::varlena::varlena_at;

const NO_VECTOR: Error = Error::invalid(c"a column that the plan reads has no vector");
const BAD_DATUM: Error = Error::invalid(c"a vector has a datum that is no stored value of its column");
const NOT_GIVEN: Error = Error::invalid(c"the host has not given the vector that it was asked for");
const MOVED_ON: Error = Error::invalid(c"the scan that the rows are gathered from has left their batch");

/// Gives a column's vector, of which only `rows` are read, and says whether it could. It must return, and must not
/// use the scan that asks.
pub type heapscan_vector_source =
    Option<unsafe extern "C" fn(context: *mut c_void, column: u32, rows: u64, vector: *mut heapscan_vector) -> bool>;

/// It holds pointers and no references, as the host may use what they point to between calls.
#[derive(Debug)]
pub(super) enum OtherInput {
    Vectors { vectors: *const [heapscan_vector], rows: u64 },
    LazyVectors { source: heapscan_vector_source, context: *mut c_void, rows: u64 },
    Chunk(*const Chunk<'static>),
    Gather { from: *mut heapscan_scan, batch_id: u64, picks: *const [u8] },
}

#[inline(always)]
unsafe fn value_at<'a>(datum: heapscan_datum, passing: Passing) -> Result<Value<'a>> {
    let address = ptr::with_exposed_provenance::<c_void>(datum as usize);
    let string = address.cast::<c_char>();
    Ok(match passing {
        Passing::ByValue => Value::Word(datum),
        Passing::Fixed(length) => Value::Bytes(unsafe { arg!(bytes, address, length) }),
        Passing::Varlena => Value::Varlena(unsafe { varlena_at(datum) }?),
        Passing::CString => Value::Bytes(unsafe { arg!(bytes, address, arg!(string, string).len() + 1) }),
    })
}

unsafe fn fill_from(vector: &heapscan_vector, column: usize, into: &mut Columns<'_>) -> CoreResult<()> {
    let datums = vector.datums.cast::<[heapscan_datum; BATCH_ROWS]>();
    let checked = || -> Result<_> { Ok(unsafe { arg!(input, datums) }) };
    let datums = checked().map_err(|_| NO_VECTOR)?;
    let passing = into.passing(column)?;
    let value = |row: usize, passing| match vector.nulls >> (row % BATCH_ROWS) & 1 {
        0 => unsafe { value_at(datums[row % BATCH_ROWS], passing) }.map_err(|_| BAD_DATUM),
        _ => Ok(Value::Null),
    };
    // The two usual kinds get loops of their own.
    match passing {
        Passing::ByValue => into.fill_words(column, datums, vector.nulls),
        Passing::Varlena => into.fill(
            column,
            #[inline(always)]
            |row| value(row, Passing::Varlena),
        ),
        _ => into.fill(column, |row| value(row, passing)),
    }
}

unsafe fn ask(
    source: heapscan_vector_source,
    context: *mut c_void,
    column: usize,
    rows: u64,
) -> CoreResult<heapscan_vector> {
    let mut vector = heapscan_vector { datums: ptr::null(), nulls: 0 };
    let is_given = source.is_some_and(|source| unsafe { source(context, column as u32, rows, &raw mut vector) });
    if is_given { Ok(vector) } else { Err(NOT_GIVEN) }
}

unsafe fn gather<'a>(from: *mut heapscan_scan, batch_id: u64, picks: *const [u8]) -> CoreResult<Gather<'a, 'static>> {
    let frame = unsafe { &mut *from }.current.frame().filter(|frame| frame.batch_id() == batch_id);
    Gather::new(frame.ok_or(MOVED_ON)?, unsafe { &*picks })
}

impl Input for OtherInput {
    fn batch_count(&self) -> usize {
        match *self {
            Self::Chunk(chunk) => Input::batch_count(&unsafe { &*chunk }),
            Self::Vectors { .. } | Self::LazyVectors { .. } | Self::Gather { .. } => 1,
        }
    }

    fn start(&mut self, batch: usize) -> CoreResult<u64> {
        match *self {
            Self::Vectors { rows, .. } | Self::LazyVectors { rows, .. } => Ok(if batch == 0 { rows } else { 0 }),
            Self::Chunk(chunk) => unsafe { &*chunk }.start(batch),
            Self::Gather { from, batch_id, picks } => unsafe { gather(from, batch_id, picks) }?.start(batch),
        }
    }

    fn fetch(&mut self, column: usize, into: &mut Columns<'_>) -> CoreResult<()> {
        match *self {
            Self::Vectors { vectors, .. } => unsafe {
                fill_from((&*vectors).get(column).ok_or(NO_VECTOR)?, column, into)
            },
            Self::LazyVectors { source, context, .. } => unsafe {
                fill_from(&ask(source, context, column, into.rows())?, column, into)
            },
            Self::Chunk(chunk) => unsafe { &*chunk }.fetch(column, into),
            Self::Gather { from, batch_id, picks } => unsafe { gather(from, batch_id, picks) }?.fetch(column, into),
        }
    }

    fn nulls(&mut self, column: usize, columns: &Columns<'_>) -> CoreResult<Option<u64>> {
        match *self {
            Self::Vectors { vectors, .. } => Ok(Some(unsafe { &*vectors }.get(column).ok_or(NO_VECTOR)?.nulls)),
            Self::LazyVectors { source, context, .. } => {
                Ok(Some(unsafe { ask(source, context, column, columns.rows()) }?.nulls))
            }
            Self::Chunk(chunk) => unsafe { &*chunk }.nulls(column, columns),
            Self::Gather { .. } => Ok(None),
        }
    }
}

/// The body of each function below. The scan's last input ends even if this one is refused.
unsafe fn start(
    scan: *mut heapscan_scan,
    area: *mut c_void,
    size: usize,
    error: *mut heapscan_error,
    input: impl FnOnce() -> Result<OtherInput>,
) -> heapscan_status {
    let area = area.cast::<u64>();
    unsafe {
        call(error, || {
            let input = input();
            let handle = arg!(object, scan);
            let started = handle.between_inputs().input(input?, arg!(outputs, area, size / size_of::<u64>()))?;
            handle.current = Current::Other(started);
            Ok(())
        })
    }
}

/// Starts on one batch of the host's own, in place of a page: these `rows` of `count` vectors, one for each column
/// of the plan's layout. Go on with heapscan_scan_next, as for a page.
///
/// The scan keeps the vectors until its input ends, and reads one when a row first needs that column. A varlena may
/// be in any form that a tuple can store.
///
/// It copies the by-reference values that it reads to `area`, each with up to 11 bytes more. That is 8-byte aligned
/// and has at least 1 kB, of which as much is used as makes a power of two. The scan keeps it too. Values that do not
/// fit give HEAPSCAN_BUFFER_TOO_SMALL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_vectors(
    scan: *mut heapscan_scan,
    vectors: *const heapscan_vector,
    count: usize,
    rows: u64,
    area: *mut c_void,
    size: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        start(scan, area, size, error, || {
            let vectors = ptr::slice_from_raw_parts(vectors, arg!(inputs, vectors, count).len());
            Ok(OtherInput::Vectors { vectors: if count == 0 { &[] } else { vectors }, rows })
        })
    }
}

/// Like heapscan_scan_vectors for vectors that the host makes only when they are asked for, and only for the rows
/// that are left by then. A join's pairs are such an input. The scan keeps `context`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_lazy_vectors(
    scan: *mut heapscan_scan,
    source: heapscan_vector_source,
    context: *mut c_void,
    rows: u64,
    area: *mut c_void,
    size: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { start(scan, area, size, error, || Ok(OtherInput::LazyVectors { source, context, rows })) }
}

/// Like heapscan_scan_vectors for the batches of a chunk, whose columns are those of the plan's layout. The chunk
/// must stay as it is until the scan's input ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_chunk(
    scan: *mut heapscan_scan,
    chunk: *const heapscan_chunk,
    area: *mut c_void,
    size: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { start(scan, area, size, error, || Ok(OtherInput::Chunk(&arg!(input, chunk).0))) }
}

/// Like heapscan_scan_vectors for rows of another scan's batch, in any order and any number of times: row r is row
/// `picks[r]` of `from`. There are up to 64 picks, among the rows that are left there, and the scan keeps them.
///
/// A column is fetched from `from`, whose plan must select it, when a row first needs it here. That is an error once
/// `from` has left its batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_gather(
    scan: *mut heapscan_scan,
    from: *mut heapscan_scan,
    picks: *const u8,
    count: usize,
    area: *mut c_void,
    size: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        start(scan, area, size, error, || {
            if draws_on(from, scan)? {
                return Err(Failure::invalid(c"a scan cannot gather its own rows"));
            }
            let (batch_id, picks) = (arg!(object, from).frame()?.0.batch_id(), arg!(inputs, picks, count));
            gather(from, batch_id, picks)?;
            Ok(OtherInput::Gather { from, batch_id, picks })
        })
    }
}

/// Whether one scan is the other, or gathers from it however indirectly.
unsafe fn draws_on(mut from: *mut heapscan_scan, other: *mut heapscan_scan) -> Result<bool> {
    while from != other {
        let Current::Other(current) = &unsafe { arg!(input, from) }.current else { return Ok(false) };
        let &OtherInput::Gather { from: next, .. } = current.input() else { return Ok(false) };
        from = next;
    }
    Ok(true)
}
