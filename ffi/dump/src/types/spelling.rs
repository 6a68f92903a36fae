//! A type as SQL spells it.

use crate::cursor::Cursor;
use crate::failure::{Result, usage};

/// Those of several words come before any that they start with.
const ALIASES: [(&str, &str); 21] = [
    ("bigint", "int8"),
    ("bigserial", "int8"),
    ("bit varying", "varbit"),
    ("boolean", "bool"),
    ("char varying", "varchar"),
    ("char", "bpchar"),
    ("character varying", "varchar"),
    ("character", "bpchar"),
    ("dec", "numeric"),
    ("decimal", "numeric"),
    ("double precision", "float8"),
    ("int", "int4"),
    ("integer", "int4"),
    ("nchar", "bpchar"),
    ("real", "float4"),
    ("serial", "int4"),
    ("serial2", "int2"),
    ("serial4", "int4"),
    ("serial8", "int8"),
    ("smallint", "int2"),
    ("smallserial", "int2"),
];

#[derive(Debug)]
pub(crate) struct Spelling {
    /// As in `pg_type`.
    pub(crate) name: String,
    /// The numbers in its parentheses.
    pub(crate) numbers: Vec<i32>,
    pub(crate) is_array: bool,
}

/// Whether there is such a type is for the caller to find out.
pub(crate) fn parse(cursor: &mut Cursor<'_>) -> Result<Option<Spelling>> {
    cursor.skip("pg_catalog.");
    let alias = ALIASES.iter().find(|alias| cursor.skip_words(alias.0));
    let Some(mut name) = alias.map_or_else(|| cursor.name(), |alias| Ok(Some(alias.1.to_owned())))? else {
        return Ok(None);
    };
    while name == "interval"
        && ["year", "month", "day", "hour", "minute", "second", "to"].iter().any(|word| cursor.skip_words(word))
    {}
    let mut numbers = parse_numbers(cursor)?;
    if name == "float" {
        name = if numbers.pop().is_some_and(|bits| bits <= 24) { "float4" } else { "float8" }.to_owned();
    }
    // A lone char has one character, and a lone bpchar any number.
    if alias.is_some() && name == "bpchar" && numbers.is_empty() {
        numbers.push(1);
    }
    if (name == "time" || name == "timestamp") && !cursor.skip_words("without time zone") {
        name += if cursor.skip_words("with time zone") { "tz" } else { "" };
    }
    let mut is_array = cursor.skip_words("ARRAY") | name.starts_with('_');
    while cursor.skip("[") {
        cursor.take_while(|digit| digit.is_ascii_digit());
        if !cursor.skip("]") {
            return Err(usage!("a bracket is not closed in the type {name}"));
        }
        is_array = true;
    }
    Ok(Some(Spelling { name: name.trim_start_matches('_').to_owned(), numbers, is_array }))
}

fn parse_numbers(cursor: &mut Cursor<'_>) -> Result<Vec<i32>> {
    const MOST: i32 = 83_886_080;
    let mut numbers = Vec::new();
    if !cursor.skip("(") {
        return Ok(numbers);
    }
    while numbers.is_empty() || cursor.skip(",") {
        let number = cursor.take_while(|digit| digit.is_ascii_digit() || digit == '-').parse().ok();
        let number = number.filter(|number| (-1000..=MOST).contains(number) && numbers.len() < 2);
        numbers.push(number.ok_or_else(|| usage!("a type has bad numbers in its parentheses"))?);
    }
    if !cursor.skip(")") {
        return Err(usage!("a type's parenthesis is not closed"));
    }
    Ok(numbers)
}
