//! Deforming, without quals.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use heapscan_core::deform::{ColumnValues, Deformer};

use crate::backend::{self, heapscan_backend};
use crate::handle::{build_in, size_of_handle};
use crate::layout::heapscan_layout;
use crate::status::{Failure, Result, call, heapscan_error, heapscan_status};
use crate::value::heapscan_datum;

/// One column's values for the rows of a batch.
#[repr(C)]
pub struct heapscan_vector {
    /// 64 datums, one for each row, valid until the next batch. Those of NULLs and of rows outside the
    /// batch mean nothing. By-reference datums point into the page, or for a missing value the layout.
    pub datums: *const heapscan_datum,
    /// The rows in which the column is NULL.
    pub nulls: u64,
}

impl heapscan_vector {
    #[inline(always)]
    pub(crate) fn of(values: ColumnValues<'_>) -> Self {
        Self { datums: values.datums().as_ptr(), nulls: values.nulls() }
    }
}

/// Extracts a chosen set of columns.
pub struct heapscan_deformer(Deformer<'static>);

/// For heapscan_deformer_size and heapscan_deformer_init: as `count`, it chooses every column.
pub const HEAPSCAN_ALL_COLUMNS: usize = 0xffff_ffff;

/// The memory that heapscan_deformer_init needs for `count` columns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_deformer_size(layout: *const heapscan_layout, count: usize) -> usize {
    let arena_size = || -> Result<usize> { Ok(Deformer::memory_size(unsafe { &arg!(input, layout).0 }, count)) };
    size_of_handle::<heapscan_deformer>(arena_size().unwrap_or(0))
}

/// Makes a deformer of these columns, in any order. With HEAPSCAN_ALL_COLUMNS, `columns` is not read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_deformer_init(
    memory: *mut c_void,
    size: usize,
    layout: *const heapscan_layout,
    columns: *const u32,
    count: usize,
    backend: heapscan_backend,
    deformer: *mut *mut heapscan_deformer,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let needed = heapscan_deformer_size(layout, count);
            let (deformer, layout, backend) =
                (arg!(output, deformer), arg!(input, layout).0, backend::choose(backend)?);
            let (all, listed) = match count {
                HEAPSCAN_ALL_COLUMNS => (0..layout.column_count(), &[][..]),
                _ => (0..0, arg!(inputs, columns, count)),
            };
            let columns = all.chain(listed.iter().map(|&column| column as usize));
            Ok(deformer.write(build_in(memory, size, needed, |arena| {
                Ok(heapscan_deformer(Deformer::new(layout, columns, backend, arena)?))
            })?))
        })
    }
}

/// Deforms one 8-byte aligned tuple, as the server's heap_deform_tuple does.
///
/// Both arrays are indexed by column, and their `count` entries reach at least to the last chosen one.
/// Entries before that which were not chosen are left alone or filled in too, whichever is faster.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_deformer_tuple(
    deformer: *const heapscan_deformer,
    tuple: *const c_void,
    length: usize,
    datums: *mut heapscan_datum,
    nulls: *mut bool,
    count: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    // Until it is written, an entry need not be a valid `bool`.
    let nulls = nulls.cast::<u8>();
    unsafe {
        call(error, || {
            let (datums, nulls) = (arg!(outputs, datums, count), arg!(outputs, nulls, count));
            Ok(arg!(input, deformer).0.tuple(&arg!(tuple, tuple, length), datums, nulls)?)
        })
    }
}

/// Deforms `rows` of one batch of a page into columns. The rows must be visible to some snapshot: a
/// dead tuple need not fit the layout.
///
/// `vectors` is indexed by column, and its `count` entries reach at least to the last chosen one. Only
/// the chosen ones are written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_deformer_batch(
    deformer: *mut heapscan_deformer,
    page: *const c_void,
    size: usize,
    batch: u32,
    rows: u64,
    vectors: *mut heapscan_vector,
    count: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    const TOO_SMALL: Failure = Failure::too_small(c"the array does not reach the last chosen column");
    let vectors = vectors.cast::<MaybeUninit<heapscan_vector>>();
    unsafe {
        call(error, || {
            let (deformer, vectors) = (&mut arg!(object, deformer).0, arg!(outputs, vectors, count));
            let columns = deformer.columns();
            let mut batch = deformer.batch(arg!(page, page, size), batch as usize, rows)?;
            batch.fetch_all()?;
            // Last first: a short array is then refused before anything is written.
            for column in columns.rev() {
                let (vector, values) = vectors.get_mut(column).zip(batch.fetched(column)).ok_or(TOO_SMALL)?;
                vector.write(heapscan_vector::of(values));
            }
            Ok(())
        })
    }
}
