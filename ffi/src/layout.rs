//! Describing a table.

use core::ffi::c_void;

use heapscan_core::tuple::{Column, Layout, MAX_COLUMNS};

use crate::handle::{build_in, size_of_handle};
use crate::status::{Failure, Result, call, expect_zero, heapscan_error, heapscan_status};
use crate::value::heapscan_value;

/// For heapscan_column.flags: `attbyval`.
pub const HEAPSCAN_COLUMN_BY_VALUE: u32 = 1;
/// For heapscan_column.flags: `attisdropped`. Old tuples still hold the bytes, so it keeps its place.
pub const HEAPSCAN_COLUMN_DROPPED: u32 = 2;
/// For heapscan_column.flags: STORAGE PLAIN. Forming never gives the values a one-byte header.
pub const HEAPSCAN_COLUMN_PLAIN: u32 = 4;

/// One column, as pg_attribute describes it.
#[repr(C)]
pub struct heapscan_column {
    /// `attlen`: a size, -1 for a varlena or -2 for a C string.
    pub length: i16,
    /// `attalign` in bytes: 1, 2, 4 or 8.
    pub alignment: u16,
    /// HEAPSCAN_COLUMN_* flags.
    pub flags: u32,
    /// The value in tuples formed before the column was added (`attmissingval`). It is copied.
    pub missing: heapscan_value,
    /// Zero.
    pub reserved: [u64; 2],
}

impl heapscan_column {
    unsafe fn read<'a>(&self) -> Result<Column<'a>> {
        let has = |flag| self.flags & flag != 0;
        let known = HEAPSCAN_COLUMN_BY_VALUE | HEAPSCAN_COLUMN_DROPPED | HEAPSCAN_COLUMN_PLAIN;
        expect_zero(&self.reserved).and(expect_zero(&[(self.flags & !known).into()]))?;
        let column = Column::new(self.length, self.alignment.try_into().unwrap_or(0), has(HEAPSCAN_COLUMN_BY_VALUE));
        let column = if has(HEAPSCAN_COLUMN_DROPPED) { column.dropped() } else { column };
        let column = if has(HEAPSCAN_COLUMN_PLAIN) { column.plain() } else { column };
        Ok(column.missing(unsafe { self.missing.read() }?))
    }
}

unsafe fn read_columns<'a>(
    columns: *const heapscan_column,
    count: usize,
) -> Result<impl ExactSizeIterator<Item = Column<'a>> + Clone> {
    if count > MAX_COLUMNS {
        return Err(Failure::limit(c"a layout has at most 1664 columns"));
    }
    let columns = unsafe { arg!(inputs, columns, count) };
    columns.iter().try_for_each(|column| unsafe { column.read() }.map(drop))?;
    Ok(columns.iter().map(|column| unsafe { column.read() }.unwrap_or(Column::BOOL)))
}

/// A table's columns with their cached offsets. It must outlive every object that is made from it.
pub struct heapscan_layout(pub(crate) Layout<'static>);

/// The memory that heapscan_layout_init needs for these columns. Like every size query it cannot
/// fail: for bad arguments it returns some size, and the init function says what is wrong.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_layout_size(columns: *const heapscan_column, count: usize) -> usize {
    size_of_handle::<heapscan_layout>(unsafe { read_columns(columns, count) }.map_or(0, Layout::memory_size))
}

/// Makes a layout of up to 1664 columns: all of the table's in order, or just its leading ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_layout_init(
    memory: *mut c_void,
    size: usize,
    columns: *const heapscan_column,
    count: usize,
    layout: *mut *mut heapscan_layout,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (layout, columns) = (arg!(output, layout), read_columns(columns, count)?);
            let needed = size_of_handle::<heapscan_layout>(Layout::memory_size(columns.clone()));
            Ok(layout.write(build_in(memory, size, needed, |arena| Ok(heapscan_layout(Layout::new(columns, arena)?)))?))
        })
    }
}

/// Checks that the columns' widths add up to the length of an 8-byte aligned tuple, for a layout that a person
/// has typed. If not, that is HEAPSCAN_TYPE_MISMATCH. Of a tuple with more columns than the layout, it can only
/// check that the layout's do not run past its end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_layout_expect_fit(
    layout: *const heapscan_layout,
    tuple: *const c_void,
    length: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(input, layout).0.expect_fit(&arg!(tuple, tuple, length))?)) }
}
