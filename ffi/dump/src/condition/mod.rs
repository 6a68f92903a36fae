//! `--where`: the part of SQL whose answer the files alone decide. Anything else is refused with its cause.

mod literal;
mod parser;
mod subject;

use std::sync::Arc;

use heapscan::expr::{Comparison, TextRules};
use heapscan::types::Type;
pub(crate) use literal::Literal;

use crate::table::{Constant, Place};
use crate::types::DataType;

/// Their nodes then fit a plan.
const MOST_TESTS: usize = 2000;
const MOST_DEPTH: usize = 100;

#[derive(Clone, Debug)]
pub(crate) enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
    /// `IS TRUE`, `IS FALSE`, or with `None` `IS UNKNOWN`.
    Is(Box<Condition>, Option<bool>),
    /// The library evaluates these.
    Column(usize, Test),
    /// A `ctid` is its block above 16 bits of line.
    System(Place, Comparison, u64),
    /// Whether all members of a composite are NULL, or whether none is.
    Members {
        column: usize,
        data_type: Arc<DataType>,
        are_null: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum Test {
    IsNull,
    Compare { column_type: Type, comparison: Comparison, constant_type: Type, constant: Constant },
    Like { column_type: Type, pattern: Vec<u8>, rules: TextRules, folds: bool },
}

impl Condition {
    /// One for each test.
    pub(crate) fn list_places(&self, places: &mut Vec<Place>) {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|part| part.list_places(places)),
            Self::Not(part) | Self::Is(part, _) => part.list_places(places),
            Self::Column(column, _) | Self::Members { column, .. } => places.push(Place::Column(*column)),
            Self::System(place, ..) => places.push(*place),
        }
    }

    fn negated_if(self, is_negated: bool) -> Self {
        if is_negated { Self::Not(Box::new(self)) } else { self }
    }
}
