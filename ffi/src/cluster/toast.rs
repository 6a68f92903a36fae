//! Values that are stored out of line. Index each page of the TOAST relation, sort all the runs, and then fetch.

use core::ffi::c_void;

use heapscan_core::cluster::toast::{self, Room, Run};
use heapscan_core::tuple::Form;

use crate::pointers::AnyBytes;
use crate::status::{Failure, call, heapscan_error, heapscan_status};
use crate::value::heapscan_datum;
use crate::varlena::varlena_at;

/// Chunks of one value that follow each other on one page.
#[repr(C)]
pub struct heapscan_toast_run {
    /// The value's chunk_id.
    pub value: u32,
    /// The first chunk's chunk_seq.
    pub sequence: u32,
    /// The page.
    pub block: u32,
}

static_assertions::assert_eq_size!(heapscan_toast_run, Run);

impl AnyBytes for Run {}

/// Writes the runs of one page of a TOAST relation, and says how many they are: at most one for each line.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_toast_index_page(
    page: *const c_void,
    size: usize,
    block: u32,
    runs: *mut heapscan_toast_run,
    capacity: usize,
    count: *mut usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    let runs = runs.cast::<Run>();
    unsafe {
        call(error, || {
            Ok(arg!(output, count).write(toast::index_page(
                arg!(page, page, size),
                block,
                arg!(outputs, runs, capacity),
            )?))
        })
    }
}

/// Puts the runs of all pages in the order that heapscan_toast_fetch needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_toast_sort(
    runs: *mut heapscan_toast_run,
    count: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    let runs = runs.cast::<Run>();
    unsafe {
        call(error, || {
            toast::sort(arg!(outputs, runs, count));
            Ok(())
        })
    }
}

/// A TOAST relation, with room to work in.
#[repr(C)]
pub struct heapscan_toast {
    /// The sorted runs of all its pages.
    pub runs: *const heapscan_toast_run,
    /// How many there are.
    pub run_count: usize,
    /// Fills `page` with one of its blocks, and says whether it could.
    pub read: Option<unsafe extern "C" fn(context: *mut c_void, block: u32, page: *mut c_void) -> bool>,
    /// Passed to `read`.
    pub context: *mut c_void,
    /// Room for one page, which only `read` writes to.
    pub page: *mut c_void,
    /// The cluster's page size.
    pub page_size: usize,
    /// Room for a compressed value: its heapscan_varlena_info.length. A value that is not compressed needs none.
    pub compressed: *mut c_void,
    /// How much that is.
    pub compressed_size: usize,
    /// Zero.
    pub reserved: [u64; 2],
}

/// Fills exactly `size` bytes, as heapscan_varlena_inspect reports them, with the decompressed contents of a value
/// that is stored out of line. A missing chunk is HEAPSCAN_DAMAGED, and a failure of `read` HEAPSCAN_UNDECIDED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_toast_fetch(
    toast: *const heapscan_toast,
    datum: heapscan_datum,
    contents: *mut c_void,
    size: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let toast = arg!(input, toast);
            crate::status::expect_zero(&toast.reserved)?;
            let Form::External(pointer) = varlena_at(datum)?.form()? else {
                return Err(Failure::invalid(c"the value is not stored out of line"));
            };
            let runs = toast.runs.cast::<Run>();
            let page = arg!(buffer, toast.page, toast.page_size);
            let room = Room { page, compressed: arg!(buffer, toast.compressed, toast.compressed_size) };
            let read = toast.read.ok_or(Failure::NULL_READER)?;
            let read_block = |block, page: &mut [u8]| read(toast.context, block, page.as_mut_ptr().cast());
            Ok(toast::fetch(
                arg!(inputs, runs, toast.run_count),
                &pointer,
                room,
                read_block,
                arg!(buffer, contents, size),
            )?)
        })
    }
}
