//! Functions in expressions. All of them go through one entry point.

use core::ffi::c_void;

use heapscan_core::expr::{Cases, Encoding, Expr, Scalar, TextRules};
use heapscan_core::types::ZoneSpan;

use crate::plan::{add, heapscan_expr, heapscan_plan};
use crate::status::{Failure, Result, heapscan_error, heapscan_status, variant};

/// A strict function of one row's values: HEAPSCAN_SCALAR_*.
pub type heapscan_scalar = u32;
/// `=` of two integers, two floats, two kinds of text, dates and timestamps, or any other one type.
pub const HEAPSCAN_SCALAR_EQUAL: heapscan_scalar = 1;
/// `<>`, likewise.
pub const HEAPSCAN_SCALAR_NOT_EQUAL: heapscan_scalar = 2;
/// `<`, likewise.
pub const HEAPSCAN_SCALAR_LESS: heapscan_scalar = 3;
/// `<=`, likewise.
pub const HEAPSCAN_SCALAR_LESS_OR_EQUAL: heapscan_scalar = 4;
/// `>`, likewise.
pub const HEAPSCAN_SCALAR_GREATER: heapscan_scalar = 5;
/// `>=`, likewise.
pub const HEAPSCAN_SCALAR_GREATER_OR_EQUAL: heapscan_scalar = 6;
/// `+` of two integers, two floats or two numerics. The result has the wider type.
pub const HEAPSCAN_SCALAR_ADD: heapscan_scalar = 7;
/// `-`, likewise.
pub const HEAPSCAN_SCALAR_SUBTRACT: heapscan_scalar = 8;
/// `*`, likewise.
pub const HEAPSCAN_SCALAR_MULTIPLY: heapscan_scalar = 9;
/// `-` of one integer, float or numeric.
pub const HEAPSCAN_SCALAR_NEGATE: heapscan_scalar = 10;
/// `text LIKE pattern`, with the backslash as escape, and the same of two byteas. A char(n) keeps its trailing spaces.
pub const HEAPSCAN_SCALAR_LIKE: heapscan_scalar = 11;
/// Any number, bool, text or jsonb as int4. Text is undecided unless it is plain decimal notation.
pub const HEAPSCAN_SCALAR_TO_INT4: heapscan_scalar = 13;
/// Any number, text or jsonb as int8.
pub const HEAPSCAN_SCALAR_TO_INT8: heapscan_scalar = 14;
/// The same as float4.
pub const HEAPSCAN_SCALAR_TO_FLOAT4: heapscan_scalar = 15;
/// The same as float8.
pub const HEAPSCAN_SCALAR_TO_FLOAT8: heapscan_scalar = 16;
/// The same as numeric.
pub const HEAPSCAN_SCALAR_TO_NUMERIC: heapscan_scalar = 17;
/// An integer or a uuid as text, or a char(n) or a name without its padding. The results take room in the
/// decompression buffer.
pub const HEAPSCAN_SCALAR_TO_TEXT: heapscan_scalar = 18;
/// Like HEAPSCAN_SCALAR_TO_INT8, as int2.
pub const HEAPSCAN_SCALAR_TO_INT2: heapscan_scalar = 19;
/// An int4, text or jsonb as bool.
pub const HEAPSCAN_SCALAR_TO_BOOL: heapscan_scalar = 20;
/// A numeric as numeric(precision, scale). The second argument is the server's type modifier, as int4.
pub const HEAPSCAN_SCALAR_LIMIT_NUMERIC: heapscan_scalar = 21;
/// `/` of two integers, two floats or two numerics. The result has the wider type.
pub const HEAPSCAN_SCALAR_DIVIDE: heapscan_scalar = 22;
/// `%` of two integers or two numerics.
pub const HEAPSCAN_SCALAR_MODULO: heapscan_scalar = 23;
/// abs of an integer, a float or a numeric.
pub const HEAPSCAN_SCALAR_ABS: heapscan_scalar = 24;
/// round of a float8 or a numeric. A numeric may be followed by its decimals, as int4.
pub const HEAPSCAN_SCALAR_ROUND: heapscan_scalar = 25;
/// trunc, likewise.
pub const HEAPSCAN_SCALAR_TRUNC: heapscan_scalar = 26;
/// floor, likewise.
pub const HEAPSCAN_SCALAR_FLOOR: heapscan_scalar = 27;
/// ceil, likewise.
pub const HEAPSCAN_SCALAR_CEIL: heapscan_scalar = 28;
/// `&` of two integers of one type.
pub const HEAPSCAN_SCALAR_BIT_AND: heapscan_scalar = 29;
/// `|`, likewise.
pub const HEAPSCAN_SCALAR_BIT_OR: heapscan_scalar = 30;
/// `#`, likewise.
pub const HEAPSCAN_SCALAR_BIT_XOR: heapscan_scalar = 31;
/// A timestamp as date, or a timestamptz that is followed by a zone: see heapscan_zone_span. All functions of
/// dates and timestamps leave years before 1 and after 290,000 or so undecided.
pub const HEAPSCAN_SCALAR_TO_DATE: heapscan_scalar = 32;
/// The same as time.
pub const HEAPSCAN_SCALAR_TO_TIME: heapscan_scalar = 33;
/// A date as timestamp, or a timestamptz that is followed by a zone.
pub const HEAPSCAN_SCALAR_TO_TIMESTAMP: heapscan_scalar = 34;
/// A date or a timestamp, followed by a zone, as timestamptz.
pub const HEAPSCAN_SCALAR_TO_TIMESTAMPTZ: heapscan_scalar = 35;
/// `+` of a date and an int4, or of a date or a timestamp and an interval. For a timestamptz a zone follows.
pub const HEAPSCAN_SCALAR_ADD_TO_MOMENT: heapscan_scalar = 36;
/// `-`, likewise, and of two dates or two timestamps. Intervals take room in the decompression buffer.
pub const HEAPSCAN_SCALAR_SUBTRACT_FROM_MOMENT: heapscan_scalar = 37;
/// date_bin of a stride, a timestamp and an origin.
pub const HEAPSCAN_SCALAR_DATE_BIN: heapscan_scalar = 38;
/// extract of a unit's name, as a text constant, and a date or a timestamp. For a timestamptz a zone follows.
/// Infinities are undecided, as are `julian` and the zone's own fields. Of an interval it gives epoch, year, month,
/// day and the fields of the clock.
pub const HEAPSCAN_SCALAR_EXTRACT: heapscan_scalar = 39;
/// date_part, likewise but not for a date.
pub const HEAPSCAN_SCALAR_DATE_PART: heapscan_scalar = 40;
/// date_trunc, likewise but only for timestamps. Infinities stay as they are.
pub const HEAPSCAN_SCALAR_DATE_TRUNC: heapscan_scalar = 41;
/// octet_length of a text, a char(n) or a bytea.
pub const HEAPSCAN_SCALAR_OCTET_LENGTH: heapscan_scalar = 42;
/// length. That of a char(n) leaves out its trailing spaces.
pub const HEAPSCAN_SCALAR_LENGTH: heapscan_scalar = 43;
/// substring of a text or a bytea, a start and perhaps a count. Both are int4. With a count, and for left and
/// starts_with, a value that is compressed is undecided.
pub const HEAPSCAN_SCALAR_SUBSTRING: heapscan_scalar = 45;
/// left.
pub const HEAPSCAN_SCALAR_LEFT: heapscan_scalar = 47;
/// right.
pub const HEAPSCAN_SCALAR_RIGHT: heapscan_scalar = 49;
/// starts_with, or `^@`, of two texts.
pub const HEAPSCAN_SCALAR_STARTS_WITH: heapscan_scalar = 51;
/// lower of any kind of text, and perhaps a table of the collation's cases: see heapscan_case. The results take room
/// in the decompression buffer.
pub const HEAPSCAN_SCALAR_LOWER: heapscan_scalar = 52;
/// upper, likewise.
pub const HEAPSCAN_SCALAR_UPPER: heapscan_scalar = 53;
/// `text ILIKE pattern`, perhaps followed by the table of lower. It folds only ASCII letters. Where that is not enough
/// a row is undecided: for a pattern that is not ASCII, or under Turkish rules. LIKE of both sides in lower case
/// serves those.
pub const HEAPSCAN_SCALAR_ILIKE: heapscan_scalar = 54;
/// `->` of a jsonb and a key as text or an index as int4. With a bytea it is `#>`: that holds the steps of the
/// path, each ended by a zero byte. A scalar takes room in the decompression buffer.
pub const HEAPSCAN_SCALAR_JSONB_GET: heapscan_scalar = 59;
/// `->>` or `#>>`, likewise. An object or an array, which would have to be printed, is undecided.
pub const HEAPSCAN_SCALAR_JSONB_GET_TEXT: heapscan_scalar = 60;
/// jsonb_typeof.
pub const HEAPSCAN_SCALAR_JSONB_TYPEOF: heapscan_scalar = 61;
/// `?` of a jsonb and a text.
pub const HEAPSCAN_SCALAR_JSONB_EXISTS: heapscan_scalar = 62;
/// `@>` of two jsonb values.
pub const HEAPSCAN_SCALAR_JSONB_CONTAINS: heapscan_scalar = 63;
/// `(value ->> key)::numeric` without the text between the two. The key must be a constant.
pub const HEAPSCAN_SCALAR_JSONB_GET_NUMERIC: heapscan_scalar = 64;
/// `=` of two jsonb values.
pub const HEAPSCAN_SCALAR_JSONB_EQUAL: heapscan_scalar = 65;
/// `||` of two or three texts. The results take room in the decompression buffer.
pub const HEAPSCAN_SCALAR_CONCAT: heapscan_scalar = 66;
/// btrim of a text, and perhaps the characters to take away. In UTF-8 those must be ASCII.
pub const HEAPSCAN_SCALAR_TRIM: heapscan_scalar = 67;
/// ltrim, likewise.
pub const HEAPSCAN_SCALAR_TRIM_LEFT: heapscan_scalar = 68;
/// rtrim, likewise.
pub const HEAPSCAN_SCALAR_TRIM_RIGHT: heapscan_scalar = 69;
/// strpos of a text and what to look for.
pub const HEAPSCAN_SCALAR_POSITION: heapscan_scalar = 70;
/// split_part of a text, a delimiter and an int4.
pub const HEAPSCAN_SCALAR_SPLIT_PART: heapscan_scalar = 71;
/// replace of three texts. The results take room in the decompression buffer.
pub const HEAPSCAN_SCALAR_REPLACE: heapscan_scalar = 72;
/// to_char of a timestamp and a constant pattern. For a timestamptz a zone follows. Years past 9999 are undecided, and
/// so are all rows unless heapscan_to_char_takes the pattern.
pub const HEAPSCAN_SCALAR_TO_CHAR: heapscan_scalar = 73;
/// The stored bytes of any kind of text, a uuid, a jsonb or an interval, as bytea.
pub const HEAPSCAN_SCALAR_TO_BYTEA: heapscan_scalar = 74;

