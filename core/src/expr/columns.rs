//! From a fetched column to a vector. Words need no work, and are read where they were fetched to.

use crate::error::Result;
use crate::input::ColumnValues;
use crate::invariant::broken;
use crate::mask::{bit, line_of, rows};
use crate::memory::copy_front;
use crate::simd::{Backend, Lanes, groups, with_lanes};
use crate::tuple::varlena::{EXTERNAL, LONG_SIZE_SHIFT};
use crate::tuple::{Form, Value};
use crate::vector::Spans;

/// A column of one batch.
pub(super) struct Source<'c> {
    pub(super) column: ColumnValues<'c>,
    pub(super) backend: Backend,
    pub(super) batch: usize,
}

impl Source<'_> {
    pub(super) fn read_bools(&self, wanted: u64) -> u64 {
        let words = self.column.words();
        rows(wanted).fold(0, |truth, row| truth | u64::from(words[row] != 0) << row)
    }

    /// Notes where the contents of `wanted` lie and how long they are, and forgets all other rows.
    pub(super) fn read_spans(&self, wanted: u64, spans: &mut Spans) -> Result<()> {
        spans.in_page = wanted & with_lanes!(self.backend, |isa| self.read_usual_spans(isa, wanted, spans));
        let others = wanted & !spans.in_page & self.column.stored_varlenas();
        if others != 0 {
            spans.in_page |= with_lanes!(self.backend, |isa| self.read_long_spans(isa, others, spans));
        }
        spans.in_buffer = 0;
        spans.shared = 0;
        for row in rows(wanted & !spans.in_page) {
            let value = self.column.value(row);
            let length = length_of(value).map_err(|error| error.at_line(line_of(self.batch, row)))?;
            spans.length[row] = length as u32;
            let is_stored = self.column.stored_varlenas() & bit(row) != 0;
            match value {
                _ if value.bytes().is_none() => {}
                Value::Varlena(varlena) if is_stored => {
                    spans.start[row] = self.column.positions()[row] + (varlena.stored().len() - length) as u32;
                    spans.in_page |= bit(row);
                }
                _ => spans.shared |= bit(row),
            }
        }
        Ok(())
    }

    /// Values of a fixed length, and varlenas with a one-byte header. Returns those rows.
    #[inline(always)]
    fn read_usual_spans<L: Lanes>(&self, isa: L, wanted: u64, spans: &mut Spans) -> u64 {
        let positions = self.column.positions();
        if let Some((length, stored)) = self.column.stored_fixed() {
            copy_front(bytemuck::cast_slice_mut(&mut spans.start.0), bytemuck::cast_slice(&positions.0));
            spans.length.0.fill(length);
            return stored;
        }
        let stored = wanted & self.column.stored_varlenas();
        let mut usual = 0;
        for first in groups(isa, stored) {
            let position = isa.load(positions, first) & isa.lanes_of(stored, first);
            // Such a header has its low bit set and is not a TOAST pointer's. Its other bits count itself too.
            let header = position.gather_bytes(self.column.page);
            usual |= (header.flag(1) & !header.equals(EXTERNAL.into())).negative_rows(first);
            (position + 1).store(&mut spans.start, first);
            ((header >> 1) - 1).store(&mut spans.length, first);
        }
        usual & stored
    }

    /// Varlenas with a four-byte header that are not compressed. Returns those rows.
    #[inline(always)]
    fn read_long_spans<L: Lanes>(&self, isa: L, stored: u64, spans: &mut Spans) -> u64 {
        let mut plain = 0;
        for first in groups(isa, stored) {
            let position = isa.load(self.column.positions(), first);
            let header = position.gather(self.column.page);
            let length = (header >> LONG_SIZE_SHIFT) - 4;
            // Such a header is aligned, has its two low bits clear, and counts itself too.
            let is_plain =
                ((header | position) & 3).equals(0) & length.exceeds(!isa.splat(0)) & isa.lanes_of(stored, first);
            is_plain.select(position + 4, isa.load(&spans.start, first)).store(&mut spans.start, first);
            is_plain.select(length, isa.load(&spans.length, first)).store(&mut spans.length, first);
            plain |= is_plain.negative_rows(first);
        }
        plain
    }
}

/// The length of a value's contents, whether or not they are available.
pub(super) fn length_of(value: Value<'_>) -> Result<usize> {
    match value {
        Value::Bytes(bytes) => Ok(bytes.len()),
        Value::Varlena(varlena) => Ok(match varlena.form()? {
            Form::Plain(contents) => contents.len(),
            Form::Compressed { size, .. } => size,
            Form::External(pointer) => pointer.size,
        }),
        Value::Null | Value::Word(_) | Value::Float4(_) | Value::Float8(_) => Err(broken()),
    }
}
