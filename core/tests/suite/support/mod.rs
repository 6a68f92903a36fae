//! What the tests share.

pub(crate) mod btree;
pub(crate) mod grouping;
pub(crate) mod guarded;
pub(crate) mod host;
pub(crate) mod json;
pub(crate) mod page;
pub(crate) mod random;
pub(crate) mod table;
pub(crate) mod values;

use std::fmt::Debug;

use heapscan::memory::Arena;
use heapscan::simd::Backend;
use heapscan::tuple::{Column, Layout};
use heapscan::{ErrorKind, Result};

/// Leaked memory, which spares the tests all lifetimes.
pub(crate) fn arena(size: usize) -> Arena<'static> {
    Arena::new(Box::leak(Box::new_uninit_slice(size)))
}

pub(crate) fn layout(columns: &[Column<'_>]) -> Layout<'static> {
    Layout::new(columns.iter().copied(), &mut arena(Layout::memory_size(columns.iter().copied()))).unwrap()
}

/// The result that every backend gives.
#[track_caller]
pub(crate) fn on_all_backends<T: Debug + PartialEq>(mut run: impl FnMut(Backend) -> T) -> T {
    let portable = run(Backend::PORTABLE);
    for backend in Backend::available().skip(1) {
        assert_eq!(run(backend), portable, "{:?} differs from portable", backend.name());
    }
    portable
}

/// The kind of error, if there was one.
pub(crate) fn failure<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

/// The kind of error and the line that it blames.
pub(crate) fn blame<T>(result: Result<T>) -> Option<(ErrorKind, u16)> {
    result.err().map(|error| (error.kind(), error.line().unwrap_or(0)))
}
