//! Text in the caller's buffer.

use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::memory::copy_front;

const FULL: Error = Error::too_small(c"the text does not fit the buffer");
/// How far [`Text::put_front`] may write past the text's end.
const MOST_SURPLUS: usize = 8;

/// Writing cannot fail. What does not fit is only counted, and [`Text::finish`] then reports it.
#[derive(Debug)]
pub(in crate::export) struct Text<'b> {
    buffer: &'b mut [u8],
    length: usize,
}

impl<'b> Text<'b> {
    #[inline(always)]
    pub(in crate::export) fn new(buffer: &'b mut [u8]) -> Self {
        Self { buffer, length: 0 }
    }

    #[inline(always)]
    pub(in crate::export) fn len(&self) -> usize {
        self.length
    }

    /// The length, if all has fitted.
    #[inline(always)]
    pub(in crate::export) fn finish(&self) -> Result<usize> {
        if self.length > self.buffer.len() { Err(FULL) } else { Ok(self.length) }
    }

    /// The next `count` bytes, for the caller to fill.
    #[inline(always)]
    fn room(&mut self, count: usize) -> Option<&mut [u8]> {
        let start = self.length;
        self.length = start.saturating_add(count);
        self.buffer.get_mut(start..)?.get_mut(..count)
    }

    #[inline(always)]
    pub(in crate::export) fn byte(&mut self, byte: u8) {
        self.put(&[byte]);
    }

    /// For a few bytes whose number is known when compiling, which need no call of `memcpy`.
    #[inline(always)]
    pub(in crate::export) fn put<const N: usize>(&mut self, bytes: &[u8; N]) {
        if let Some(room) = self.room(N).and_then(|room| room.first_chunk_mut()) {
            *room = *bytes;
        }
    }

    /// The first `length` of a few bytes. Where there is room it copies them all, which is quicker.
    #[inline(always)]
    pub(super) fn put_front<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        const { assert!(N <= MOST_SURPLUS) };
        match self.buffer.get_mut(self.length..).and_then(|free| free.first_chunk_mut()) {
            Some(room) => {
                *room = *bytes;
                self.length += length;
            }
            None => self.bytes(bytes.get(..length).or_fallback(&[])),
        }
    }

    #[inline]
    pub(in crate::export) fn bytes(&mut self, bytes: &[u8]) {
        if let Some(room) = self.room(bytes.len()) {
            copy_front(room, bytes);
        }
    }

    #[inline]
    pub(in crate::export) fn integer(&mut self, integer: i64) {
        self.bytes(itoa::Buffer::new().format(integer).as_bytes());
    }

    pub(super) fn hex(&mut self, bytes: &[u8]) {
        if let Some(room) = self.room(bytes.len().saturating_mul(2)) {
            base16ct::lower::encode(bytes, room).ok().or_fallback(&[]);
        }
    }

    /// What has been written from `start` on; nothing if it has not fitted.
    #[inline(always)]
    pub(in crate::export) fn since(&self, start: usize) -> &[u8] {
        self.buffer.get(start..self.length).unwrap_or(&[])
    }

    /// From `start` on, replaces each byte for which `escape` gives another by `mark` and that other.
    #[inline(always)]
    pub(in crate::export) fn escape_from(&mut self, start: usize, mark: u8, escape: impl Fn(u8) -> Option<u8>) {
        let escapes = self.since(start).iter().filter(|&&byte| escape(byte).is_some()).count();
        if escapes > 0 {
            self.spread(start, escapes, mark, escape);
        }
    }

    /// Puts double quotes around all from `start` on, and `mark` before each quote and each such mark in it.
    pub(in crate::export) fn quote_from(&mut self, start: usize, mark: u8) {
        self.escape_from(start, mark, |byte| (byte == b'"' || byte == mark).then_some(byte));
        self.put(b"\"\"");
        // The second quote comes out at the front when each byte moves one place on.
        let mut carried = b'"';
        for byte in self.buffer.get_mut(start..self.length).unwrap_or(&mut []) {
            carried = core::mem::replace(byte, carried);
        }
    }

    /// Works from the end, so that no byte is overwritten before it has moved.
    #[cold]
    fn spread(&mut self, start: usize, escapes: usize, mark: u8, escape: impl Fn(u8) -> Option<u8>) {
        let old_length = self.since(start).len();
        self.length = self.length.saturating_add(escapes);
        let Some(text) = self.buffer.get_mut(start..self.length) else { return };
        let cells = core::cell::Cell::from_mut(text).as_slice_of_cells();
        let mut places = cells.iter().rev();
        let mut put = |byte| places.next().map(|place| place.set(byte)).or_fallback(());
        for cell in cells.get(..old_length).or_fallback(&[]).iter().rev() {
            match escape(cell.get()) {
                Some(escaped) => [escaped, mark].into_iter().for_each(&mut put),
                None => put(cell.get()),
            }
        }
    }

    /// Slot `depth` of a stack that grows from the buffer's end towards the text. Once the text has reached
    /// the slot, the buffer counts as full.
    pub(super) fn stack_slot<const N: usize>(&mut self, depth: usize) -> Result<&mut [u8; N]> {
        let free = self.buffer.get_mut(self.length.saturating_add(MOST_SURPLUS)..).ok_or(FULL)?;
        free.as_rchunks_mut().1.iter_mut().nth_back(depth).ok_or(FULL)
    }
}
