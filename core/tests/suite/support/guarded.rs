//! Memory between inaccessible pages, so that a stray access kills the test.

use std::{ptr, slice};

/// A multiple of every system's page size, and more than a 16-bit offset reaches.
const SPAN: usize = 128 * 1024;

#[derive(Clone, Copy)]
pub(crate) enum Edge {
    Start,
    End,
}

pub(crate) struct Guarded(*mut u8);

impl Guarded {
    pub(crate) fn new() -> Self {
        // SAFETY: a new anonymous mapping, of which only the middle third is opened.
        unsafe {
            let map = libc::mmap(ptr::null_mut(), 3 * SPAN, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANON, -1, 0);
            assert_ne!(map, libc::MAP_FAILED);
            assert_eq!(libc::mprotect(map.byte_add(SPAN), SPAN, libc::PROT_READ | libc::PROT_WRITE), 0);
            Self(map.cast())
        }
    }

    /// A copy of `bytes` that touches one of the guards.
    pub(crate) fn place(&mut self, bytes: &[u8], edge: Edge) -> &mut [u8] {
        // SAFETY: the middle third is accessible, and borrowed with `self`.
        let open = unsafe { slice::from_raw_parts_mut(self.0.add(SPAN), SPAN) };
        let copy = match edge {
            Edge::Start => &mut open[..bytes.len()],
            Edge::End => &mut open[SPAN - bytes.len()..],
        };
        copy.copy_from_slice(bytes);
        copy
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: `new` made this mapping, and nothing borrows it any more.
        unsafe { libc::munmap(self.0.cast(), 3 * SPAN) };
    }
}
