//! Text that grows.

use std::fmt::{self, Display, Write};

use heapscan::ErrorKind;
use heapscan::export::SqlType;
use heapscan::tuple::Value;

use crate::failure::{Result, failed};
use crate::types::built_in::FLOAT8;

const LEAST_ROOM: usize = 256;
/// The server cannot print a longer value either. Each level of nesting can double the quotes in one.
const LONGEST: usize = 1 << 30;

/// The room after the text stays initialized, since the library prints into slices.
#[derive(Debug, Default)]
pub(crate) struct Text {
    room: Vec<u8>,
    length: usize,
}

impl Text {
    pub(crate) fn len(&self) -> usize {
        self.length
    }

    #[inline]
    pub(crate) fn since(&self, start: usize) -> &[u8] {
        &self.room[start..self.length]
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        self.length = length;
    }

    #[cold]
    fn grow(&mut self, more: usize) {
        self.room.resize((self.room.len() + more).max(2 * self.room.len()).max(LEAST_ROOM), 0);
    }

    #[inline]
    pub(crate) fn put(&mut self, bytes: &[u8]) {
        let end = self.length + bytes.len();
        if end > self.room.len() {
            self.grow(bytes.len());
        }
        self.room[self.length..end].copy_from_slice(bytes);
        self.length = end;
    }

    pub(crate) fn show(&mut self, shown: impl Display) {
        let _ = write!(self, "{shown}");
    }

    /// Has the library print, with more room each time that it lacks some.
    #[inline]
    pub(crate) fn fill(&mut self, mut print: impl FnMut(&mut [u8]) -> heapscan::Result<usize>) -> Result<()> {
        loop {
            match print(&mut self.room[self.length..]) {
                Ok(length) => break self.length += length,
                Err(error) if error.kind() == ErrorKind::BufferTooSmall => self.grow(0),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// A value of one of the library's types.
    pub(crate) fn value(&mut self, type_oid: u32, value: Value<'_>) -> Result<()> {
        let library = SqlType::of(type_oid)?;
        self.fill(|room| library.print(value, room))
    }

    pub(crate) fn float(&mut self, bits: u64) -> Result<()> {
        self.value(FLOAT8, Value::Word(bits))
    }

    /// Puts `bytes` between two of `quote`. A byte for which `escape` gives two is replaced by them.
    pub(crate) fn put_quoted(&mut self, quote: &[u8], bytes: &[u8], escape: impl Fn(u8) -> Option<[u8; 2]>) {
        self.put(quote);
        for &byte in bytes {
            match escape(byte) {
                Some(pair) => self.put(&pair),
                None => self.put(&[byte]),
            }
        }
        self.put(quote);
    }

    /// [`Text::put_quoted`] for all from `start` on.
    pub(crate) fn quote(&mut self, start: usize, quote: &[u8], escape: impl Fn(u8) -> Option<[u8; 2]>) -> Result<()> {
        let bytes = self.since(start).to_vec();
        if bytes.len() >= LONGEST {
            return Err(failed!("its text is longer than 1 GB"));
        }
        self.length = start;
        self.put_quoted(quote, &bytes, escape);
        Ok(())
    }
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.put(text.as_bytes());
        Ok(())
    }
}
