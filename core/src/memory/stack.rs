use core::mem::MaybeUninit;
use core::ops::{Deref, DerefMut};

use crate::invariant::Invariant;

/// A slice that grows within memory which is not touched before it is used.
#[derive(Debug)]
pub(crate) struct Stack<'a, T> {
    room: &'a mut [MaybeUninit<T>],
    /// The values before this one are initialized.
    length: usize,
}

impl<'a, T: Copy> Stack<'a, T> {
    pub(super) fn new(room: &'a mut [MaybeUninit<T>]) -> Self {
        Self { room, length: 0 }
    }

    pub(crate) fn capacity(&self) -> usize {
        self.room.len()
    }

    /// Adds `count` copies of a value. The caller has checked that they fit.
    #[inline(always)]
    pub(crate) fn grow(&mut self, count: usize, value: T) {
        let room = self.room.get_mut(self.length..).or_fallback(&mut []);
        debug_assert!(count <= room.len());
        self.length += room.iter_mut().take(count).map(|place| place.write(value)).count();
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }
}

impl<T> Deref for Stack<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `length` only grows over values of `room` that `grow` has written.
        unsafe { core::slice::from_raw_parts(self.room.as_ptr().cast(), self.length) }
    }
}

impl<T> DerefMut for Stack<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { core::slice::from_raw_parts_mut(self.room.as_mut_ptr().cast(), self.length) }
    }
}
