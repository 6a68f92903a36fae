//! `jsonpath`.
//!
//! After a word of flags come the items. Each has a byte for its kind, an aligned word that leads to the next step of
//! the path, and its own fields. An item finds others by their distance from its first byte, which is 0 for none.

use heapscan::tuple::{Value, Varlena};

use super::{MALFORMED, Stored, Text, deeper};
use crate::failure::Result;
use crate::types::built_in::NUMERIC;

const IS_LAX: u32 = 0x8000_0000;
/// How tightly anything binds that is no operator.
const TIGHTEST: u8 = 6;
const SIGN: u8 = 5;

#[derive(Clone, Copy)]
enum Form {
    Word(&'static str),
    /// A string after these characters.
    String(&'static str),
    Number,
    Bool,
    /// With how tightly it binds.
    Binary(&'static str, u8),
    Sign(&'static str),
    /// What stands before and after its arguments, and how many it may have.
    Call(&'static str, &'static str, usize),
    Subscripts,
    Levels,
    Regex,
    Unused,
}

use Form::{Binary, Call, Word};

/// By the numbers of the kinds.
const FORMS: [Form; 54] = [
    Word("null"),
    Form::String(""),
    Form::Number,
    Form::Bool,
    Binary("&&", 1),
    Binary("||", 0),
    Call("!(", ")", 1),
    Call("(", ") is unknown", 1),
    Binary("==", 2),
    Binary("!=", 2),
    Binary("<", 2),
    Binary(">", 2),
    Binary("<=", 2),
    Binary(">=", 2),
    Binary("+", 3),
    Binary("-", 3),
    Binary("*", 4),
    Binary("/", 4),
    Binary("%", 4),
    Form::Sign("+"),
    Form::Sign("-"),
    Word("[*]"),
    Word(".*"),
    Form::Subscripts,
    Form::Levels,
    Form::String("."),
    Word("@"),
    Word("$"),
    Form::String("$"),
    Call("?(", ")", 1),
    Call("exists (", ")", 1),
    Word(".type()"),
    Word(".size()"),
    Word(".abs()"),
    Word(".floor()"),
    Word(".ceiling()"),
    Word(".double()"),
    Call(".datetime(", ")", 1),
    Word(".keyvalue()"),
    Form::Unused,
    Word("last"),
    Binary("starts with", 2),
    Form::Regex,
    Word(".bigint()"),
    Word(".boolean()"),
    Word(".date()"),
    Call(".decimal(", ")", 2),
    Word(".integer()"),
    Word(".number()"),
    Word(".string()"),
    Call(".time(", ")", 1),
    Call(".time_tz(", ")", 1),
    Call(".timestamp(", ")", 1),
    Call(".timestamp_tz(", ")", 1),
];

impl Form {
    fn binds(self) -> u8 {
        match self {
            Binary(_, tightly) => tightly,
            Self::Sign(_) => SIGN,
            _ => TIGHTEST,
        }
    }
}

struct Path<'v, 't> {
    items: Stored<'v>,
    /// Only damage has bytes printed twice.
    bytes_left: usize,
    text: &'t mut Text,
}

pub(crate) fn print(value: Value<'_>, text: &mut Text) -> Result<()> {
    let stored = Stored::of(value)?;
    text.put(if stored.u32(0)? & IS_LAX != 0 { b"" } else { b"strict " });
    Path { items: stored.from(4)?, bytes_left: stored.0.len(), text }.steps(0, true, 0)
}

impl Path<'_, '_> {
    fn form(&self, at: usize) -> Result<Form> {
        FORMS.get(usize::from(self.items.u8(at)?)).copied().ok_or_else(MALFORMED)
    }

    fn use_up(&mut self, bytes: usize) -> Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(MALFORMED)?;
        Ok(())
    }

    /// An item and all steps after it. An operator is put in parentheses if it `is_enclosed`.
    fn steps(&mut self, mut at: usize, mut is_enclosed: bool, depth: usize) -> Result<()> {
        loop {
            self.use_up(4)?;
            let fields = self.items.from((at + 1).next_multiple_of(4))?;
            let next = fields.size(0)?;
            let form = self.form(at)?;
            let has_parentheses = match form {
                Binary(..) | Form::Sign(_) | Form::Regex => is_enclosed,
                Form::Number => next != 0,
                _ => false,
            };
            self.text.put(if has_parentheses { b"(" } else { b"" });
            self.item(form, at, fields.from(4)?, deeper(depth)?)?;
            self.text.put(if has_parentheses { b")" } else { b"" });
            if next == 0 {
                return Ok(());
            }
            at += next;
            is_enclosed = true;
        }
    }

    fn operand(&mut self, at: usize, of: Form, depth: usize) -> Result<()> {
        self.steps(at, self.form(at)?.binds() <= of.binds(), depth)
    }

    fn item(&mut self, form: Form, at: usize, fields: Stored<'_>, depth: usize) -> Result<()> {
        let other = |field: usize| fields.size(4 * field).map(|distance| at + distance);
        match form {
            Word(word) => self.text.show(word),
            Form::String(before) => {
                self.text.show(before);
                self.string(fields)?;
            }
            Form::Number => {
                let digits = Stored::of(Value::Varlena(Varlena::new(fields.0)?))?.0;
                self.use_up(digits.len())?;
                self.text.value(NUMERIC, Value::Bytes(digits))?;
            }
            Form::Bool => self.text.show(fields.u8(0)? != 0),
            Binary(symbol, _) => {
                self.operand(other(0)?, form, depth)?;
                self.text.show(format_args!(" {symbol} "));
                self.operand(other(1)?, form, depth)?;
            }
            Form::Sign(symbol) => {
                self.text.show(symbol);
                self.operand(other(0)?, form, depth)?;
            }
            Call(before, after, most) => {
                self.text.show(before);
                for field in 0..most {
                    self.optional(if field > 0 { "," } else { "" }, at, other(field)?, depth)?;
                }
                self.text.show(after);
            }
            Form::Subscripts => {
                self.text.show('[');
                for index in 0..fields.size(0)? {
                    self.use_up(8)?;
                    self.optional(if index > 0 { "," } else { "" }, at, other(1 + 2 * index)?, depth)?;
                    self.optional(" to ", at, other(2 + 2 * index)?, depth)?;
                }
                self.text.show(']');
            }
            Form::Levels => self.levels(fields.u32(0)?, fields.u32(4)?),
            Form::Regex => {
                self.operand(other(1)?, form, depth)?;
                self.text.show(" like_regex ");
                self.string(fields.from(8)?)?;
                self.flags(fields.u32(0)?);
            }
            Form::Unused => return Err(MALFORMED()),
        }
        Ok(())
    }

    fn optional(&mut self, before: &str, parent: usize, at: usize, depth: usize) -> Result<()> {
        if at == parent {
            return Ok(());
        }
        self.text.show(before);
        self.steps(at, false, depth)
    }

    fn levels(&mut self, first: u32, last: u32) {
        let level = |level| if level == u32::MAX { "last".to_owned() } else { format!("{level}") };
        match (first, last) {
            (0, u32::MAX) => self.text.show(".**"),
            _ if first == last => self.text.show(format_args!(".**{{{}}}", level(first))),
            _ => self.text.show(format_args!(".**{{{} to {}}}", level(first), level(last))),
        }
    }

    fn flags(&mut self, flags: u32) {
        let letters: String =
            "ismxq".chars().enumerate().filter(|(bit, _)| flags >> bit & 1 != 0).map(|flag| flag.1).collect();
        if flags != 0 {
            self.text.show(format_args!(" flag \"{letters}\""));
        }
    }

    /// Its length and its bytes, printed as JSON.
    fn string(&mut self, fields: Stored<'_>) -> Result<()> {
        let bytes = fields.bytes(4, fields.size(0)?)?;
        self.use_up(bytes.len())?;
        self.text.show('"');
        for &byte in bytes {
            match byte {
                b'"' | b'\\' => self.text.put(&[b'\\', byte]),
                8..=10 | 12 | 13 => self.text.put(&[b'\\', b"btn fr"[usize::from(byte - 8)]]),
                ..b' ' => self.text.show(format_args!("\\u{byte:04x}")),
                _ => self.text.put(&[byte]),
            }
        }
        self.text.show('"');
        Ok(())
    }
}
