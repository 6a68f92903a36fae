//! The nodes that a plan is made of.

use super::choice::Rule;
use super::function::{MAX_ARGUMENTS, Scalar};
use super::language::{Comparison, Expr, Quantifier, Test, TextRules};
use super::list::Membership;
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::tuple::Value;
use crate::types::Type;

pub(super) const NO_SUCH_EXPR: Error = Error::invalid(c"the plan has no such expression");

#[derive(Clone, Copy, Debug)]
pub(super) struct Node<'a> {
    pub(super) op: Op<'a>,
    pub(super) ty: Type,
    pub(super) depth: u8,
    pub(super) place: Place,
    /// Which one it is, of the vectors in that place.
    pub(super) register: u16,
    /// The last node that has this one as an operand, which bounds the search for its users.
    pub(super) last_user: u16,
}

/// Where a node's vector is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Nowhere,
    /// A boolean's values are a mask of its outcome.
    Outcome,
    /// A by-value column's stay where they were fetched to. Its register is the column.
    Fetched,
    Words,
    Numerics,
    Spans,
}

/// Operands always stand earlier in the plan than the node that uses them.
#[derive(Clone, Copy, Debug)]
pub(super) enum Op<'a> {
    Column(usize),
    /// `None` until it is bound.
    Constant(Option<Value<'a>>),
    Call(Application),
    /// `IS DISTINCT FROM`: a call of `<>` that has rules of its own for NULLs.
    Distinct(Application),
    Member(Member<'a>),
    Is(Expr, Test),
    Not(Expr),
    /// An AND ends at the first false operand and an OR at the first true one.
    Junction {
        ends_at: bool,
        operands: Links,
    },
    /// `CASE` and its kin.
    Choice {
        rule: Rule,
        operands: Links,
    },
    /// A strict function of these arguments, whose values the host supplies between calls.
    Supplied(Links),
}

/// Any number of operands: a range of the plan's links.
#[derive(Clone, Copy, Debug)]
pub(super) struct Links {
    pub(super) first: u32,
    pub(super) end: u32,
}

impl Links {
    #[inline(always)]
    pub(super) fn of(self, links: &[Expr]) -> Result<&[Expr]> {
        links.get(self.first as usize..self.end as usize).or_internal_error()
    }
}

/// A function with its arguments.
#[derive(Clone, Copy, Debug)]
pub(super) struct Application {
    pub(super) function: Scalar,
    pub(super) arguments: [Expr; MAX_ARGUMENTS],
    pub(super) count: u8,
    pub(super) rules: TextRules,
    /// Its place among the scan's prepared calls.
    pub(super) number: u16,
}

impl Application {
    #[inline(always)]
    pub(super) fn arguments(&self) -> &[Expr] {
        &self.arguments[..MAX_ARGUMENTS.min(self.count.into())]
    }
}

/// `operand comparison ANY (list)`, or `ALL`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member<'a> {
    pub(super) operand: Expr,
    pub(super) comparison: Comparison,
    pub(super) quantifier: Quantifier,
    pub(super) item_type: Type,
    pub(super) list: Binding<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Binding<'a> {
    Unbound,
    NullArray,
    List(&'a dyn Membership),
}
