//! Forming tuples and filling pages.

use core::ffi::c_void;

use heapscan_core::page::PageWriter;
use heapscan_core::tuple::Origin;

use crate::layout::heapscan_layout;
use crate::status::{Result, call, expect_zero, heapscan_error, heapscan_status};
use crate::value::heapscan_value;

/// For heapscan_origin.flags: hinted as committed.
pub const HEAPSCAN_ORIGIN_COMMITTED: u32 = 1;
/// For heapscan_origin.flags: frozen, as by COPY FREEZE.
pub const HEAPSCAN_ORIGIN_FROZEN: u32 = 2;

/// Who inserted a tuple. Where a function takes one, NULL makes the tuple visible to every snapshot:
/// the choice of a writer without transactions.
#[repr(C)]
pub struct heapscan_origin {
    /// The inserting transaction.
    pub xid: u32,
    /// The inserting command of that transaction.
    pub command: u32,
    /// HEAPSCAN_ORIGIN_* flags.
    pub flags: u32,
    /// Zero.
    pub reserved: [u64; 2],
}

unsafe fn read_origin(origin: *const heapscan_origin) -> Result<Origin> {
    if origin.is_null() {
        return Ok(Origin::FROZEN);
    }
    let heapscan_origin { xid, command, flags, reserved } = *unsafe { arg!(input, origin) };
    expect_zero(&reserved)
        .and(expect_zero(&[(flags & !(HEAPSCAN_ORIGIN_COMMITTED | HEAPSCAN_ORIGIN_FROZEN)).into()]))?;
    let origin = Origin::new(xid, command);
    Ok(match flags {
        0 => origin,
        HEAPSCAN_ORIGIN_COMMITTED => origin.committed(),
        _ => origin.frozen(),
    })
}

/// Forms a tuple as the server does, from one value for each column; a dropped column stores NULL.
/// Nothing is compressed or moved out of line. `length` gets the tuple's length, even when the status
/// is HEAPSCAN_BUFFER_TOO_SMALL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_tuple_form(
    layout: *const heapscan_layout,
    values: *const heapscan_value,
    count: usize,
    origin: *const heapscan_origin,
    tuple: *mut c_void,
    capacity: usize,
    length: *mut usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (layout, values) = (&arg!(input, layout).0, heapscan_value::read_all(arg!(inputs, values, count))?);
            arg!(output, length).write(layout.formed_length(values.clone())?);
            Ok(layout.form(values, read_origin(origin)?, arg!(buffer, tuple, capacity))?)
        })
    }
}

/// Makes an empty page. The functions that write to a page need it to themselves, and leave it
/// unchanged if they fail.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_page_init(
    page: *mut c_void,
    size: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(PageWriter::new(arg!(buffer, page, size), 0)?)) }
}

/// Forms a tuple in place on the page that will be stored as `block`, and gives its line.
/// HEAPSCAN_PAGE_FULL asks for a new page; HEAPSCAN_LIMIT_EXCEEDED means that no page would do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_page_insert(
    page: *mut c_void,
    size: usize,
    block: u32,
    layout: *const heapscan_layout,
    values: *const heapscan_value,
    count: usize,
    origin: *const heapscan_origin,
    line: *mut u16,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (layout, values) = (&arg!(input, layout).0, heapscan_value::read_all(arg!(inputs, values, count))?);
            let (line, origin) = (arg!(output, line), read_origin(origin)?);
            Ok(line.write(PageWriter::open(arg!(buffer, page, size), block)?.insert(layout, values, origin)?))
        })
    }
}

/// Like heapscan_page_insert, for a tuple that is already formed. The copy's t_ctid points at itself.
/// Nobody may be writing to the tuple, not even hint bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_page_add_tuple(
    page: *mut c_void,
    size: usize,
    block: u32,
    tuple: *const c_void,
    length: usize,
    line: *mut u16,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (line, tuple) = (arg!(output, line), arg!(bytes, tuple, length));
            Ok(line.write(PageWriter::open(arg!(buffer, page, size), block)?.add(tuple)?))
        })
    }
}

/// Marks a page visible to everyone, so that scans skip its tuples' transactions. That must be true of
/// each tuple, as it is of frozen ones. Adding a tuple takes the mark off again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_page_set_all_visible(
    page: *mut c_void,
    size: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || Ok(PageWriter::open(arg!(buffer, page, size), 0).map(|mut writer| writer.set_all_visible())?))
    }
}

/// Stores a page's checksum. Any later change clears it, so this comes last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_page_set_checksum(
    page: *mut c_void,
    size: usize,
    block: u32,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || Ok(PageWriter::open(arg!(buffer, page, size), block).map(|mut writer| writer.set_checksum())?))
    }
}
