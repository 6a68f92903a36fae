//! Heap tuples: their header, their columns' [`Layout`], their values, and forming them.
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::memory::Arena;
//! use heapscan::tuple::{Column, Layout, Origin, Tuple, Value};
//!
//! let mut memory = [MaybeUninit::uninit(); 256];
//! let layout = Layout::new([Column::INT4, Column::TEXT], &mut Arena::new(&mut memory))?;
//! let mut buffer = [0; 64];
//! let length = layout.form([Value::from(7), Value::from("seven")], Origin::FROZEN, &mut buffer)?;
//! assert_eq!(Tuple::new(&buffer[..length])?.data(), b"\x07\0\0\0\x0dseven");
//! # Ok::<(), heapscan::Error>(())
//! ```

mod compression;
mod form;
pub(crate) mod header;
pub(crate) mod jsonb;
mod layout;
mod value;
pub(crate) mod varlena;

pub use crate::numeric::{Numeric, NumericBuffer};
pub(crate) use form::Image;
pub use form::Origin;
pub use header::Header;
pub(crate) use layout::{Attribute, Storage};
pub use layout::{Column, Layout, MAX_COLUMNS};
pub(crate) use value::sign_extend;
pub use value::{Datum, Value};
pub use varlena::{Compression, Form, ToastPointer, Varlena};

use core::ptr::NonNull;

use crate::error::{Error, ErrorKind, Result};
use crate::memory::shared_words;

/// A tuple whose header fits its length. Its columns are checked when they are deformed.
#[derive(Clone, Copy, Debug)]
pub struct Tuple<'a> {
    header: Header,
    /// Empty in a tuple without NULLs.
    pub(crate) bitmap: &'a [u8],
    data: &'a [u8],
}

pub(crate) const BAD_HEADER: Error = Error::damaged(c"the tuple's header length is impossible");
const TOO_SHORT: Error = Error::damaged(c"the tuple is shorter than a header");

impl<'a> Tuple<'a> {
    /// Views a tuple that stands alone, header included.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let words = bytes.first_chunk::<24>().ok_or(TOO_SHORT)?;
        let header = Header::from_words(bytemuck::cast(*words));
        Self::from_parts(header, bytes.get(header::FIXED_SIZE..).ok_or(TOO_SHORT)?)
    }

    /// Views a tuple whose header other threads or processes may write to. It is 8-byte aligned.
    ///
    /// # Safety
    ///
    /// `length` bytes at `start` stay readable for `'a`, and the null bitmap and the data do not change.
    #[inline]
    pub unsafe fn from_shared(start: NonNull<u8>, length: usize) -> Result<Self> {
        if !start.addr().get().is_multiple_of(8) {
            return Err(Error::new(ErrorKind::Misaligned, c"the tuple is not 8-byte aligned"));
        }
        if length < header::MIN_SIZE as usize {
            return Err(TOO_SHORT);
        }
        // SAFETY: the header is aligned and within `length`, and the slice leaves out what may change.
        let (words, rest) = unsafe {
            let rest = start.add(header::FIXED_SIZE).as_ptr();
            (shared_words(start), core::slice::from_raw_parts(rest, length - header::FIXED_SIZE))
        };
        Self::from_parts(Header::from_words(words), rest)
    }

    /// `rest` is all that follows the fixed part of the header.
    #[inline(always)]
    pub(crate) fn from_parts(header: Header, rest: &'a [u8]) -> Result<Self> {
        let data_offset = header.data_offset();
        let bitmap_size = if header.has_nulls() { header.column_count().div_ceil(8) } else { 0 };
        let split = rest.split_at_checked(data_offset.wrapping_sub(header::FIXED_SIZE));
        let (padded_bitmap, data) = split.filter(|_| data_offset.is_multiple_of(8)).ok_or(BAD_HEADER)?;
        Ok(Self { header, bitmap: padded_bitmap.get(..bitmap_size).ok_or(BAD_HEADER)?, data })
    }

    /// The header as it stood when the view was made.
    pub fn header(&self) -> Header {
        self.header
    }

    /// The columns' bytes.
    pub fn data(&self) -> &'a [u8] {
        self.data
    }

    /// Whether the bitmap marks a column as NULL.
    #[inline(always)]
    pub fn is_null(&self, column: usize) -> bool {
        marks_null(self.bitmap, column)
    }

    /// How many leading columns are stored and not NULL.
    #[inline(always)]
    pub(crate) fn leading_values(&self) -> usize {
        let count = self.header.column_count();
        let gap = self.bitmap.iter().enumerate().find(|&(_, &byte)| byte != 0xff);
        gap.map_or(count, |(index, byte)| count.min(index * 8 + byte.trailing_ones() as usize))
    }
}

/// An empty bitmap marks no column.
#[inline(always)]
pub(crate) fn marks_null(bitmap: &[u8], column: usize) -> bool {
    bitmap.get(column / 8).is_some_and(|byte| byte >> (column % 8) & 1 == 0)
}
