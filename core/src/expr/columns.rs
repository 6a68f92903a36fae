//! From a fetched column to a vector. Words need no work, and are read where the deformer left them.

use super::buffer::Buffer;
use crate::deform::ColumnValues;
use crate::error::{ErrorKind, Result};
use crate::invariant::{Certain, broken};
use crate::mask::{bit, line_of, rows};
use crate::memory::copy_front;
use crate::simd::{Backend, Lanes, groups, with_lanes};
use crate::tuple::varlena::{EXTERNAL, short_size};
use crate::tuple::{Form, Numeric, Value};
use crate::vector::{Numerics, Spans};
use crate::work::Work;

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

    /// Returns the rows that are left undecided.
    pub(super) fn read_numerics(
        &self,
        wanted: u64,
        numerics: &mut Numerics,
        buffer: &mut Buffer<'_>,
        all_spans: &mut [Spans],
        work: &mut Work,
    ) -> Result<u64> {
        let stored = wanted & self.column.stored_varlenas();
        if let Some(Ok(Some(first))) =
            rows(stored).next().and_then(|row| self.column.value(row).bytes()).map(Numeric::decode)
        {
            numerics.use_scale_of(first);
        }
        let unusual = with_lanes!(self.backend, |_isa| self.read_usual_numerics(stored, numerics));
        let mut undecided = 0;
        for row in rows(unusual | (wanted & !stored)) {
            let read = read_numeric(self.column.value(row), buffer, all_spans, work);
            match read.map_err(|error| error.at_line(line_of(self.batch, row)))? {
                Some(numeric) => numerics.set(row, numeric),
                None => undecided |= bit(row),
            }
        }
        Ok(undecided)
    }

    /// Reads the values with one-byte headers and few digits, and returns the other rows.
    #[inline(always)]
    fn read_usual_numerics(&self, stored: u64, numerics: &mut Numerics) -> u64 {
        /// The varlena's header and the numeric's.
        const HEADERS_SIZE: u32 = 3;
        /// More digits than a usual numeric has.
        const TOO_MANY: u32 = 5;
        let (page, positions) = (self.column.page, self.column.positions());
        let mut unusual = 0;
        for row in rows(stored) {
            let start = positions[row];
            let head = page.unaligned_u64_at(start);
            let size = short_size(head as u8);
            let digits = page.unaligned_u64_at((start + size).wrapping_sub(8));
            // Digits take two bytes each, so the size is odd, and the first byte ends in binary 11.
            let count = if head & 3 == 3 { size.wrapping_sub(HEADERS_SIZE) / 2 } else { TOO_MANY };
            match Numeric::decode_usual((head >> 8) as u16, digits, count.min(TOO_MANY)) {
                Some(numeric) => numerics.set(row, numeric),
                None => unusual |= bit(row),
            }
        }
        unusual
    }
}

/// The length of a value's contents, whether or not they are at hand.
pub(super) fn length_of(value: Value<'_>) -> Result<usize> {
    match value {
        Value::Bytes(bytes) => Ok(bytes.len()),
        Value::Varlena(varlena) => Ok(match varlena.form()? {
            Form::Plain(contents) => contents.len(),
            Form::Compressed { size, .. } => size,
            Form::External(pointer) => pointer.size,
        }),
        Value::Null | Value::Word(_) => Err(broken()),
    }
}

/// `None` if the value is too long, or cannot be had without the host.
pub(super) fn read_numeric(
    value: Value<'_>,
    buffer: &mut Buffer<'_>,
    all_spans: &mut [Spans],
    work: &mut Work,
) -> Result<Option<Numeric>> {
    let length = length_of(value)?;
    if work.spend(length).is_none() {
        return Ok(None);
    }
    let Value::Varlena(varlena) = value else { return Numeric::decode(value.bytes().certain()?) };
    if varlena.contents().is_none() && length > buffer.free_size() {
        buffer.make_room(all_spans);
    }
    match varlena.decompress(buffer.free()) {
        Ok(contents) => Numeric::decode(contents),
        Err(error) if error.kind() == ErrorKind::Damaged => Err(error),
        Err(_) => Ok(None),
    }
}
