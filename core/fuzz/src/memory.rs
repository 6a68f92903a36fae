//! Memory that lasts for one input.

use std::cell::RefCell;
use std::fmt::Debug;
use std::mem::MaybeUninit;

use bumpalo::Bump;
use heapscan::memory::Arena;
use heapscan::simd::Backend;
use heapscan::tuple::{Column, Layout};

use crate::support::guarded::{Edge, Guarded};

/// Exactly `size` bytes at any alignment, so that a size query that asks too little shows.
pub(crate) fn arena(memory: &Bump, size: usize) -> Arena<'_> {
    Arena::new(memory.alloc_slice_fill_copy(size, MaybeUninit::uninit()))
}

pub(crate) fn layout<'m>(memory: &'m Bump, columns: &[Column<'_>]) -> Layout<'m> {
    let columns = columns.iter().copied();
    Layout::new(columns.clone(), &mut arena(memory, Layout::memory_size(columns))).unwrap()
}

/// What every backend reads from `bytes`, with an inaccessible page before them and with one after.
/// AddressSanitizer does not see the vector backends' loads, which are inline assembly.
pub(crate) fn read_guarded<T: Debug + PartialEq>(bytes: &[u8], mut read: impl FnMut(Backend, &[u8]) -> T) -> T {
    thread_local!(static GUARDED: RefCell<Guarded> = RefCell::new(Guarded::new()));
    GUARDED.with_borrow_mut(|guarded| {
        let expected = read(Backend::PORTABLE, guarded.place(bytes, Edge::End));
        for backend in Backend::available().skip(1) {
            for edge in [Edge::Start, Edge::End] {
                assert_eq!(read(backend, guarded.place(bytes, edge)), expected, "{:?} differs", backend.name());
            }
        }
        expected
    })
}
