//! The six comparisons, for every type.

use bytemuck::{Pod, Zeroable};

use super::narrow;
use crate::error::Result;
use crate::expr::function::{Call, Inputs, Kernel, MAX_ARGUMENTS, Prepared, Scalar, Shortcut, WRONG_ARGUMENTS};
use crate::expr::language::Comparison::{self, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
use crate::invariant::Invariant;
use crate::simd::{Lanes, groups, with_lanes};
use crate::tuple::Value;
use crate::types::{Class, HAS_NUMERIC, Padding, Type};
use crate::vector::{KeyRange, Literal, Outcome};

macro_rules! comparison {
    ($comparison:expr) => {
        Scalar { result: comparable, prepare: |inputs| prepare(inputs, $comparison) }
    };
}

impl Scalar {
    /// `=` of two integers, two floats, two kinds of text, dates and timestamps, or two values of any
    /// other one type.
    pub const EQUAL: Self = comparison!(Equal);
    /// `<>`, likewise.
    pub const NOT_EQUAL: Self = comparison!(NotEqual);
    /// `<`, likewise.
    pub const LESS: Self = comparison!(Less);
    /// `<=`, likewise.
    pub const LESS_OR_EQUAL: Self = comparison!(LessOrEqual);
    /// `>`, likewise.
    pub const GREATER: Self = comparison!(Greater);
    /// `>=`, likewise.
    pub const GREATER_OR_EQUAL: Self = comparison!(GreaterOrEqual);
}

impl Comparison {
    pub(in crate::expr) fn scalar(self) -> Scalar {
        match self {
            Equal => Scalar::EQUAL,
            NotEqual => Scalar::NOT_EQUAL,
            Less => Scalar::LESS,
            LessOrEqual => Scalar::LESS_OR_EQUAL,
            Greater => Scalar::GREATER,
            GreaterOrEqual => Scalar::GREATER_OR_EQUAL,
        }
    }
}

fn comparable(types: &[Type]) -> Result<Type> {
    let &[left, right] = types else { return Err(WRONG_ARGUMENTS) };
    left.expect_comparable(right)?;
    Ok(Type::Bool)
}

/// A comparison, turned so that a constant stands on the right.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Turned {
    /// For a constant word: the keys that pass. [`Shortcut::Range`] needs it to come first.
    range: KeyRange,
    /// Which argument is the left side.
    left: u32,
    /// The [`Comparison`]'s number.
    comparison: u32,
    /// For constant bytes: those without their padding.
    literal: Literal,
}

impl Turned {
    #[inline(always)]
    fn comparison(&self) -> Comparison {
        const ALL: [Comparison; 6] = [Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual];
        ALL.get(self.comparison.wrapping_sub(Less as u32) as usize).copied().or_fallback(Equal)
    }

    #[inline(always)]
    fn sides<'s, T>(&self, [first, second, ..]: &'s [T; MAX_ARGUMENTS]) -> (&'s T, &'s T) {
        if self.left == 0 { (first, second) } else { (second, first) }
    }
}

fn prepare(inputs: &Inputs<'_>, comparison: Comparison) -> Prepared {
    let is_numeric = HAS_NUMERIC && inputs[0].ty == Type::Numeric;
    let mut shortcut = if is_numeric { Shortcut::NumericComparison(comparison) } else { Shortcut::None };
    let is_mirrored = !matches!(inputs[0].constant, Value::Null);
    let comparison = if is_mirrored { comparison.mirrored() } else { comparison };
    let mut turned = Turned { left: is_mirrored.into(), comparison: comparison as u32, ..Zeroable::zeroed() };
    let (left, right) = turned.sides(inputs);
    let kernel: Kernel = match (left.ty.class(), right.constant) {
        (Class::Word(_), Value::Word(word)) => match passing_keys(comparison, right.ty.key_against(left.ty).of(word)) {
            Some(range) => {
                turned.range = range;
                if let Some(column) = left.column {
                    shortcut = Shortcut::Range { column, key: left.ty.key_against(right.ty) };
                }
                words_with_constant
            }
            None => |_, _| Ok(Outcome::NONE),
        },
        (Class::Word(_), _) => words,
        (Class::Numeric, Value::Null) if HAS_NUMERIC => numerics,
        (Class::Numeric, _) if HAS_NUMERIC => numerics_with_constant,
        (Class::Bytes(padding), constant) => match constant.bytes() {
            Some(constant) if Literal::can_equal(padding) && matches!(comparison, Equal | NotEqual) => {
                turned.literal = Literal::new(0, right.ty.padding().strip(constant));
                bytes_equal_to_constant
            }
            _ => bytes,
        },
        (Class::Bool | Class::Numeric | Class::Opaque, _) => booleans,
    };
    let mut prepared = Prepared::with(kernel, turned);
    prepared.shortcut = shortcut;
    prepared
}

/// The keys that pass, if any does. Those unequal to a key are a range too: from the
/// next one, around the end, to the one before it.
fn passing_keys(comparison: Comparison, key: i64) -> Option<KeyRange> {
    let (first, last) = match comparison {
        Equal => (key, key),
        NotEqual => (key.wrapping_add(1), key.wrapping_sub(1)),
        Less => (i64::MIN, key.checked_sub(1)?),
        LessOrEqual => (i64::MIN, key),
        Greater => (key.checked_add(1)?, i64::MAX),
        GreaterOrEqual => (key, i64::MAX),
    };
    Some(KeyRange::new(first, last))
}