/// What a function of text must know of the database and the collation: any of HEAPSCAN_TEXT_*, or 0.
pub type heapscan_text_rules = u32;
/// Each byte is one character. Without this, text is UTF-8.
pub const HEAPSCAN_TEXT_SINGLE_BYTE: heapscan_text_rules = 1;
/// Only ASCII letters have cases, as under the C collation. Without this or a table of cases, ASCII letters have their
/// usual cases, and a text with any other letter is undecided.
pub const HEAPSCAN_TEXT_ASCII_CASES: heapscan_text_rules = 2;

/// What lower or upper makes of one character.
///
/// Those functions take a table as a bytea constant whose bytes are an array of these, for each character from number
/// 0 on. A text with a character past its end is undecided, apart from common punctuation, signs and the scripts of
/// East Asia.
#[repr(C)]
pub struct heapscan_case {
    /// How many of `bytes` it becomes. Give 0 to a character whose case depends on a neighbour, or bears on a
    /// neighbour's. A text that has it is undecided.
    pub length: u8,
    /// In the text's encoding.
    pub bytes: [u8; 7],
}
static_assertions::assert_eq_size!(heapscan_case, [u8; 8]);

/// A stretch of time in which a zone's clocks do not change. It lasts until the next one starts.
///
/// A function takes a zone as a bytea constant whose bytes are an array of these, in order. A local time counts
/// as part of the last span that has started by that span's own clocks, which is how the server settles one
/// that is skipped or repeated. That takes offsets of less than a day, and spans of at least two days. Around
/// other changes give a span whose offset is INT64_MIN, with two days to spare at either end. Rows in such a
/// span, or before the first, are undecided.
#[repr(C)]
pub struct heapscan_zone_span {
    /// Its first instant, as a timestamptz. That of the first span may be INT64_MIN.
    pub start: i64,
    /// How many microseconds its clocks are ahead of UTC.
    pub offset: i64,
}
static_assertions::assert_eq_size!(heapscan_zone_span, ZoneSpan);

