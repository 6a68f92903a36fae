use core::mem::{self, MaybeUninit};

use super::Stack;
use crate::error::{Error, Result};
use crate::invariant::Invariant;

/// A block of the caller's memory, handed out from the front.
///
/// Each object that needs one has a `memory_size` that says how much it takes at most. Nothing is
/// freed or dropped: the memory is the caller's again when the objects' borrow ends.
#[derive(Debug)]
pub struct Arena<'a> {
    rest: &'a mut [MaybeUninit<u8>],
}

/// The bytes that `count` values take from an arena, however it is aligned.
pub(crate) const fn room_for<T>(count: usize) -> usize {
    count.saturating_mul(size_of::<T>()).saturating_add(align_of::<T>() - 1)
}

impl<'a> Arena<'a> {
    /// An arena over `memory`, which may have any alignment.
    pub fn new(memory: &'a mut [MaybeUninit<u8>]) -> Self {
        Self { rest: memory }
    }

    pub(crate) fn remaining(&self) -> usize {
        self.rest.len()
    }

    fn take<T>(&mut self, count: usize) -> Result<&'a mut [MaybeUninit<T>]> {
        const TOO_SMALL: Error = Error::too_small(c"the memory is smaller than its size query asks");
        let padding = self.rest.as_ptr().addr().wrapping_neg() % align_of::<T>();
        let size = count.saturating_mul(size_of::<T>()).saturating_add(padding);
        if size > self.rest.len() {
            return Err(TOO_SMALL);
        }
        let (taken, rest) = mem::take(&mut self.rest).split_at_mut(size);
        self.rest = rest;
        // SAFETY: past `padding`, `taken` is aligned for `T` and holds exactly `count` of them. It
        // is borrowed for 'a and has left the arena.
        Ok(unsafe { core::slice::from_raw_parts_mut(taken.as_mut_ptr().add(padding).cast(), count) })
    }

    pub(crate) fn stack<T: Copy>(&mut self, capacity: usize) -> Result<Stack<'a, T>> {
        self.take(capacity).map(Stack::new)
    }

    pub(crate) fn slice<T: Copy>(&mut self, count: usize, fill: T) -> Result<&'a mut [T]> {
        let room = self.take(count)?;
        room.fill(MaybeUninit::new(fill));
        // SAFETY: every value has just been written.
        Ok(unsafe { core::slice::from_raw_parts_mut(room.as_mut_ptr().cast(), count) })
    }

    pub(crate) fn copy<T: Copy>(&mut self, values: &[T]) -> Result<&'a mut [T]> {
        let Some(&first) = values.first() else { return Ok(&mut []) };
        let copy = self.slice(values.len(), first)?;
        copy.iter_mut().zip(values).for_each(|(to, from)| *to = *from);
        Ok(copy)
    }

    /// Moves a value into the arena. It is never dropped.
    pub(crate) fn put<T>(&mut self, value: T) -> Result<&'a mut T> {
        Ok(self.take(1)?.first_mut().ok_or(Error::too_small(c"the memory is empty"))?.write(value))
    }

    pub(crate) fn one<T: Copy>(&mut self, value: T) -> Result<&'a mut T> {
        self.slice(1, value)?.first_mut().or_internal_error()
    }
}
