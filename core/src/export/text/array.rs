//! Arrays.
//!
//! After the varlena's header come three 32-bit words: the number of dimensions, the offset of the elements if
//! there is a null bitmap or else 0, and the elements' type. Then each dimension's length, each one's lower
//! bound, and the bitmap. The elements start at a multiple of 8, and each is aligned as in a tuple.

use super::Text;
use crate::error::{Error, Result};
use crate::export::sql_type::{Element, SqlType};
use crate::memory::copy_front;
use crate::tuple::{Column, Value, Varlena, marks_null};

const DAMAGED: Error = Error::damaged(c"an array is malformed");
const MAX_DIMENSIONS: usize = 6;
/// Offsets and alignment count a four-byte header, even if the array is stored with a shorter one.
const VARLENA_HEADER: usize = 4;

/// A stored array, for a host that takes its elements one by one.
#[derive(Clone, Copy, Debug)]
pub struct Array<'v> {
    lengths: &'v [[u8; 4]],
    lower_bounds: &'v [[u8; 4]],
    count: usize,
    /// A bit is set for each element that is not NULL. It is empty if all are there.
    bitmap: &'v [u8],
    /// From the next element on.
    elements: &'v [u8],
}

pub(super) fn put(ty: &SqlType<'_>, contents: &[u8], text: &mut Text<'_>) -> Result<()> {
    let mut array = Array::parse(contents).ok_or(DAMAGED)?;
    if array.count == 0 {
        text.put(b"{}");
        return Ok(());
    }
    array.put_bounds(text);
    let element = ty.scalar.element();
    let mut subscripts = [0; MAX_DIMENSIONS];
    let mut braces = array.lengths.len();
    for index in 0..array.count {
        if index > 0 {
            text.byte(b',');
        }
        (0..braces).for_each(|_| text.byte(b'{'));
        match array.take(index, element).ok_or(DAMAGED)? {
            Value::Null => text.put(b"NULL"),
            value => put_element(ty, value, text)?,
        }
        braces = array.advance(&mut subscripts);
        (0..braces).for_each(|_| text.byte(b'}'));
        text.finish()?;
    }
    Ok(())
}

fn put_element(ty: &SqlType<'_>, value: Value<'_>, text: &mut Text<'_>) -> Result<()> {
    let start = text.len();
    ty.put_scalar(value, text)?;
    let printed = text.since(start);
    // 9 to 13 are the white space other than the blank.
    let is_special = |byte: &u8| matches!(byte, b'"' | b'\\' | b'{' | b'}' | b',' | b' ' | 9..=13);
    if printed.is_empty() || printed.eq_ignore_ascii_case(b"NULL") || printed.iter().any(is_special) {
        text.quote_from(start, b'\\');
    }
    Ok(())
}

impl<'v> Array<'v> {
    /// Checks the header. `contents` is all that follows the varlena's.
    pub fn new(contents: &'v [u8]) -> Result<Self> {
        Self::parse(contents).ok_or(DAMAGED)
    }

    /// The lower bound and the length of each dimension. An empty array has none.
    pub fn dimensions(&self) -> impl Iterator<Item = (i32, i32)> + use<'v> {
        let count = if self.count == 0 { 0 } else { self.lengths.len() };
        let pairs = self.lower_bounds.iter().zip(self.lengths).take(count);
        pairs.map(|(&lower, &length)| (i32::from_le_bytes(lower), i32::from_le_bytes(length)))
    }

    /// The elements in their stored order, each of which is stored as `element` says.
    pub fn elements(self, element: Column<'v>) -> impl Iterator<Item = Result<Value<'v>>> {
        let mut offset = 0;
        (0..self.count).map(move |index| {
            if marks_null(self.bitmap, index) { Ok(Value::Null) } else { element.read(self.elements, &mut offset) }
        })
    }

    fn parse(contents: &'v [u8]) -> Option<Self> {
        let (&[dimensions, offset, _], words) = contents.as_chunks::<4>().0.split_first_chunk()?;
        let dimensions = u32::from_le_bytes(dimensions) as usize;
        if dimensions > MAX_DIMENSIONS {
            return None;
        }
        let (lengths, words) = words.split_at_checked(dimensions)?;
        let lower_bounds = words.get(..dimensions)?;
        let mut count = usize::from(dimensions > 0);
        for &length in lengths {
            count = count.checked_mul(i32::from_le_bytes(length).try_into().ok()?)?;
        }
        let header_end = 4 * (3 + 2 * dimensions);
        let (bitmap, start) = match u32::from_le_bytes(offset) as usize {
            // With the varlena's header, this is a multiple of 8.
            0 => (&[][..], header_end),
            offset => {
                let start = offset.checked_sub(VARLENA_HEADER)?;
                (contents.get(header_end..start)?.get(..count.div_ceil(8))?, start)
            }
        };
        Some(Self { lengths, lower_bounds, count, bitmap, elements: contents.get(start..)? })
    }

    /// As `[0:1][1:3]=`, unless every dimension starts at 1.
    fn put_bounds(&self, text: &mut Text<'_>) {
        if self.lower_bounds.iter().all(|&bound| i32::from_le_bytes(bound) == 1) {
            return;
        }
        for (&lower, &length) in self.lower_bounds.iter().zip(self.lengths) {
            let lower = i64::from(i32::from_le_bytes(lower));
            text.byte(b'[');
            text.integer(lower);
            text.byte(b':');
            text.integer(lower + i64::from(i32::from_le_bytes(length)) - 1);
            text.byte(b']');
        }
        text.byte(b'=');
    }

    /// Element `index`, which must be the next. Each that is not NULL uses up bytes, so damage soon ends.
    fn take(&mut self, index: usize, element: Element) -> Option<Value<'v>> {
        if marks_null(self.bitmap, index) {
            return Some(Value::Null);
        }
        let (value, size) = match element {
            Element::Word(length) => {
                let mut word = [0; 8];
                copy_front(&mut word, self.elements.get(..length)?);
                (Value::Word(u64::from_le_bytes(word)), length)
            }
            Element::Fixed { length, padded } => (Value::Bytes(self.elements.get(..length)?), padded),
            Element::Varlena => {
                let varlena = Varlena::new(self.elements).ok()?;
                (Value::Bytes(varlena.contents()?), varlena.stored().len().next_multiple_of(4))
            }
        };
        self.elements = self.elements.get(size..).unwrap_or(&[]);
        Some(value)
    }

    /// Steps to the next element, and returns how many dimensions have ended.
    fn advance(&self, subscripts: &mut [u32; MAX_DIMENSIONS]) -> usize {
        let mut ended = 0;
        for (subscript, &length) in subscripts.iter_mut().zip(self.lengths.iter().rev()) {
            *subscript += 1;
            if *subscript < u32::from_le_bytes(length) {
                break;
            }
            *subscript = 0;
            ended += 1;
        }
        ended
    }
}
