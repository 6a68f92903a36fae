//! The two formats of `COPY` that have a line for each row: text and CSV.

use std::sync::Mutex;

use heapscan::export::Exporter;
use heapscan::frame::Frame;
use heapscan::tuple::Value;

use super::Cell;
use crate::failure::Result;
use crate::print::Text;
use crate::types::DataType;

/// Fresh memory for each piece would cost a page fault for every 4 kB of output.
static SPARE: Mutex<Vec<Text>> = Mutex::new(Vec::new());
/// One that a long row has made larger is let go.
const LARGEST_SPARE: usize = 4 * super::PIECE_SIZE;

pub(crate) struct Recycled(pub(super) Text);

impl Recycled {
    fn new() -> Self {
        Self(SPARE.lock().expect("no holder panics").pop().unwrap_or_default())
    }
}

impl Drop for Recycled {
    fn drop(&mut self) {
        if self.0.len() <= LARGEST_SPARE {
            self.0.truncate(0);
            SPARE.lock().expect("no holder panics").push(std::mem::take(&mut self.0));
        }
    }
}

pub(crate) struct Lines {
    is_csv: bool,
    field_count: usize,
    text: Recycled,
    row_start: usize,
}

/// Without an early exit, the compiler tests many bytes at once.
#[inline]
fn has_any(bytes: &[u8], is_wanted: impl Fn(u8) -> bool) -> bool {
    bytes.iter().fold(false, |found, &byte| found | is_wanted(byte))
}

fn text_escape(byte: u8) -> Option<[u8; 2]> {
    match byte {
        b'\\' => Some(*b"\\\\"),
        // Backspace, tab, newline, vertical tab, form feed and carriage return.
        8..=13 => Some([b'\\', b"btnvfr"[usize::from(byte - 8)]]),
        _ => None,
    }
}

impl Lines {
    pub(super) fn new(is_csv: bool, field_count: usize) -> Self {
        Self { is_csv, field_count, text: Recycled::new(), row_start: 0 }
    }

    pub(super) fn empty(&self) -> Self {
        Self::new(self.is_csv, self.field_count)
    }

    #[inline]
    pub(super) fn add(&mut self, index: usize, data_type: &DataType, cell: Cell<'_>) -> Result<()> {
        let text = &mut self.text.0;
        if index > 0 {
            text.put(&[if self.is_csv { b',' } else { b'\t' }]);
        }
        let start = text.len();
        match cell {
            Cell::Value(Value::Null) if self.is_csv => return Ok(()),
            Cell::Value(Value::Null) => {
                text.put(b"\\N");
                return Ok(());
            }
            Cell::Value(value) => data_type.print(value, text)?,
            Cell::Printed(printed) => text.put(printed.as_bytes()),
        }
        self.escape(start)
    }

    /// Has the library print whole rows, and returns which those were: the first so many, or none.
    pub(crate) fn add_rows(&mut self, frame: &mut Frame<'_>, exporter: &mut Exporter<'_>, rows: u64) -> u64 {
        let mut done = 0;
        let print = |room: &mut [u8]| {
            let printed = frame.print(exporter, rows, room)?;
            done = printed.rows;
            Ok(printed.length)
        };
        // A row that fails here is then taken field by field, which says why.
        let _ = self.text.0.fill(print);
        self.row_start = self.text.0.len();
        done
    }

    #[inline]
    fn escape(&mut self, start: usize) -> Result<()> {
        let text = &mut self.text.0;
        let printed = text.since(start);
        if !self.is_csv {
            let needs_escape = has_any(printed, |byte| (byte == b'\\') | (8..=13).contains(&byte));
            return if needs_escape { text.quote(start, b"", text_escape) } else { Ok(()) };
        }
        // Without quotes the empty string would be NULL, and a lone \. the end of the data.
        let is_mistakable = printed.is_empty() || (self.field_count == 1 && printed == b"\\.");
        if is_mistakable || has_any(printed, |byte| matches!(byte, b',' | b'"' | b'\n' | b'\r')) {
            text.quote(start, b"\"", |byte| (byte == b'"').then_some(*b"\"\""))?;
        }
        Ok(())
    }

    /// The first line of CSV.
    pub(super) fn header(names: &[Vec<u8>]) -> Result<Recycled> {
        let mut lines = Self::new(true, names.len());
        for (index, name) in names.iter().enumerate() {
            lines.text.0.put(if index > 0 { b"," } else { b"" });
            let start = lines.text.0.len();
            lines.text.0.put(name);
            lines.escape(start)?;
        }
        lines.end_row();
        Ok(lines.text)
    }

    #[inline]
    pub(super) fn end_row(&mut self) {
        self.text.0.put(b"\n");
        self.row_start = self.text.0.len();
    }

    pub(super) fn abandon_row(&mut self) {
        self.text.0.truncate(self.row_start);
    }

    pub(super) fn size(&self) -> usize {
        self.row_start
    }

    pub(super) fn take(&mut self) -> Option<Recycled> {
        (std::mem::take(&mut self.row_start) > 0).then(|| std::mem::replace(&mut self.text, Recycled::new()))
    }
}
