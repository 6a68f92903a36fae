//! `tsvector` and `tsquery`.

use heapscan::tuple::Value;

use super::{MALFORMED, Stored, Text, deeper};
use crate::failure::Result;

fn lexeme(bytes: &[u8], text: &mut Text) {
    text.put_quoted(b"'", bytes, |byte| matches!(byte, b'\'' | b'\\').then_some([byte, byte]));
}

/// The count, a word for each lexeme, and their bytes. A lexeme may be followed by its positions.
pub(crate) fn vector(value: Value<'_>, text: &mut Text) -> Result<()> {
    let stored = Stored::of(value)?;
    let count = stored.size(0)?;
    let strings = stored.from(4 + 4 * count)?;
    let mut end = 0;
    for index in 0..count {
        // From the lowest bit up: whether it has positions, 11 bits of length, and its offset.
        let entry = stored.size(4 + 4 * index)?;
        let (has_positions, length, offset) = (entry & 1 != 0, entry >> 1 & 0x7ff, entry >> 12);
        // Lexemes that overlap could make a short value print without end.
        if offset < end {
            return Err(MALFORMED());
        }
        text.put(if index > 0 { b" " } else { b"" });
        lexeme(strings.bytes(offset, length)?, text);
        end = offset + length;
        if has_positions {
            end = end.next_multiple_of(2);
            end += positions(strings.from(end)?, text)?;
        }
    }
    Ok(())
}

/// Their count, and for each two bits of weight above 14 of position. Returns their size.
fn positions(stored: Stored<'_>, text: &mut Text) -> Result<usize> {
    let count = usize::from(stored.u16(0)?);
    for index in 0..count {
        let position = stored.u16(2 + 2 * index)?;
        let weight = ["", "C", "B", "A"][usize::from(position >> 14)];
        text.show(format_args!("{}{}{weight}", if index > 0 { ',' } else { ':' }, position & 0x3fff));
    }
    Ok(2 + 2 * count)
}

const ITEM_SIZE: usize = 12;
const OPERAND: u8 = 1;
const NOT: u8 = 1;
const AND: u8 = 2;
const OR: u8 = 3;
const PHRASE: u8 = 4;

/// The count, the items, and the operands' bytes. An operator is followed by its right side, and then by its left.
struct Query<'v> {
    items: Stored<'v>,
    operands: Stored<'v>,
    /// Only damage has an item printed twice.
    items_left: usize,
}

pub(crate) fn query(value: Value<'_>, text: &mut Text) -> Result<()> {
    let stored = Stored::of(value)?;
    let count = stored.size(0)?;
    let items = Stored(stored.bytes(4, ITEM_SIZE * count)?);
    let mut query = Query { items, operands: stored.from(4 + items.0.len())?, items_left: count };
    if count == 0 { Ok(()) } else { query.print(0, 0, 0, text) }
}

impl Query<'_> {
    /// It is put in parentheses unless its operator binds at least as `tightly`.
    fn print(&mut self, index: usize, tightly: u8, depth: usize, text: &mut Text) -> Result<()> {
        self.items_left = self.items_left.checked_sub(1).ok_or_else(MALFORMED)?;
        let item = self.items.from(ITEM_SIZE * index)?;
        if item.u8(0)? == OPERAND {
            return self.operand(item, text);
        }
        let (operator, depth) = (item.u8(1)?, deeper(depth)?);
        let (binds, symbol) = match (operator, item.u16(2)?) {
            (OR, _) => (1, " | ".to_owned()),
            (AND, _) => (2, " & ".to_owned()),
            (PHRASE, 1) => (3, " <-> ".to_owned()),
            (PHRASE, distance) => (3, format!(" <{distance}> ")),
            (NOT, _) => (4, "!".to_owned()),
            _ => return Err(MALFORMED()),
        };
        text.put(if binds < tightly { b"( " } else { b"" });
        if operator != NOT {
            self.print(index + item.size(4)?, binds, depth, text)?;
        }
        text.put(symbol.as_bytes());
        // A phrase of phrases depends on which comes first.
        self.print(index + 1, binds + u8::from(operator == PHRASE), depth, text)?;
        text.put(if binds < tightly { b" )" } else { b"" });
        Ok(())
    }

    fn operand(&self, item: Stored<'_>, text: &mut Text) -> Result<()> {
        let (weights, is_prefix, place) = (item.u8(1)?, item.u8(2)? != 0, item.size(8)?);
        // Its length is in the lowest 12 bits, and its offset in the others.
        lexeme(self.operands.bytes(place >> 12, place & 0xfff)?, text);
        text.put(if is_prefix {
            b":*"
        } else if weights != 0 {
            b":"
        } else {
            b""
        });
        for (bit, letter) in [(8, b"A"), (4, b"B"), (2, b"C"), (1, b"D")] {
            text.put(if weights & bit != 0 { letter } else { b"" });
        }
        Ok(())
    }
}