fn booleans(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let turned = call.prepared::<Turned>()?;
    let (left, right) = turned.sides(&call.arguments);
    let (a, b) = (left.vector.bools()?, right.vector.bools()?);
    let truth = match turned.comparison() {
        Less => !a & b,
        Equal => !(a ^ b),
        LessOrEqual => !a | b,
        Greater => a & !b,
        NotEqual => a ^ b,
        GreaterOrEqual => a | !b,
    };
    Ok(Outcome::truth(truth & rows))
}

fn words_with_constant(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let turned = call.prepared::<Turned>()?;
    let (left, right) = turned.sides(&call.arguments);
    let datums = left.vector.words()?;
    let key = left.ty.key_against(right.ty);
    let scratch = &mut call.scratch[0];
    Ok(Outcome::truth(with_lanes!(call.backend, |isa| turned.range.find(
        isa,
        key.of_rows(isa, datums, rows, scratch),
        rows
    ))))
}

/// All six comparisons are `=` or `>`, with the sides swapped or the result inverted.
fn words(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let turned = call.prepared::<Turned>()?;
    let comparison = turned.comparison();
    let (left, right) = turned.sides(&call.arguments);
    let (left, right) = if matches!(comparison, Less | GreaterOrEqual) { (right, left) } else { (left, right) };
    let (left_datums, right_datums) = (left.vector.words()?, right.vector.words()?);
    let [left_room, right_room] = &mut *call.scratch;
    let found = with_lanes!(call.backend, |isa| {
        let a = left.ty.key_against(right.ty).of_rows(isa, left_datums, rows, left_room);
        let b = right.ty.key_against(left.ty).of_rows(isa, right_datums, rows, right_room);
        let mut found = 0;
        if matches!(comparison, Equal | NotEqual) {
            for first in groups(isa, rows) {
                found |= isa.equal_words(a, b, first) << first;
            }
        } else {
            for first in groups(isa, rows) {
                found |= isa.greater_words(a, b, first) << first;
            }
        }
        found
    });
    let is_inverted = matches!(comparison, NotEqual | LessOrEqual | GreaterOrEqual);
    Ok(Outcome::truth(rows & if is_inverted { !found } else { found }))
}

fn numerics(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let turned = call.prepared::<Turned>()?;
    let comparison = turned.comparison();
    let (left, right) = turned.sides(&call.arguments);
    let (a, b) = (left.vector.numerics()?, right.vector.numerics()?);
    let signs = passing_keys(comparison, 0).or_internal_error()?;
    let differences = &mut call.scratch[0];
    Ok(with_lanes!(call.backend, |isa| {
        let narrow = narrow::sum::<_, true>(isa, [a, b], rows, differences).rows;
        let wide = Outcome::of_each(rows & !narrow, |row| Some(comparison.holds(a.get(row).compare(b.get(row)))));
        wide | Outcome::truth(signs.find(isa, differences, narrow))
    }))
}

fn numerics_with_constant(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let turned = call.prepared::<Turned>()?;
    let (left, right) = turned.sides(&call.arguments);
    let values = left.vector.numerics()?;
    // Only the rows can tell their scale. A constant that can be brought to it is a range of their units.
    let units = right.vector.numerics()?.get(0).narrow_units_at(values.scale());
    let Some(range) = units.and_then(|units| passing_keys(turned.comparison(), units)) else {
        return numerics(call, rows);
    };
    let narrow = rows & values.narrow;
    let found = Outcome::truth(with_lanes!(call.backend, |isa| range.find(isa, &values.units, narrow)));
    if narrow == rows { Ok(found) } else { Ok(found | numerics(call, rows & !narrow)?) }
}

fn bytes_equal_to_constant(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let turned = call.prepared::<Turned>()?;
    let (left, right) = turned.sides(&call.arguments);
    let text = left.vector.bytes()?;
    let constant = right.vector.bytes()?.shared;
    let padding = left.ty.padding();
    let equal =
        with_lanes!(call.backend, |isa| turned.literal.find_equal(isa, constant, padding, text, rows, call.work));
    Ok(if turned.comparison() == Equal { equal } else { equal.negated(rows) })
}

fn bytes(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let turned = call.prepared::<Turned>()?;
    let comparison = turned.comparison();
    let (left, right) = turned.sides(&call.arguments);
    let (a, b) = (left.vector.bytes()?, right.vector.bytes()?);
    let (a_padding, b_padding) = (left.ty.padding(), right.ty.padding());
    let is_padded = a_padding != Padding::None || b_padding != Padding::None;
    let asks_equality = matches!(comparison, Equal | NotEqual);
    Ok(Outcome::of_each(rows, |row| {
        let (a_length, b_length) = (a.length(row), b.length(row));
        if asks_equality && !is_padded && a_length != b_length {
            return Some(comparison == NotEqual);
        }
        let (a, b) = (a.get(row)?, b.get(row)?);
        call.work.spend(if is_padded { a_length.max(b_length) } else { a_length.min(b_length) })?;
        Some(comparison.holds(a_padding.strip(a).cmp(b_padding.strip(b))))
    }))
}