const SCALARS: &[(heapscan_scalar, Scalar)] = &[
    (HEAPSCAN_SCALAR_EQUAL, Scalar::EQUAL),
    (HEAPSCAN_SCALAR_NOT_EQUAL, Scalar::NOT_EQUAL),
    (HEAPSCAN_SCALAR_LESS, Scalar::LESS),
    (HEAPSCAN_SCALAR_LESS_OR_EQUAL, Scalar::LESS_OR_EQUAL),
    (HEAPSCAN_SCALAR_GREATER, Scalar::GREATER),
    (HEAPSCAN_SCALAR_GREATER_OR_EQUAL, Scalar::GREATER_OR_EQUAL),
    (HEAPSCAN_SCALAR_ADD, Scalar::ADD),
    (HEAPSCAN_SCALAR_SUBTRACT, Scalar::SUBTRACT),
    (HEAPSCAN_SCALAR_MULTIPLY, Scalar::MULTIPLY),
    (HEAPSCAN_SCALAR_NEGATE, Scalar::NEGATE),
    (HEAPSCAN_SCALAR_LIKE, Scalar::LIKE),
    (HEAPSCAN_SCALAR_TO_INT4, Scalar::TO_INT4),
    (HEAPSCAN_SCALAR_TO_INT8, Scalar::TO_INT8),
    (HEAPSCAN_SCALAR_TO_FLOAT4, Scalar::TO_FLOAT4),
    (HEAPSCAN_SCALAR_TO_FLOAT8, Scalar::TO_FLOAT8),
    (HEAPSCAN_SCALAR_TO_NUMERIC, Scalar::TO_NUMERIC),
    (HEAPSCAN_SCALAR_TO_TEXT, Scalar::TO_TEXT),
    (HEAPSCAN_SCALAR_TO_INT2, Scalar::TO_INT2),
    (HEAPSCAN_SCALAR_TO_BOOL, Scalar::TO_BOOL),
    (HEAPSCAN_SCALAR_LIMIT_NUMERIC, Scalar::LIMIT_NUMERIC),
    (HEAPSCAN_SCALAR_DIVIDE, Scalar::DIVIDE),
    (HEAPSCAN_SCALAR_MODULO, Scalar::MODULO),
    (HEAPSCAN_SCALAR_ABS, Scalar::ABS),
    (HEAPSCAN_SCALAR_ROUND, Scalar::ROUND),
    (HEAPSCAN_SCALAR_TRUNC, Scalar::TRUNC),
    (HEAPSCAN_SCALAR_FLOOR, Scalar::FLOOR),
    (HEAPSCAN_SCALAR_CEIL, Scalar::CEIL),
    (HEAPSCAN_SCALAR_BIT_AND, Scalar::BIT_AND),
    (HEAPSCAN_SCALAR_BIT_OR, Scalar::BIT_OR),
    (HEAPSCAN_SCALAR_BIT_XOR, Scalar::BIT_XOR),
    (HEAPSCAN_SCALAR_TO_DATE, Scalar::TO_DATE),
    (HEAPSCAN_SCALAR_TO_TIME, Scalar::TO_TIME),
    (HEAPSCAN_SCALAR_TO_TIMESTAMP, Scalar::TO_TIMESTAMP),
    (HEAPSCAN_SCALAR_TO_TIMESTAMPTZ, Scalar::TO_TIMESTAMPTZ),
    (HEAPSCAN_SCALAR_ADD_TO_MOMENT, Scalar::ADD_TO_MOMENT),
    (HEAPSCAN_SCALAR_SUBTRACT_FROM_MOMENT, Scalar::SUBTRACT_FROM_MOMENT),
    (HEAPSCAN_SCALAR_DATE_BIN, Scalar::DATE_BIN),
    (HEAPSCAN_SCALAR_EXTRACT, Scalar::EXTRACT),
    (HEAPSCAN_SCALAR_DATE_PART, Scalar::DATE_PART),
    (HEAPSCAN_SCALAR_DATE_TRUNC, Scalar::DATE_TRUNC),
    (HEAPSCAN_SCALAR_OCTET_LENGTH, Scalar::OCTET_LENGTH),
    (HEAPSCAN_SCALAR_LENGTH, Scalar::LENGTH),
    (HEAPSCAN_SCALAR_SUBSTRING, Scalar::SUBSTRING),
    (HEAPSCAN_SCALAR_LEFT, Scalar::LEFT),
    (HEAPSCAN_SCALAR_RIGHT, Scalar::RIGHT),
    (HEAPSCAN_SCALAR_STARTS_WITH, Scalar::STARTS_WITH),
    (HEAPSCAN_SCALAR_LOWER, Scalar::LOWER),
    (HEAPSCAN_SCALAR_UPPER, Scalar::UPPER),
    (HEAPSCAN_SCALAR_ILIKE, Scalar::ILIKE),
    (HEAPSCAN_SCALAR_JSONB_GET, Scalar::JSONB_GET),
    (HEAPSCAN_SCALAR_JSONB_GET_TEXT, Scalar::JSONB_GET_TEXT),
    (HEAPSCAN_SCALAR_JSONB_TYPEOF, Scalar::JSONB_TYPEOF),
    (HEAPSCAN_SCALAR_JSONB_EXISTS, Scalar::JSONB_EXISTS),
    (HEAPSCAN_SCALAR_JSONB_CONTAINS, Scalar::JSONB_CONTAINS),
    (HEAPSCAN_SCALAR_JSONB_GET_NUMERIC, Scalar::JSONB_GET_NUMERIC),
    (HEAPSCAN_SCALAR_JSONB_EQUAL, Scalar::JSONB_EQUAL),
    (HEAPSCAN_SCALAR_CONCAT, Scalar::CONCAT),
    (HEAPSCAN_SCALAR_TRIM, Scalar::TRIM),
    (HEAPSCAN_SCALAR_TRIM_LEFT, Scalar::TRIM_LEFT),
    (HEAPSCAN_SCALAR_TRIM_RIGHT, Scalar::TRIM_RIGHT),
    (HEAPSCAN_SCALAR_POSITION, Scalar::POSITION),
    (HEAPSCAN_SCALAR_SPLIT_PART, Scalar::SPLIT_PART),
    (HEAPSCAN_SCALAR_REPLACE, Scalar::REPLACE),
    (HEAPSCAN_SCALAR_TO_CHAR, Scalar::TO_CHAR),
    (HEAPSCAN_SCALAR_TO_BYTEA, Scalar::TO_BYTEA),
];

