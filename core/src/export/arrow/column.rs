//! The buffers of one field.

use bytemuck::{Pod, Zeroable};

use super::data_type::ArrowType;
use crate::error::{Error, Result};
use crate::export::encoding::Encoding;
use crate::export::exporter::Field;
use crate::export::sql_type::{Scalar, bytes_of};
use crate::export::text::Text;
use crate::invariant::Invariant;
use crate::memory::copy_front;
use crate::tuple::Value;

const NOT_IN_ARROW: Error =
    Error::limit(c"the field's Arrow type cannot hold this value: it is NaN, infinite, 24:00 or too large");

/// Arrow recommends that each buffer starts at a multiple of 64 bytes, and is padded to one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Block([u8; 64]);

/// Where a column's three buffers start in the batch's memory, and where the last ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Column {
    pub(super) ty: ArrowType,
    validity: usize,
    values: usize,
    bytes: usize,
    end: usize,
}

/// One column of an [`ArrowBatch`](super::ArrowBatch).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ArrowColumn<'b> {
    /// How to read the rest.
    pub ty: ArrowType,
    /// How many rows are NULL.
    pub null_count: usize,
    /// A bit for each row, which is set unless it is NULL.
    pub validity: &'b [u8],
    /// The values, or for text and binary the 32-bit offsets of each row's start and of the end.
    pub values: &'b [u8],
    /// What those offsets point into.
    pub bytes: &'b [u8],
}

impl Column {
    pub(super) fn at(start: usize, ty: ArrowType, rows: usize, bytes: usize) -> Self {
        let values = padded(start.saturating_add(rows.div_ceil(8)));
        let bytes_start = padded(values.saturating_add(ty.values_size(rows)));
        let end = bytes_start.saturating_add(if ty.has_offsets() { bytes } else { 0 });
        Self { ty, validity: start, values, bytes: bytes_start, end }
    }

    pub(super) fn next_start(&self) -> usize {
        padded(self.end)
    }

    /// Writes a row's value. If it fails, or a later column does, the next attempt overwrites what this did.
    #[inline(always)]
    pub(super) fn write(
        &self,
        buffers: &mut [u8],
        row: usize,
        field: &Field<'_>,
        encoding: Encoding,
        value: Value<'_>,
    ) -> Result<()> {
        let (front, bytes) =
            buffers.get_mut(..self.end).or_internal_error()?.split_at_mut_checked(self.bytes).or_internal_error()?;
        let (front, values) = front.split_at_mut_checked(self.values).or_internal_error()?;
        let mut is_valid = !matches!(value, Value::Null);
        if self.ty.has_offsets() {
            let offsets = values.as_chunks_mut::<4>().0;
            let [start, end] = offsets.get_mut(row..).and_then(|rest| rest.first_chunk_mut()).or_internal_error()?;
            let start = u32::from_le_bytes(*start) as usize;
            let room = bytes.get_mut(start..).or_internal_error()?;
            let length = if is_valid { self.write_bytes(field, encoding, value, room)? } else { 0 };
            *end = ((start + length) as u32).to_le_bytes();
        } else {
            let converted = if is_valid { self.ty.convert(value)? } else { None };
            if is_valid && converted.is_none() && !field.null_if_unfit {
                return Err(NOT_IN_ARROW);
            }
            is_valid = converted.is_some();
            self.write_fixed(values, row, converted.unwrap_or(0))?;
        }
        set_bit(front.get_mut(self.validity..).or_internal_error()?, row, is_valid)
    }

    #[inline(always)]
    fn write_fixed(&self, values: &mut [u8], row: usize, value: i128) -> Result<()> {
        if self.ty == ArrowType::Bool {
            return set_bit(values, row, value != 0);
        }
        let place = values.get_mut(self.ty.values_size(row)..self.ty.values_size(row + 1)).or_internal_error()?;
        copy_front(place, &value.to_le_bytes());
        Ok(())
    }

    fn write_bytes(&self, field: &Field<'_>, encoding: Encoding, value: Value<'_>, room: &mut [u8]) -> Result<usize> {
        let mut text = Text::new(room);
        match value {
            _ if self.ty == ArrowType::Utf8 => field.ty.put(value, &mut text)?,
            Value::Word(word) if field.ty.scalar == Scalar::Hex => {
                text.bytes(field.ty.stored_word(&word.to_le_bytes())?)
            }
            _ => text.bytes(bytes_of(value)?),
        }
        let needs_encoding = self.ty == ArrowType::Utf8 && !text.since(0).is_ascii();
        let length = text.finish()?;
        if needs_encoding { encoding.make_utf8(room, length) } else { Ok(length) }
    }

    pub(super) fn read<'b>(&self, buffers: &'b [u8], rows: usize) -> Option<ArrowColumn<'b>> {
        let validity = buffers.get(self.validity..)?.get(..rows.div_ceil(8))?;
        let values = buffers.get(self.values..)?.get(..self.ty.values_size(rows))?;
        let used = if self.ty.has_offsets() { u32::from_le_bytes(*values.last_chunk()?) as usize } else { 0 };
        // A row that did not fit may have left its bit behind, just after the last row's.
        let surplus = validity.get(rows / 8).map_or(0, |byte| (byte >> (rows % 8)).count_ones() as usize);
        let valid = validity.iter().map(|byte| byte.count_ones() as usize).sum::<usize>() - surplus;
        let bytes = buffers.get(self.bytes..)?.get(..used)?;
        Some(ArrowColumn { ty: self.ty, null_count: rows - valid, validity, values, bytes })
    }
}

#[inline(always)]
fn set_bit(bits: &mut [u8], index: usize, is_set: bool) -> Result<()> {
    let byte = bits.get_mut(index / 8).or_internal_error()?;
    *byte = *byte & !(1 << (index % 8)) | u8::from(is_set) << (index % 8);
    Ok(())
}

fn padded(size: usize) -> usize {
    size.checked_next_multiple_of(size_of::<Block>()).unwrap_or(usize::MAX)
}
