//! The scan's room for decompressed and computed bytes. It fills from the front, and each batch starts afresh.
//!
//! So a value is decompressed once a batch, however many expressions read it. Only if the batch's values
//! do not fit together are earlier ones dropped, to be decompressed again should they be needed.

use crate::invariant::Invariant;
use crate::mask::{bit, rows};
use crate::vector::{BytesWriter, Spans};

/// How far the buffer is filled.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fill {
    used: usize,
    /// What lies before this is never dropped: it was computed, or a host has pointers to it.
    kept: usize,
}

impl Fill {
    pub(super) const EMPTY: Self = Self { used: 0, kept: 0 };
}

#[derive(Debug)]
pub(super) struct Buffer<'a> {
    pub(super) bytes: &'a mut [u8],
    pub(super) fill: &'a mut Fill,
}

impl Buffer<'_> {
    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Buffer<'_> {
        Buffer { bytes: self.bytes, fill: self.fill }
    }

    pub(super) fn free_size(&self) -> usize {
        self.bytes.len() - self.fill.used
    }

    /// How much would be free after [`Self::make_room`].
    pub(super) fn most_free_size(&self) -> usize {
        self.bytes.len() - self.fill.kept
    }

    /// Room that the next writer overwrites.
    pub(super) fn free(&mut self) -> &mut [u8] {
        self.bytes.get_mut(self.fill.used..).or_fallback(&mut [])
    }

    /// What is filled, and a writer of the rest.
    pub(super) fn split<'s>(&'s mut self, spans: &'s mut Spans) -> (&'s [u8], BytesWriter<'s>) {
        let (filled, free) = self.bytes.split_at_mut_checked(self.fill.used).or_fallback(Default::default());
        (filled, BytesWriter { spans, free, at: &mut self.fill.used })
    }

    pub(super) fn keep_all(&mut self) {
        self.fill.kept = self.fill.used;
    }

    /// Drops all that can be decompressed again.
    #[cold]
    pub(super) fn make_room(&mut self, all_spans: &mut [Spans]) {
        let kept = self.fill.kept;
        for spans in all_spans {
            for row in rows(spans.in_buffer) {
                let end = spans.start[row] as usize + spans.length[row] as usize;
                if end > kept {
                    spans.in_buffer &= !bit(row);
                }
            }
        }
        self.fill.used = kept;
    }

    #[inline(always)]
    pub(super) fn clear(&mut self, all_spans: &mut [Spans]) {
        if self.fill.used != 0 {
            self.fill.kept = 0;
            self.make_room(all_spans);
        }
    }
}