/// A function of other expressions. It is NULL where one of them is, and undecided where the server would
/// raise an error. Text is taken to be UTF-8.
///
/// A program that calls this links every function. A firmware is smaller with heapscan_plan_compare and its like.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_call(
    plan: *mut heapscan_plan,
    function: heapscan_scalar,
    arguments: *const heapscan_expr,
    count: usize,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { heapscan_plan_call_with(plan, function, 0, arguments, count, expr, error) }
}

/// heapscan_plan_call for text of any encoding and collation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_call_with(
    plan: *mut heapscan_plan,
    function: heapscan_scalar,
    rules: heapscan_text_rules,
    arguments: *const heapscan_expr,
    count: usize,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    // An `Expr` is its number, and any number is one.
    let arguments = arguments.cast::<Expr>();
    unsafe {
        add(plan, expr, error, |plan| {
            let function = variant(SCALARS, function, c"unknown function")?;
            Ok(plan.call_with(function, rules_from(rules)?, arg!(inputs, arguments, count))?)
        })
    }
}

fn rules_from(rules: heapscan_text_rules) -> Result<TextRules> {
    if rules & !(HEAPSCAN_TEXT_SINGLE_BYTE | HEAPSCAN_TEXT_ASCII_CASES) != 0 {
        return Err(Failure::invalid(c"unknown rules of text"));
    }
    Ok(TextRules {
        encoding: if rules & HEAPSCAN_TEXT_SINGLE_BYTE != 0 { Encoding::SingleByte } else { Encoding::Utf8 },
        cases: if rules & HEAPSCAN_TEXT_ASCII_CASES != 0 { Cases::Ascii } else { Cases::Listed },
    })
}

/// Whether a pattern of `length` bytes has only YYYY, YY, IYYY, Q, MM, WW, IW, DDD, DD, HH24, HH12, HH, MI, SS, MS and
/// US, with punctuation or quoted ASCII between them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_to_char_takes(pattern: *const c_void, length: usize) -> bool {
    let pattern = pattern.cast::<u8>();
    let takes = || -> Result<bool> { Ok(Scalar::to_char_takes(unsafe { arg!(inputs, pattern, length) })) };
    takes().unwrap_or(false)
}
