//! The TID bitmap.

use core::ffi::c_void;

use heapscan_core::mask::RowMask;
use heapscan_core::tidbitmap::{Bitmap, BitmapPage, PolledBitmap, tid};

use crate::handle::{build_in, size_of_handle};
use crate::page::heapscan_rows;
use crate::poll::{HostPoll, heapscan_poll};
use crate::status::{Failure, Result, call, heapscan_error, heapscan_status};

/// The bytes of a TID as index pages store it: the server's ItemPointerData.
pub const HEAPSCAN_TID_SIZE: usize = 6;

/// A set of TIDs of one relation. When memory runs short it keeps whole pages instead, and drops no TID.
pub struct heapscan_bitmap(PolledBitmap<'static, HostPoll>);

/// What a bitmap holds of one heap page.
#[repr(C)]
pub struct heapscan_bitmap_page {
    /// The page's block number.
    pub block: u32,
    /// Any row of the page may match, and `roots` is empty.
    pub lossy: bool,
    /// The host must test the rows against the index's condition again. Always set for a lossy page.
    pub recheck: bool,
    /// Set by heapscan_bitmap_next when no page is left; the other fields are then 0.
    pub end: bool,
    /// The lines that were added. Each is the root of a HOT chain, and not yet a visible row.
    pub roots: heapscan_rows,
    /// Zero.
    pub reserved: [u64; 1],
}

impl heapscan_bitmap_page {
    const END: Self = Self {
        block: 0,
        lossy: false,
        recheck: false,
        end: true,
        roots: heapscan_rows { words: RowMask::EMPTY.0 },
        reserved: [0],
    };

    #[inline(always)]
    fn of(page: BitmapPage) -> Self {
        let roots = heapscan_rows { words: page.roots.0 };
        Self { block: page.block, lossy: page.lossy, recheck: page.recheck, end: false, roots, reserved: [0] }
    }

    #[inline(always)]
    pub(crate) fn read(&self) -> BitmapPage {
        if self.lossy {
            BitmapPage::lossy(self.block)
        } else {
            BitmapPage::exact(self.block, RowMask(self.roots.words))
        }
    }
}

/// The memory in which this many pages stay exact: 56 bytes each for pages of 8 kB. With 0 it is the
/// least that heapscan_bitmap_init accepts.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_bitmap_size(page_size: usize, pages: usize) -> usize {
    size_of_handle::<heapscan_bitmap>(Bitmap::memory_size(page_size, pages))
}

/// Makes an empty bitmap for heap pages of `page_size`. All of the memory is its budget, and is touched
/// only as the bitmap fills.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_bitmap_init(
    memory: *mut c_void,
    size: usize,
    page_size: usize,
    bitmap: *mut *mut heapscan_bitmap,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (bitmap, needed) = (arg!(output, bitmap), heapscan_bitmap_size(page_size, 0));
            Ok(bitmap.write(build_in(memory, size, needed, |arena| {
                Ok(heapscan_bitmap(PolledBitmap::new(Bitmap::new(page_size, arena)?, HostPoll::NONE)))
            })?))
        })
    }
}

/// Has each call on the bitmap, and on later copies of it, ask `poll` about once for each thousand entries
/// that it goes over. NULL ends that.
///
/// A call that is stopped fails with HEAPSCAN_INTERRUPTED. So does every later call on a bitmap that it was
/// given through a pointer that is not const, as that is left half changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_bitmap_set_poll(
    bitmap: *mut heapscan_bitmap,
    poll: heapscan_poll,
    context: *mut c_void,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            arg!(object, bitmap).0.set_poll(HostPoll { poll, context });
            Ok(())
        })
    }
}

