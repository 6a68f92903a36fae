//! The caller's memory: an [`Arena`] to build objects in, and pages that others may write to.
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::memory::Arena;
//! use heapscan::tuple::{Column, Layout};
//!
//! let columns = [Column::INT4, Column::TEXT];
//! let mut memory = [MaybeUninit::uninit(); 256];
//! assert!(Layout::memory_size(columns) <= memory.len());
//! let layout = Layout::new(columns, &mut Arena::new(&mut memory))?;
//! assert_eq!(layout.column_count(), 2);
//! # Ok::<(), heapscan::Error>(())
//! ```

mod arena;
mod shared;
mod stack;

pub use arena::Arena;
pub(crate) use arena::room_for;
pub(crate) use shared::{SharedBytes, ValueArea, check_page_size, prefetch, shared_words};
pub(crate) use stack::Stack;

/// [`copy_front`] for slices of one length, which is mostly small. Two moves that overlap cover any length from the
/// size of one move to twice that.
#[inline(always)]
pub(crate) fn copy_short(to: &mut [u8], from: &[u8]) {
    #[inline(always)]
    fn both_ends<const N: usize>(to: &mut [u8], from: &[u8]) -> Option<()> {
        let (first, last) = (*from.first_chunk::<N>()?, *from.last_chunk::<N>()?);
        *to.first_chunk_mut()? = first;
        *to.last_chunk_mut()? = last;
        Some(())
    }
    let copied = match from.len() {
        4..8 => both_ends::<4>(to, from),
        8..16 => both_ends::<8>(to, from),
        16..=32 => both_ends::<16>(to, from),
        _ => None,
    };
    if copied.is_none() {
        copy_front(to, from);
    }
}

/// Copies as many bytes as both slices have, without the panic that `copy_from_slice` may link.
///
/// Only as a function of its own does the compiler know that the two are apart, and make this a `memcpy`.
#[inline(never)]
pub(crate) fn copy_front(to: &mut [u8], from: &[u8]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}
