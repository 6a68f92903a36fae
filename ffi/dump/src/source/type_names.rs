//! A type's name with its modifier, as a column's definition has it.

use super::catalog::{Catalog, SERVERS_SCHEMA};
use super::types::Definition;
use crate::failure::Result;

/// The built-in types that SQL has other words for: before the modifier, and after it.
pub(super) const SQL_NAMES: [(&str, &str, &str); 16] = [
    ("bit", "bit", ""),
    ("bool", "boolean", ""),
    ("bpchar", "character", ""),
    ("float4", "real", ""),
    ("float8", "double precision", ""),
    ("int2", "smallint", ""),
    ("int4", "integer", ""),
    ("int8", "bigint", ""),
    ("interval", "interval", ""),
    ("numeric", "numeric", ""),
    ("time", "time", " without time zone"),
    ("timestamp", "timestamp", " without time zone"),
    ("timestamptz", "timestamp", " with time zone"),
    ("timetz", "time", " with time zone"),
    ("varbit", "bit varying", ""),
    ("varchar", "character varying", ""),
];

fn spell_modifier(name: &str, modifier: i32) -> String {
    // That of a string or a numeric counts a varlena's header.
    let inner = modifier - 4;
    match name {
        _ if modifier < 0 => String::new(),
        "bpchar" | "varchar" => format!("({inner})"),
        // The precision is in the upper half, and the scale in the lowest 11 bits, with its sign.
        "numeric" => format!("({},{})", inner >> 16, inner << 21 >> 21),
        // The upper half has a bit for each field, and the lower the digits of the seconds. All ones means any.
        "interval" => {
            const FIELDS: [(u32, &str); 6] =
                [(2, "year"), (1, "month"), (3, "day"), (10, "hour"), (11, "minute"), (12, "second")];
            let fields: Vec<_> =
                FIELDS.iter().filter(|field| modifier >> 16 >> field.0 & 1 != 0).map(|field| field.1).collect();
            let digits = if modifier as u16 == u16::MAX { String::new() } else { format!("({})", modifier as u16) };
            match fields.as_slice() {
                [only] => format!(" {only}{digits}"),
                [first, .., last] if fields.len() < FIELDS.len() => format!(" {first} to {last}{digits}"),
                _ => digits,
            }
        }
        _ => format!("({modifier})"),
    }
}

impl Catalog<'_> {
    /// Only an extension knows what the modifier of its type means, so that is left out.
    pub(crate) fn spell_type(&self, oid: u32, modifier: i32) -> Result<String> {
        let mut row = self.type_row(oid)?;
        let mut brackets = "";
        if let Definition::Array(element) = row.definition {
            (row, brackets) = (self.type_row(element)?, "[]");
        }
        let spelled = match SQL_NAMES.iter().find(|names| names.0 == row.name) {
            _ if row.schema != SERVERS_SCHEMA => self.spell_in(row.schema, &row.name),
            // Without a modifier, SQL's words for these two mean a length of 1.
            Some(("bit", ..)) if modifier < 0 => "\"bit\"".to_owned(),
            Some(("bpchar", ..)) if modifier < 0 => row.name,
            Some((name, before, after)) => format!("{before}{}{after}", spell_modifier(name, modifier)),
            None if row.name == "char" => "\"char\"".to_owned(),
            None => row.name,
        };
        Ok(spelled + brackets)
    }
}
