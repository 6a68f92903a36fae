//! Describing a table.

use core::ffi::c_void;

use heapscan_core::mask::RowMask;
use heapscan_core::simd::Backend;
use heapscan_core::tuple::{Column, Layout, MAX_COLUMNS};

use crate::handle::{build_in, size_of_handle};
use crate::page::heapscan_rows;
use crate::status::{Failure, Result, call, expect_zero, heapscan_error, heapscan_status};
use crate::value::heapscan_value;

/// For heapscan_column.flags: `attbyval`.
pub const HEAPSCAN_COLUMN_BY_VALUE: u32 = 1;
/// For heapscan_column.flags: `attisdropped`. Old tuples still hold the bytes, so it keeps its place.
pub const HEAPSCAN_COLUMN_DROPPED: u32 = 2;
/// For heapscan_column.flags: STORAGE PLAIN. Forming never gives the values a one-byte header.
pub const HEAPSCAN_COLUMN_PLAIN: u32 = 4;
/// For heapscan_column.flags: it is generated when it is read. Tuples hold NULL for it, so plans and deformers
/// refuse it.
pub const HEAPSCAN_COLUMN_VIRTUAL: u32 = 8;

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
    /// `atttypid`, or 0. With it, a plan refuses to read a built-in type as another.
    pub type_oid: u32,
    /// Zero.
    pub reserved: [u64; 1],
}

impl heapscan_column {
    unsafe fn read<'a>(&self) -> Result<Column<'a>> {
        let has = |flag| self.flags & flag != 0;
        let known =
            HEAPSCAN_COLUMN_BY_VALUE | HEAPSCAN_COLUMN_DROPPED | HEAPSCAN_COLUMN_PLAIN | HEAPSCAN_COLUMN_VIRTUAL;
        expect_zero(&self.reserved).and(expect_zero(&[(self.flags & !known).into()]))?;
        let column = Column::new(self.length, self.alignment.try_into().unwrap_or(0), has(HEAPSCAN_COLUMN_BY_VALUE));
        let column = if has(HEAPSCAN_COLUMN_DROPPED) { column.dropped() } else { column };
        let column = if has(HEAPSCAN_COLUMN_PLAIN) { column.plain() } else { column };
        let column = if has(HEAPSCAN_COLUMN_VIRTUAL) { column.virtual_generated() } else { column };
        Ok(column.of_type(self.type_oid).missing(unsafe { self.missing.read() }?))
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

/// How some rows of a page agree with a layout. A line is 0 where there is none.
#[repr(C)]
pub struct heapscan_fit {
    /// The first line in which the columns' widths do not add up to the tuple's length. If the tuple has more
    /// columns than the layout, that shows only when the layout's run past its end.
    pub misfit_line: u32,
    /// That tuple's last value if the layout is known to misread it, or else -1.
    pub misread_column: i32,
    /// The first line that stores fewer than `least_columns` columns.
    pub short_line: u32,
    /// How many it stores.
    pub short_columns: u32,
    /// Zero.
    pub reserved: [u64; 2],
}

/// Compares some rows of a page with a layout that a person has typed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_layout_fit(
    layout: *const heapscan_layout,
    page: *const c_void,
    size: usize,
    rows: *const heapscan_rows,
    least_columns: usize,
    fit: *mut heapscan_fit,
    error: *mut heapscan_error,
) -> heapscan_status {
    let rows = rows.cast::<RowMask>();
    unsafe {
        call(error, || {
            let (fit, layout) = (arg!(output, fit), &arg!(input, layout).0);
            let found = arg!(page, page, size).fit(layout, arg!(input, rows), least_columns, Backend::detect())?;
            let (short_line, short_columns) = found.short.unwrap_or((0, 0));
            Ok(fit.write(heapscan_fit {
                misfit_line: found.misfit.unwrap_or(0).into(),
                misread_column: found.misread_column.map_or(-1, |column| column as i32),
                short_line: short_line.into(),
                short_columns: short_columns as u32,
                reserved: [0; 2],
            }))
        })
    }
}
