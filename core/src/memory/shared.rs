//! Every read of a page goes through this file, but for the vector loads of the backends.
//!
//! Other processes may write parts of a page while we read, so no `&[u8]` over all of it may exist.
//! Loads are relaxed atomics instead. Their position is masked into the page and down to its natural
//! alignment, so a position computed from damaged bytes reads a wrong value, never foreign memory.
//!
//! Under Miri they are plain reads: its default model forbids an atomic reference into a `&[u8]`.

use core::marker::PhantomData;
use core::ptr::NonNull;
use core::sync::atomic::{self, Ordering::Relaxed};

use crate::error::{Error, ErrorKind, Result};

/// The bytes of one page or [`ValueArea`]: 8-byte aligned, and a power of two of at least 1 kB in size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SharedBytes<'a> {
    start: NonNull<u8>,
    size: u32,
    borrow: PhantomData<&'a [u8]>,
}

// SAFETY: the view only reads, and whatever may change under it is read atomically.
unsafe impl Send for SharedBytes<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for SharedBytes<'_> {}

#[inline(always)]
pub(crate) fn check_page_size(size: usize) -> Result<()> {
    if size & size.wrapping_sub(1) != 0 || !(1024..=32768).contains(&size) {
        return Err(Error::invalid(c"a page has 1, 2, 4, 8, 16 or 32 kB"));
    }
    Ok(())
}

/// Reads an integer that others may be writing to. The `NonNull` must be aligned for it, and readable.
///
/// The reference is used for one relaxed load, which writes nothing, and so is allowed on read-only memory.
macro_rules! load {
    ($pointer:expr, $int:ty, $atomic:ty) => {
        if cfg!(miri) { $pointer.cast::<$int>().read() } else { $pointer.cast::<$atomic>().as_ref().load(Relaxed) }
    };
}

macro_rules! masked_load {
    ($name:ident, $int:ty, $atomic:ty) => {
        #[inline(always)]
        pub(crate) fn $name(self, at: u32) -> $int {
            let at = at & (self.size - size_of::<$int>() as u32);
            // SAFETY: the size is a power of two and the start is 8-byte aligned, so the mask leaves
            // an aligned position inside the page.
            unsafe { load!(self.start.add(at as usize), $int, $atomic) }
        }
    };
}

impl<'a> SharedBytes<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Result<Self> {
        // SAFETY: a shared slice is readable, and does not change at all while it is borrowed.
        unsafe { Self::from_raw(NonNull::from(bytes).cast(), bytes.len()) }
    }

    /// # Safety
    ///
    /// `size` bytes stay readable for 'a, and those that [`Self::slice`] is asked for do not change.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(start: NonNull<u8>, size: usize) -> Result<Self> {
        check_page_size(size)?;
        if !start.addr().get().is_multiple_of(8) {
            return Err(Error::new(ErrorKind::Misaligned, c"the page is not 8-byte aligned"));
        }
        Ok(Self { start, size: size as u32, borrow: PhantomData })
    }

    #[inline(always)]
    pub(crate) fn size(self) -> u32 {
        self.size
    }

    #[inline(always)]
    pub(crate) fn start(self) -> *const u8 {
        self.start.as_ptr()
    }

    masked_load!(u8_at, u8, atomic::AtomicU8);
    masked_load!(u16_at, u16, atomic::AtomicU16);
    masked_load!(u32_at, u32, atomic::AtomicU32);

    cfg_if::cfg_if! {
        if #[cfg(target_pointer_width = "64")] {
            masked_load!(u64_at, u64, atomic::AtomicU64);
        } else {
            #[inline(always)]
            pub(crate) fn u64_at(self, at: u32) -> u64 {
                u64::from(self.u32_at(at & !7)) | u64::from(self.u32_at(at | 4)) << 32
            }
        }
    }

    /// A field of the page header, whose position needs no mask.
    #[inline(always)]
    pub(crate) fn header_field<const AT: u32>(self) -> u32 {
        const { assert!(AT < 24 && AT.is_multiple_of(2)) };
        // SAFETY: a page has at least 1 kB, and the position is aligned.
        unsafe { load!(self.start.add(AT as usize), u16, atomic::AtomicU16).into() }
    }

    /// Two neighbouring fields of the page header, as they stood at one moment.
    #[inline(always)]
    pub(crate) fn header_pair<const AT: u32>(self) -> (u32, u32) {
        const { assert!(AT < 24 && AT.is_multiple_of(4)) };
        // SAFETY: a page has at least 1 kB, and the position is aligned.
        let word = unsafe { load!(self.start.add(AT as usize), u32, atomic::AtomicU32) };
        (word & 0xffff, word >> 16)
    }

    /// The 8 bytes from any position on. Those past the end of the page are arbitrary.
    #[inline(always)]
    pub(crate) fn unaligned_u64_at(self, at: u32) -> u64 {
        let shift = at % 8 * 8;
        self.u64_at(at) >> shift | self.u64_at(at.wrapping_add(8)) << 1 << (63 - shift)
    }

    /// [`Self::unaligned_u64_at`] for a position, and for the one `GAP` bytes after it.
    #[inline(always)]
    pub(crate) fn unaligned_words_at<const GAP: u32>(self, at: u32) -> (u64, u64) {
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        if at <= self.size - GAP - 8 {
            let (near, far);
            // SAFETY: both words are inside the page. They may cover bytes that others write, as assembly may.
            unsafe {
                core::arch::asm!(
                    "mov {near}, [{start} + {at}]",
                    "mov {far}, [{start} + {at} + {gap}]",
                    near = out(reg) near,
                    far = lateout(reg) far,
                    start = in(reg) self.start(),
                    at = in(reg) at as usize,
                    gap = const GAP,
                    options(pure, readonly, nostack, preserves_flags),
                );
            }
            return (near, far);
        }
        (self.unaligned_u64_at(at), self.unaligned_u64_at(at.wrapping_add(GAP)))
    }

    /// Callers ask only for a tuple's null bitmap and data, which `from_raw`'s caller promised stand still.
    #[inline(always)]
    pub(crate) fn slice(self, from: u32, to: u32) -> Option<&'a [u8]> {
        (from <= to && to <= self.size).then(|| {
            // SAFETY: the range is inside the page, and `from_raw`'s caller promised it stands still.
            unsafe { core::slice::from_raw_parts(self.start().add(from as usize), (to - from) as usize) }
        })
    }

    #[inline(always)]
    pub(crate) fn prefetch(self, at: u32) {
        prefetch(self.start().wrapping_add(at as usize));
    }
}

