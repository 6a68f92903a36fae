//! Constants as they are typed, in quotes or bare.

use heapscan::types::{Type, parse_constant};

use crate::cursor::Cursor;
use crate::encoding::Encoding;
use crate::failure::{Failure, Result, usage};
use crate::table::Constant;
use crate::types::spelling::{self, Spelling};
use crate::types::{DataType, built_in};

#[derive(Debug)]
pub(crate) struct Literal {
    pub(crate) text: String,
    pub(crate) is_quoted: bool,
    /// The type that it was given, as in `DATE '2024-01-31'` or `'a'::text`.
    pub(super) cast: Option<Spelling>,
}

impl Literal {
    pub(crate) fn parse(cursor: &mut Cursor<'_>) -> Result<Self> {
        let mut parentheses = 0;
        while cursor.skip("(") {
            parentheses += 1;
        }
        let mut literal = Self::without_parentheses(cursor)?;
        if !(0..parentheses).all(|_| cursor.skip(")")) {
            return Err(usage!("a parenthesis must hold one constant, and no expression or subquery"));
        }
        if literal.cast.is_none() && cursor.skip("::") {
            literal.cast = Some(spelling::parse(cursor)?.ok_or_else(|| usage!("a type is missing after ::"))?);
        }
        Ok(literal)
    }

    fn without_parentheses(cursor: &mut Cursor<'_>) -> Result<Self> {
        let mut ahead = *cursor;
        let cast = spelling::parse(&mut ahead).ok().flatten().filter(|cast| built_in::find(&cast.name, 0).is_some());
        if cast.is_some() && ahead.rest().starts_with('\'') {
            *cursor = ahead;
            return Ok(Self { text: cursor.string()?.unwrap_or_default(), is_quoted: true, cast });
        }
        if let Some(text) = cursor.string()? {
            return Ok(Self { text, is_quoted: true, cast: None });
        }
        let text = bare(cursor);
        if text.is_empty() && cursor.rest().starts_with('"') {
            return Err(usage!("double quotes are for a name; a string takes single quotes"));
        }
        if text.is_empty() {
            return Err(usage!("a constant is missing; the empty string is ''"));
        }
        if ["ANY", "ALL", "SOME"].iter().any(|word| text.eq_ignore_ascii_case(word)) && cursor.skip("(") {
            return Err(usage!("{text} is not taken; write IN ('a', 'b')"));
        }
        if cursor.skip("(") {
            return Err(usage!("{text}(...) is a function, and only columns and constants are taken"));
        }
        Ok(Self { text, is_quoted: false, cast: None })
    }

    pub(crate) fn is_null(&self) -> bool {
        !self.is_quoted && self.text.eq_ignore_ascii_case("NULL")
    }

    pub(super) fn invalid(&self, type_name: &str, advice: &str) -> Failure {
        usage!("\"{}\" is not a valid {type_name}; {advice}", self.text)
    }

    /// As a value of the built-in type with this OID. `None` if no constant of that type can be read.
    pub(crate) fn value(&self, oid: u32, shown_as: &DataType, encoding: Encoding) -> Result<Option<Constant>> {
        let constant = match Type::of_oid(oid) {
            Type::Float4 => self.float(|&number: &f32| number.into()).map(Constant::Float4),
            Type::Float8 => self.float(|&number: &f64| number).map(Constant::Float8),
            Type::Other | Type::Char | Type::Jsonb | Type::Interval => return Ok(None),
            _ => {
                let text = encoding.encode(&self.text).map_err(|failure| Failure { is_usage: true, ..failure })?;
                let mut buffer = vec![0; text.len() + 64];
                return match parse_constant(oid, &text, &mut buffer) {
                    Ok(value) => Ok(Some(Constant::of(value))),
                    Err(error) => Err(self.invalid(&shown_as.name, &error.message().to_string_lossy())),
                };
            }
        };
        constant.map(Some).ok_or_else(|| self.invalid(&shown_as.name, "write a number within the type's range"))
    }

    /// Rust makes an infinity or zero of a number that is out of range, and the server an error.
    fn float<F: std::str::FromStr>(&self, widen: impl Fn(&F) -> f64) -> Option<F> {
        let text = self.text.trim();
        let digits = text.split(['e', 'E']).next()?;
        let is_in_range = |number: f64| {
            !digits.contains(|digit| ('1'..='9').contains(&digit)) || (number != 0.0 && number.is_finite())
        };
        text.parse().ok().filter(|number| is_in_range(widen(number)))
    }
}

/// A word or a number, or a date with its time, its offset and its era.
fn bare(cursor: &mut Cursor<'_>) -> String {
    fn piece<'t>(cursor: &mut Cursor<'t>) -> &'t str {
        let rest = cursor.rest();
        let ends = |at: usize, letter: char| {
            letter.is_whitespace()
                || "(),;'\"<>=!".contains(letter)
                || ["::", "--", "/*"].iter().any(|end| rest[at..].starts_with(end))
        };
        cursor.take(rest.char_indices().find(|&(at, letter)| ends(at, letter)).map_or(rest.len(), |end| end.0))
    }
    let mut text = piece(cursor).to_owned();
    let is_date = text.starts_with(|first: char| first.is_ascii_digit()) && text.matches('-').count() >= 2;
    let mut ahead = *cursor;
    loop {
        let next = piece(&mut ahead);
        let is_time = next.starts_with(|first: char| first.is_ascii_digit() || "+-".contains(first));
        if !is_date || !(is_time || ["BC", "UTC", "GMT", "Z"].iter().any(|word| next.eq_ignore_ascii_case(word))) {
            return text;
        }
        text.push(' ');
        text.push_str(next);
        *cursor = ahead;
    }
}
