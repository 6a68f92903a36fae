//! The loop of functions that give bytes. A result that is a part of an argument is not copied.

use crate::mask::{bit, rows};
use crate::memory::copy_front;
use crate::vector::{Bytes, BytesWriter, Outcome};

/// Whether a function has written a result for a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Written {
    Value,
    Null,
}

/// Rows for which `write` gives `None` are undecided.
#[inline(always)]
pub(super) fn each_bytes<'w>(
    wanted: u64,
    output: &mut BytesWriter<'w>,
    mut write: impl FnMut(usize, &mut BytesWriter<'w>) -> Option<Written>,
) -> Outcome {
    // These still tell of the batch before.
    output.spans.in_page &= !wanted;
    output.spans.in_buffer &= !wanted;
    let mut outcome = Outcome::NONE;
    for row in rows(wanted) {
        match write(row, output) {
            Some(Written::Value) => {}
            Some(Written::Null) => outcome.nulls |= bit(row),
            None => outcome.undecided |= bit(row),
        }
    }
    outcome
}

/// Makes `part` a row's result. It lies within `whole`, which is that row of `source`.
#[inline(always)]
pub(super) fn write_part(
    output: &mut BytesWriter<'_>,
    row: usize,
    source: &Bytes<'_>,
    whole: &[u8],
    part: &[u8],
) -> Option<Written> {
    if source.spans.in_page & bit(row) != 0 {
        output.spans.in_page |= bit(row);
    } else if source.spans.in_buffer & bit(row) != 0 {
        output.spans.in_buffer |= bit(row);
    } else {
        return write_copy(output, row, part);
    }
    output.spans.start[row] = source.spans.start[row] + (part.as_ptr().addr() - whole.as_ptr().addr()) as u32;
    output.spans.length[row] = part.len() as u32;
    Some(Written::Value)
}

#[inline(always)]
pub(super) fn write_copy(output: &mut BytesWriter<'_>, row: usize, contents: &[u8]) -> Option<Written> {
    output.push(row, contents).map(|()| Written::Value)
}

/// A result whose length is known only when it is whole.
pub(super) struct Pieces<'p> {
    free: &'p mut [u8],
    length: usize,
}

impl Pieces<'_> {
    /// Its next so many bytes; `None` if the buffer has too few.
    #[inline(always)]
    pub(super) fn room(&mut self, length: usize) -> Option<&mut [u8]> {
        let room = self.free.get_mut(self.length..)?.get_mut(..length)?;
        self.length += length;
        Some(room)
    }

    #[inline(always)]
    pub(super) fn push(&mut self, piece: &[u8]) -> Option<()> {
        self.room(piece.len()).map(|room| copy_front(room, piece))
    }
}

/// Lets `write` put a row's result together at the free end of the buffer, and then claims what it has used.
#[inline(always)]
pub(super) fn write_pieces(
    output: &mut BytesWriter<'_>,
    row: usize,
    write: impl FnOnce(&mut Pieces<'_>) -> Option<()>,
) -> Option<Written> {
    let mut pieces = Pieces { free: output.free, length: 0 };
    write(&mut pieces)?;
    let length = pieces.length;
    output.room(row, length).map(|_| Written::Value)
}
