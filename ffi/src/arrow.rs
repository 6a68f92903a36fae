//! Export: rows as arrays of the Arrow C data interface.

use core::ffi::{CStr, c_char, c_void};

use heapscan_core::export::arrow;
use heapscan_core::memory::Arena;

use crate::chunk::heapscan_appended;
use crate::exporter::heapscan_exporter;
use crate::handle::{build_in, size_of_handle};
use crate::scan::heapscan_scan;
use crate::status::{Failure, Result, call, heapscan_error, heapscan_status};
use crate::value::heapscan_value;

const HANDED_OVER: Failure = Failure::invalid(c"the batch has been handed over");

/// Arrow's own header defines it, before or after this one. So does ffi/examples/arrow/arrow_abi.h.
pub struct ArrowSchema(#[allow(dead_code, reason = "C reads it")] arrow::ArrowSchema);

/// Arrow's own header defines it, before or after this one.
pub struct ArrowArray(#[allow(dead_code, reason = "C reads it")] arrow::ArrowArray);

/// Called once, on whichever thread, when Arrow's consumer has released an array or a schema and every child
/// that it moved out. It may be NULL, and with the memory as its context it may be `free`.
pub type heapscan_arrow_free = Option<unsafe extern "C" fn(context: *mut c_void)>;

/// Rows of an exporter's fields in Arrow's layout. It owns their bytes, so the pages can go.
pub struct heapscan_arrow_batch(Option<arrow::ArrowBatch<'static>>);

impl heapscan_arrow_batch {
    fn open(&mut self) -> Result<&mut arrow::ArrowBatch<'static>> {
        self.0.as_mut().ok_or(HANDED_OVER)
    }
}

/// Checks all names first, so that the core can take them as a plain iterator.
unsafe fn names_from<'a>(names: *const *const c_char, count: usize) -> Result<impl ExactSizeIterator<Item = &'a CStr>> {
    let names: &'a [_] = unsafe { arg!(inputs, names, count) };
    for &name in names {
        arg!(checked, name);
    }
    Ok(names.iter().map(|&name| unsafe { string_at(name) }))
}

/// `CStr::from_ptr` would import `strlen`, which a firmware may lack. So would a loop that is not volatile.
unsafe fn string_at<'a>(start: *const c_char) -> &'a CStr {
    unsafe {
        let length = (0..usize::MAX).take_while(|&index| start.add(index).read_volatile() != 0).count();
        CStr::from_bytes_with_nul_unchecked(core::slice::from_raw_parts(start.cast(), length + 1))
    }
}

/// The memory that heapscan_arrow_schema needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_arrow_schema_size(names: *const *const c_char, count: usize) -> usize {
    unsafe { names_from(names, count) }.map_or(0, arrow::ArrowSchema::memory_size)
}

/// Describes an exporter's batches: a struct with a nullable child for each of its `count` fields. The names
/// are UTF-8, and are copied. After success, the memory is the consumer's until `free_memory` is called.
///
/// bool, int2, int4, int8, oid, float4 and float8 keep their types. date is date32, time is time64, timestamp
/// and timestamptz count microseconds from 1970, the latter with the zone UTC, and interval has months, days and
/// nanoseconds. numeric(p,s) is decimal128 if p <= 38 and 0 <= s <= min(p, 36). uuid is arrow.uuid, and bytea
/// and hex are binary. All else, arrays too, is the server's text as utf8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_arrow_schema(
    memory: *mut c_void,
    size: usize,
    exporter: *const heapscan_exporter,
    names: *const *const c_char,
    count: usize,
    free_memory: heapscan_arrow_free,
    context: *mut c_void,
    schema: *mut ArrowSchema,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (schema, exporter) = (arg!(output, schema), &arg!(input, exporter).0);
            if size < heapscan_arrow_schema_size(names, count) {
                return Err(Failure::too_small(c"the memory is smaller than its size query asks"));
            }
            let (arena, owner) = (&mut Arena::new(arg!(memory, memory, size)), arrow::Owner::new(free_memory, context));
            Ok(schema.write(ArrowSchema(arrow::ArrowSchema::new(exporter, names_from(names, count)?, owner, arena)?)))
        })
    }
}

