//! Filling pages as the server does.

use super::line::{pointer_at, pointer_to};
use super::{
    ALL_VISIBLE, CHECKSUM_AT, FLAGS_AT, HEADER_SIZE, LAYOUT_VERSION, LOWER_AT, Page, SIZE_AND_VERSION_AT, SPECIAL_AT,
    UPPER_AT, checksum, max_lines,
};
use crate::error::{Error, ErrorKind, Result};
use crate::invariant::{Invariant, impossible};
use crate::memory::SharedBytes;
use crate::tuple::{Layout, Origin, Tuple, Value, header};

/// Appends tuples to a page. The page is valid after every call, and unchanged after a failed one.
#[derive(Debug)]
pub struct PageWriter<'a> {
    bytes: &'a mut [u8],
    block: u32,
}

impl<'a> PageWriter<'a> {
    /// Makes `bytes` an empty page, to be stored as this block of its relation.
    pub fn new(bytes: &'a mut [u8], block: u32) -> Result<Self> {
        let size = SharedBytes::new(bytes)?.size();
        bytes.fill(0);
        let mut writer = Self { bytes, block };
        writer.put_field(LOWER_AT, HEADER_SIZE);
        writer.put_field(UPPER_AT, size);
        writer.put_field(SPECIAL_AT, size);
        writer.put_field(SIZE_AND_VERSION_AT, size | LAYOUT_VERSION);
        Ok(writer)
    }

    /// Goes on with a page that may have tuples already. A page of zeros becomes an empty one.
    pub fn open(bytes: &'a mut [u8], block: u32) -> Result<Self> {
        let page = Page::new(bytes)?;
        if page.upper == 0 {
            return Self::new(bytes, block);
        }
        let lower = u32::from(page.bytes.u16_at(LOWER_AT));
        if lower != pointer_at(page.line_count().into()) {
            return Err(Error::damaged(c"the page's free space does not start after a line pointer"));
        }
        Ok(Self { bytes, block })
    }

    /// Forms a tuple in place, as [`Layout::form`] does, and returns its line.
    ///
    /// The error is [`ErrorKind::PageFull`] if the tuple would fit an empty page, and
    /// [`ErrorKind::LimitExceeded`] if not.
    pub fn insert<'v>(
        &mut self,
        layout: &Layout<'_>,
        values: impl IntoIterator<Item = Value<'v>, IntoIter: Clone>,
        origin: Origin,
    ) -> Result<u16> {
        let values = values.into_iter();
        self.append(layout.formed_length(values.clone())?, |room| layout.form(values, origin, room).map(drop))
    }

    /// Copies a formed tuple to the page, points its `t_ctid` at itself, and returns its line.
    pub fn add(&mut self, tuple: &[u8]) -> Result<u16> {
        Tuple::new(tuple)?;
        self.append(tuple.len(), |room| {
            room.iter_mut().zip(tuple).for_each(|(to, from)| *to = *from);
            Ok(())
        })
    }

    /// Marks the page visible to everyone, so that scans skip the tuples' transactions. That must be
    /// true of each tuple, as it is of frozen ones. Adding a tuple takes the mark off again.
    pub fn set_all_visible(&mut self) {
        self.put_field(FLAGS_AT, self.field(FLAGS_AT) | ALL_VISIBLE);
        self.put_field(CHECKSUM_AT, 0);
    }

    /// Stores the checksum. Any later change clears it, so this comes last.
    pub fn set_checksum(&mut self) {
        self.put_field(CHECKSUM_AT, checksum::compute(self.bytes, self.block).into());
    }

    fn append(&mut self, length: usize, write: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<u16> {
        const FULL: Error = Error::new(ErrorKind::PageFull, c"the page has no room for the tuple");
        let (lower, upper) = (self.field(LOWER_AT), self.field(UPPER_AT));
        if length > (self.field(SPECIAL_AT).saturating_sub(pointer_at(1)) & !7) as usize {
            return Err(Error::limit(c"the tuple is larger than an empty page can hold"));
        }
        let line = lower.saturating_sub(HEADER_SIZE) / 4 + 1;
        let position = upper.checked_sub(length as u32).ok_or(FULL)? & !7;
        if position < lower + 4 || line as usize > max_lines(self.bytes.len()) {
            return Err(FULL);
        }
        write(self.bytes.get_mut(position as usize..upper as usize).ok_or(FULL)?)?;
        let ctid = position + header::CTID_AT as u32;
        self.put(ctid, self.block.rotate_left(16).to_le_bytes());
        self.put_field(ctid + 4, line);
        self.put(lower, pointer_to(position, length as u32).to_le_bytes());
        self.put_field(LOWER_AT, lower + 4);
        self.put_field(UPPER_AT, position);
        self.put_field(FLAGS_AT, self.field(FLAGS_AT) & !ALL_VISIBLE);
        self.put_field(CHECKSUM_AT, 0);
        Ok(line as u16)
    }

    fn field(&self, at: u32) -> u32 {
        let bytes = self.bytes.get(at as usize..).and_then(<[u8]>::first_chunk);
        bytes.map(|bytes| u16::from_le_bytes(*bytes).into()).or_fallback(0)
    }

    fn put_field(&mut self, at: u32, value: u32) {
        self.put(at, (value as u16).to_le_bytes());
    }

    fn put<const N: usize>(&mut self, at: u32, value: [u8; N]) {
        match self.bytes.get_mut(at as usize..).and_then(<[u8]>::first_chunk_mut) {
            Some(bytes) => *bytes = value,
            None => impossible(()),
        }
    }
}