/// Where a batch's by-reference values lie: a page, or memory of the caller's that they are copied to.
#[derive(Debug)]
pub(crate) struct ValueArea<'a> {
    bytes: SharedBytes<'a>,
    /// If so, `bytes` was made from a `&'a mut`, and no copy of it outlives a borrow of this.
    is_writable: bool,
}

impl<'a> ValueArea<'a> {
    /// Positions must stay positive as `i32`s.
    const MOST_BYTES: usize = 1 << 30;

    #[inline(always)]
    pub(crate) fn of_page(bytes: SharedBytes<'a>) -> Self {
        Self { bytes, is_writable: false }
    }

    /// It uses as many bytes as make a power of two.
    pub(crate) fn of_words(words: &'a mut [u64]) -> Result<Self> {
        let size = size_of_val(words).min(Self::MOST_BYTES);
        let start = NonNull::from(words).cast::<u8>();
        if size < 1024 || !start.addr().get().is_multiple_of(8) {
            return Err(Error::too_small(c"an area for values has at least 1 kB, and is 8-byte aligned"));
        }
        Ok(Self { bytes: SharedBytes { start, size: 1 << size.ilog2(), borrow: PhantomData }, is_writable: true })
    }

    #[inline(always)]
    pub(crate) fn bytes(&self) -> SharedBytes<'_> {
        self.bytes
    }

    /// Nothing, for a page.
    #[inline(always)]
    pub(crate) fn writable(&mut self) -> &mut [u8] {
        let size = if self.is_writable { self.bytes.size as usize } else { 0 };
        // SAFETY: any bytes are the caller's `&mut`, and each view of them has ended with its borrow of `self`.
        unsafe { core::slice::from_raw_parts_mut(self.bytes.start.as_ptr(), size) }
    }
}

/// Starts loading a cache line. A hint: it reads nothing and cannot fault.
///
/// On x86-64 the line goes to the second-level cache, which can wait for more lines at once than the first.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    cfg_if::cfg_if! {
        if #[cfg(all(target_arch = "x86_64", target_feature = "sse", not(miri)))] {
            use core::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            // SAFETY: SSE is compiled in, and the instruction accepts any address.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
        } else if #[cfg(all(target_arch = "aarch64", not(miri)))] {
            // SAFETY: the instruction accepts any address and changes no state.
            unsafe { core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags)) }
        } else {
            let _ = address;
        }
    }
}

/// Copies words that others may be writing to.
///
/// # Safety
///
/// `N` words at `start` are aligned and readable.
#[inline(always)]
pub(crate) unsafe fn shared_words<const N: usize>(start: NonNull<u8>) -> [u32; N] {
    core::array::from_fn(|index| {
        // SAFETY: the caller's promise.
        unsafe { load!(start.cast::<u32>().add(index), u32, atomic::AtomicU32) }
    })
}