/// The memory that heapscan_arrow_batch_init needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_arrow_batch_size(
    exporter: *const heapscan_exporter,
    rows: usize,
    bytes: usize,
) -> usize {
    let arena_size =
        || -> Result<usize> { Ok(arrow::ArrowBatch::memory_size(unsafe { &arg!(input, exporter).0 }, rows, bytes)) };
    size_of_handle::<heapscan_arrow_batch>(arena_size().unwrap_or(0))
}

/// Makes an empty batch for up to `rows` rows, with room for `bytes` bytes in each text or binary column.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_arrow_batch_init(
    memory: *mut c_void,
    size: usize,
    exporter: *const heapscan_exporter,
    rows: usize,
    bytes: usize,
    batch: *mut *mut heapscan_arrow_batch,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let needed = heapscan_arrow_batch_size(exporter, rows, bytes);
            let (batch, exporter) = (arg!(output, batch), &arg!(input, exporter).0);
            Ok(batch.write(build_in(memory, size, needed, |arena| {
                Ok(heapscan_arrow_batch(Some(arrow::ArrowBatch::new(exporter, rows, bytes, arena)?)))
            })?))
        })
    }
}

/// Appends some of the rows that are left in the scan's batch to an Arrow batch, in their order.
///
/// It stops as heapscan_scan_print does. The host gives an undecided row to heapscan_arrow_batch_push, or else
/// hands the batch over and starts a new one, and offers the rest again. A row that does not fit an empty batch is
/// HEAPSCAN_BUFFER_TOO_SMALL, and text that is not UTF-8 is HEAPSCAN_TYPE_MISMATCH.
///
/// Floats keep NaN and the infinities. Those of other types have no value in Arrow, and nor have the time 24:00,
/// timestamps from 294247-01-10 04:00:54.775808 on and intervals of over 2,562,047 hours. They give
/// HEAPSCAN_LIMIT_EXCEEDED, unless the field has one of the flags HEAPSCAN_FIELD_ARROW_*.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_append_arrow(
    scan: *mut heapscan_scan,
    exporter: *mut heapscan_exporter,
    batch: *mut heapscan_arrow_batch,
    rows: u64,
    appended: *mut heapscan_appended,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let ((frame, _), appended) = (arg!(object, scan).frame()?, arg!(output, appended));
            let done = frame.append_arrow(&mut arg!(object, exporter).0, arg!(object, batch).open()?, rows)?;
            Ok(appended.write(heapscan_appended { rows: done.rows, undecided: done.undecided }))
        })
    }
}

/// Appends a row that the host has got itself: one value for each field. A full batch gives HEAPSCAN_BATCH_FULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_arrow_batch_push(
    batch: *mut heapscan_arrow_batch,
    exporter: *mut heapscan_exporter,
    values: *const heapscan_value,
    count: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let row = heapscan_value::read_all(arg!(inputs, values, count))?;
            Ok(arg!(object, batch).open()?.push(&mut arg!(object, exporter).0, row)?)
        })
    }
}

/// Hands a batch over as an array of structs, without copying. That ends the batch, and its memory is the
/// consumer's until `free_memory` is called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_arrow_batch_finish(
    batch: *mut heapscan_arrow_batch,
    free_memory: heapscan_arrow_free,
    context: *mut c_void,
    array: *mut ArrowArray,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let array = arg!(output, array);
            let batch = arg!(object, batch).0.take().ok_or(HANDED_OVER)?;
            Ok(array.write(ArrowArray(batch.into_array(arrow::Owner::new(free_memory, context))?)))
        })
    }
}
