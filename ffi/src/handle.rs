//! Building an opaque object in the caller's memory: the object first, and its arena after it.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use heapscan_core::memory::Arena;

use crate::status::{Failure, Result};

/// What a size query answers for an object whose arena takes `arena_size`.
pub(crate) const fn size_of_handle<T>(arena_size: usize) -> usize {
    arena_size.saturating_add(size_of::<T>() + align_of::<T>())
}

/// Refuses less memory than `needed`, what the size query answers, even if it might just do.
pub(crate) unsafe fn build_in<T>(
    memory: *mut c_void,
    size: usize,
    needed: usize,
    build: impl FnOnce(&mut Arena<'static>) -> Result<T>,
) -> Result<*mut T> {
    const TOO_SMALL: Failure = Failure::too_small(c"the memory is smaller than its size query asks");
    let memory: &mut [MaybeUninit<u8>] = unsafe { arg!(memory, memory, size) };
    let padding = memory.as_ptr().addr().wrapping_neg() % align_of::<T>();
    let parts = memory.split_at_mut_checked(padding + size_of::<T>()).filter(|_| size >= needed);
    let (own, rest) = parts.ok_or(TOO_SMALL)?;
    let object = build(&mut Arena::new(rest))?;
    // SAFETY: past the padding, `own` is aligned for a `T` and has its size.
    unsafe {
        let place = own.as_mut_ptr().add(padding).cast::<T>();
        place.write(object);
        Ok(place)
    }
}