/// Makes a bitmap with the same content in other memory, as after HEAPSCAN_BITMAP_FULL. The original's
/// size is always enough. Pages that are lossy stay so. The original is unchanged, and can be freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_bitmap_copy(
    memory: *mut c_void,
    size: usize,
    original: *const heapscan_bitmap,
    copy: *mut *mut heapscan_bitmap,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (copy, original) = (arg!(output, copy), &arg!(input, original).0);
            Ok(copy.write(build_in(memory, size, 0, |arena| Ok(heapscan_bitmap(original.copy_to(arena)?)))?))
        })
    }
}

/// How many more pages can be added before any turns lossy. Each of the last few TIDs that were pushed may
/// count as a page.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_bitmap_room(
    bitmap: *const heapscan_bitmap,
    pages: *mut usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(output, pages).write(arg!(input, bitmap).0.room()?))) }
}

/// Whether the bitmap holds no TID and no page.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_bitmap_is_empty(
    bitmap: *const heapscan_bitmap,
    empty: *mut bool,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(output, empty).write(arg!(input, bitmap).0.is_empty()?))) }
}

/// Adds `count` TIDs in any order and of any alignment, each `stride` bytes after the one before:
/// HEAPSCAN_TID_SIZE for a plain array. With `recheck`, their pages are marked for one.
///
/// After an impossible offset nothing has been added. After HEAPSCAN_BITMAP_FULL some may have been: add
/// the batch again to a larger copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_bitmap_add(
    bitmap: *mut heapscan_bitmap,
    tids: *const c_void,
    count: usize,
    stride: usize,
    recheck: bool,
    error: *mut heapscan_error,
) -> heapscan_status {
    let size = count.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(stride).saturating_add(HEAPSCAN_TID_SIZE));
    unsafe { call(error, || Ok(arg!(object, bitmap).0.add_strided(arg!(bytes, tids, size), stride, recheck)?)) }
}

/// Adds one TID. It waits for others to make a batch, but every call counts it as added. After a failure it
/// has not been added, and all earlier ones have.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_bitmap_push(
    bitmap: *mut heapscan_bitmap,
    block: u32,
    line: u16,
    recheck: bool,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(object, bitmap).0.push(tid(block, line), recheck)?)) }
}

/// Adds a whole page, as a lossy one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_bitmap_add_page(
    bitmap: *mut heapscan_bitmap,
    block: u32,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(object, bitmap).0.add_page(block)?)) }
}

fn expect_two(bitmap: *const heapscan_bitmap, other: *const heapscan_bitmap) -> Result<()> {
    match bitmap == other && !bitmap.is_null() {
        true => Err(Failure::invalid(c"`bitmap` and `other` are the same")),
        false => Ok(()),
    }
}

/// Adds all of `other`. A page that is lossy in either is lossy. After
/// HEAPSCAN_BITMAP_FULL a part has been added: repeat the call on a larger copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_bitmap_union(
    bitmap: *mut heapscan_bitmap,
    other: *const heapscan_bitmap,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            expect_two(bitmap, other)?;
            Ok(arg!(object, bitmap).0.union(&arg!(input, other).0)?)
        })
    }
}

/// Keeps only what may be in `other` too, whose content stays as it is. An exact page that is lossy there
/// keeps its TIDs, to be rechecked. A lossy page stays lossy if `other` has any of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_bitmap_intersect(
    bitmap: *mut heapscan_bitmap,
    other: *mut heapscan_bitmap,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            expect_two(bitmap, other)?;
            Ok(arg!(object, bitmap).0.intersect(&mut arg!(object, other).0)?)
        })
    }
}

/// Gives the first page whose block is not below `*cursor`, and moves the cursor past it. Start with 0.
/// The bitmap may change between calls, at the price of sorting it again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_bitmap_next(
    bitmap: *mut heapscan_bitmap,
    cursor: *mut u64,
    page: *mut heapscan_bitmap_page,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (bitmap, cursor, page) = (&mut arg!(object, bitmap).0, arg!(object, cursor), arg!(output, page));
            Ok(page.write(bitmap.next_page(cursor)?.map_or(heapscan_bitmap_page::END, heapscan_bitmap_page::of)))
        })
    }
}
