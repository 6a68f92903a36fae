//! Vectors of text and other bytes: a view for each row, and no copy.

use crate::invariant::Invariant;
use crate::mask::{PerRow, bit};
use crate::memory::{SharedBytes, copy_front};

/// Where each row's contents lie.
///
/// A row in none of the masks is compressed or out of line. Its length is known all the same, which
/// is often enough to decide it. In a choice's vector, its `start` is then the number of the column's or
/// constant's node that it comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spans {
    pub(crate) start: PerRow<u32>,
    pub(crate) length: PerRow<u32>,
    pub(crate) in_page: u64,
    /// Decompressed or computed.
    pub(crate) in_buffer: u64,
    /// The rows that have the one value of a constant, or the column's missing value.
    pub(crate) shared: u64,
}

impl Spans {
    pub(crate) const EMPTY: Self =
        Self { start: PerRow::filled(0), length: PerRow::filled(0), in_page: 0, in_buffer: 0, shared: 0 };

    /// The rows whose contents can be read.
    #[inline(always)]
    pub(crate) fn available(&self) -> u64 {
        self.in_page | self.in_buffer | self.shared
    }

    /// The rows whose length passes `limit`, whether they have a value or not.
    pub(crate) fn longer_than(&self, limit: u32) -> u64 {
        // No length has more bits than all of them together, which settles most batches in a few instructions.
        if self.length.0.iter().fold(0, |all, length| all | length) <= limit {
            return 0;
        }
        self.length.0.iter().enumerate().fold(0, |long, (row, &length)| long | u64::from(length > limit) << row)
    }
}

/// Spans, with the three places that they point into.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bytes<'v> {
    pub(crate) spans: &'v Spans,
    pub(crate) page: Option<SharedBytes<'v>>,
    pub(crate) buffer: &'v [u8],
    pub(crate) shared: &'v [u8],
}

impl<'v> Bytes<'v> {
    #[inline(always)]
    pub(crate) fn length(&self, row: usize) -> usize {
        self.spans.length[row] as usize
    }

    /// A row's contents, if they are available.
    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Option<&'v [u8]> {
        let start = self.spans.start[row];
        let end = start.wrapping_add(self.spans.length[row]);
        if self.spans.in_page & bit(row) != 0 {
            // With hint bits being set on a page whose tuples overlap, a length can change after it was checked.
            self.page?.slice(start, end)
        } else if self.spans.in_buffer & bit(row) != 0 {
            Some(self.buffer.get(start as usize..end as usize).or_fallback(&[]))
        } else {
            (self.spans.shared & bit(row) != 0).then_some(self.shared)
        }
    }
}

/// Fills a vector with contents that it copies to the free end of a buffer.
#[derive(Debug)]
pub(crate) struct BytesWriter<'w> {
    pub(crate) spans: &'w mut Spans,
    pub(crate) free: &'w mut [u8],
    /// Where `free` starts in its buffer.
    pub(crate) at: &'w mut usize,
}

impl<'w> BytesWriter<'w> {
    /// Room for a row's contents; `None` if the buffer has too little.
    #[inline]
    pub(crate) fn room(&mut self, row: usize, length: usize) -> Option<&'w mut [u8]> {
        if length > self.free.len() {
            return None;
        }
        let (room, rest) = core::mem::take(&mut self.free).split_at_mut_checked(length)?;
        self.free = rest;
        self.spans.start[row] = *self.at as u32;
        self.spans.length[row] = length as u32;
        self.spans.in_buffer |= bit(row);
        *self.at += length;
        Some(room)
    }

    /// Gives a row the contents that have been written for another.
    #[inline]
    pub(crate) fn repeat(&mut self, row: usize, other: usize) {
        self.spans.start[row] = self.spans.start[other];
        self.spans.length[row] = self.spans.length[other];
        self.spans.in_buffer |= bit(row);
    }

    #[inline]
    pub(crate) fn push(&mut self, row: usize, contents: &[u8]) -> Option<()> {
        copy_front(self.room(row, contents.len())?, contents);
        Some(())
    }
}
