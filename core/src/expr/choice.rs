//! `CASE`, `COALESCE`, `NULLIF`, `GREATEST` and `LEAST`: each row takes the value of one of the operands.
//!
//! A rule asks for an operand only in the rows for which the server would evaluate it, so a row is undecided
//! only by an operand that it gets to. A value that is compressed or out of line is passed on as it is.

use super::function::{Call, Kernel};
use super::language::Expr;
use super::node::{Node, Op};
use crate::error::Result;
use crate::invariant::broken;
use crate::mask::{bit, rows};
use crate::simd::{Lanes, with_lanes};
use crate::types::HAS_NUMERIC;
use crate::vector::{Bytes, BytesWriter, Numerics, Outcome, Output, Spans, Vector};
use crate::work::Work;

/// What a rule can do with its operands.
pub(super) trait Alternatives {
    /// Evaluates an operand.
    fn outcome(&mut self, operand: Expr, rows: u64) -> Result<Outcome>;

    /// Runs a loop from an operand, which has a value in `rows`, to the choice's own vector. Its prepared
    /// data is the operand's [`origin`].
    fn run(&mut self, kernel: Kernel, operand: Expr, rows: u64) -> Result<Outcome>;
}

/// The origin of an operand that is a choice itself, and has one for each row.
const BY_ROW: u32 = u32::MAX;

/// The node that has the stored form of an operand's packed rows.
pub(super) fn origin(operand: Expr, node: &Node<'_>) -> u32 {
    if matches!(node.op, Op::Choice { .. }) { BY_ROW } else { operand.index() as u32 }
}

/// A node holds its rule as a pointer, so that a program links only those that it plans.
pub(super) type Rule = fn(&mut dyn Alternatives, &[Expr], u64) -> Result<Outcome>;

/// Makes an operand the result in `rows`.
fn take(alternatives: &mut dyn Alternatives, operand: Expr, rows: u64) -> Result<Outcome> {
    if rows == 0 {
        return Ok(Outcome::NONE);
    }
    let outcome = alternatives.outcome(operand, rows)?;
    let gaps = Outcome::null(outcome.nulls) | Outcome::undecided(outcome.undecided);
    Ok(gaps | alternatives.run(copy, operand, outcome.valued(rows))?)
}

/// The operands are pairs of a condition and its result, and then perhaps the result for all other rows.
pub(super) fn case(alternatives: &mut dyn Alternatives, operands: &[Expr], rows: u64) -> Result<Outcome> {
    let (arms, otherwise) = operands.as_chunks::<2>();
    let mut chosen = Outcome::NONE;
    let mut open = rows;
    for &[condition, result] in arms {
        if open == 0 {
            break;
        }
        let tested = alternatives.outcome(condition, open)?;
        chosen = chosen | Outcome::undecided(tested.undecided) | take(alternatives, result, tested.truth)?;
        open &= !tested.truth & !tested.undecided;
    }
    match otherwise {
        &[result] => Ok(chosen | take(alternatives, result, open)?),
        _ => Ok(chosen | Outcome::null(open)),
    }
}

pub(super) fn coalesce(alternatives: &mut dyn Alternatives, operands: &[Expr], rows: u64) -> Result<Outcome> {
    let mut chosen = Outcome::NONE;
    let mut open = rows;
    for &operand in operands {
        let taken = take(alternatives, operand, open)?;
        open = taken.nulls;
        chosen = chosen | (taken & !open);
    }
    Ok(chosen | Outcome::null(open))
}

/// The operands are the two sides, and the test that they are equal.
pub(super) fn null_if(alternatives: &mut dyn Alternatives, operands: &[Expr], rows: u64) -> Result<Outcome> {
    let &[left, _, are_equal] = operands else { return Err(broken()) };
    let tested = alternatives.outcome(are_equal, rows)?;
    let kept = take(alternatives, left, rows & !tested.truth & !tested.undecided)?;
    Ok(kept | Outcome::null(tested.truth) | Outcome::undecided(tested.undecided))
}

/// The operands are the two sides, and the test that the right one wins. NULL loses, and a tie keeps the left.
pub(super) fn extreme(alternatives: &mut dyn Alternatives, operands: &[Expr], rows: u64) -> Result<Outcome> {
    let &[left, right, right_wins] = operands else { return Err(broken()) };
    let tested = alternatives.outcome(right_wins, rows)?;
    let from_right = tested.truth | alternatives.outcome(left, tested.nulls)?.nulls;
    let from_left = rows & !from_right & !tested.undecided;
    let taken = take(alternatives, left, from_left)? | take(alternatives, right, from_right)?;
    Ok(taken | Outcome::undecided(tested.undecided))
}

fn copy(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    match (&call.arguments[0].vector, &mut call.output) {
        (Vector::Bools(truth), _) => return Ok(Outcome::truth(truth & rows)),
        (Vector::Bytes(from), Output::Bytes(to)) => {
            pass_on_packed(from.spans, to.spans, rows & !from.spans.available(), *call.prepared.data()?);
            return Ok(copy_bytes(from, to, rows, call.work));
        }
        (Vector::Words(from), Output::Words(to)) => with_lanes!(call.backend, |isa| to.copy_rows(isa, from, rows)),
        (Vector::Numerics(from), Output::Numerics(to)) if HAS_NUMERIC => {
            with_lanes!(call.backend, |isa| copy_numerics(isa, from, to, rows))
        }
        (Vector::Opaque, _) => {}
        _ => return Err(broken()),
    }
    Ok(Outcome::NONE)
}

#[inline(always)]
fn copy_numerics<L: Lanes>(isa: L, from: &Numerics, to: &mut Numerics, wanted: u64) {
    // Alternatives of two scales, as with `ELSE 0`, cannot both be narrow. The one with decimals is the column.
    to.use_scale(to.scale().max(from.scale()));
    let narrow = if from.scale() == to.scale() { wanted & from.narrow } else { 0 };
    to.units.copy_rows(isa, &from.units, narrow);
    to.narrow |= narrow;
    for row in rows(wanted & !narrow) {
        to.set(row, from.get(row));
    }
}

fn pass_on_packed(from: &Spans, to: &mut Spans, packed: u64, origin: u32) {
    for row in rows(packed) {
        to.start[row] = if origin == BY_ROW { from.start[row] } else { origin };
        to.length[row] = from.length[row];
    }
}

/// Only a constant's contents are copied, and once for all its rows.
fn copy_bytes(from: &Bytes<'_>, to: &mut BytesWriter<'_>, wanted: u64, work: &mut Work) -> Outcome {
    let in_page = wanted & from.spans.in_page;
    let in_buffer = wanted & from.spans.in_buffer & !in_page;
    let mut shared = wanted & from.spans.shared & !in_page & !in_buffer;
    for row in rows(in_page | in_buffer) {
        to.spans.start[row] = from.spans.start[row];
        to.spans.length[row] = from.spans.length[row];
    }
    if let Some(first) = rows(shared).next() {
        if work.spend(from.shared.len()).and_then(|()| to.push(first, from.shared)).is_none() {
            shared = 0;
        }
        for row in rows(shared & !bit(first)) {
            to.spans.start[row] = to.spans.start[first];
            to.spans.length[row] = to.spans.length[first];
        }
    }
    to.spans.in_page = (to.spans.in_page & !wanted) | in_page;
    to.spans.in_buffer = (to.spans.in_buffer & !wanted) | in_buffer | shared;
    Outcome::undecided(wanted & from.spans.available() & !to.spans.available())
}
