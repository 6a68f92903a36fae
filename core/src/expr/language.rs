//! The words that a plan is written in.

use core::cmp::Ordering;

/// An expression of a [`Plan`](super::Plan), and of the scans made from that plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Expr(pub(super) u32);

impl Expr {
    /// The expression with this [`Expr::number`]. Each use checks that the plan has it.
    pub const fn from_number(number: u32) -> Self {
        Self(number)
    }

    /// Its place in the plan, for hosts that keep expressions as plain integers.
    pub const fn number(self) -> u32 {
        self.0
    }

    pub(super) const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The six comparisons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    // The bits stand for greater, equal and less: the orderings in which the comparison holds.
    /// `<`
    Less = 0b001,
    /// `=`
    Equal = 0b010,
    /// `<=`
    LessOrEqual = 0b011,
    /// `>`
    Greater = 0b100,
    /// `<>`
    NotEqual = 0b101,
    /// `>=`
    GreaterOrEqual = 0b110,
}

impl Comparison {
    #[inline(always)]
    pub(super) fn holds(self, ordering: Ordering) -> bool {
        // Less, equal and greater are -1, 0 and 1, and so pick bits 0, 1 and 2.
        self as u8 >> (ordering as i8 + 1) & 1 != 0
    }

    /// The same test with its sides swapped.
    pub(super) fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Equal | Self::NotEqual => self,
        }
    }

    pub(super) fn negated(self) -> Self {
        match self {
            Self::Less => Self::GreaterOrEqual,
            Self::Equal => Self::NotEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::NotEqual => Self::Equal,
            Self::GreaterOrEqual => Self::Less,
        }
    }
}

/// Whether a comparison must hold for some or for every item of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// `ANY`. With [`Comparison::Equal`] it is `IN`.
    Any,
    /// `ALL`. With [`Comparison::NotEqual`] it is `NOT IN`.
    All,
}

/// The arithmetic operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arithmetic {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
}

/// The tests that never give NULL. Their negations are a `NOT` above them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Test {
    /// `IS NULL`, and for a boolean `IS UNKNOWN`. A composite value's fields are not looked at.
    Null,
    /// `IS TRUE`
    True,
    /// `IS FALSE`
    False,
}

/// How a text's bytes make up characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    /// UTF-8.
    #[default]
    Utf8,
    /// Each byte is one character.
    SingleByte,
}

/// Which letters have cases under a collation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cases {
    /// Those of the call's [table](super::Scalar::LOWER). Without one, ASCII letters have their usual cases, and a
    /// text with any other letter is undecided.
    #[default]
    Listed,
    /// Only ASCII letters, as under the C collation.
    Ascii,
}

/// What a function of text must know of the database and the collation, for [`Plan::call_with`](super::Plan::call_with).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TextRules {
    /// A `bytea` has single bytes, whatever this says.
    pub encoding: Encoding,
    /// For `lower`, `upper` and ILIKE.
    pub cases: Cases,
}
