//! Evaluates a condition for a batch. The library makes the tests, and this joins their masks.

use heapscan::expr::{self, Comparison, Expr, Plan, Scalar};
use heapscan::mask::rows;
use heapscan::tuple::Value;
use heapscan::types::Type;

use super::Batch;
use super::toast::Fetcher;
use crate::condition::{Condition, Test};
use crate::failure::{Failure, Result, failed};
use crate::print::{Stored, containers};
use crate::table::Place;
use crate::types::Kind;

/// A column, a cast, a constant and a call.
pub(super) const NODES_PER_TEST: usize = 4;

/// A row in neither is NULL.
#[derive(Clone, Copy, Default)]
struct Truth {
    yes: u64,
    no: u64,
}

impl Truth {
    fn of(yes: u64, among: u64) -> Self {
        Self { yes, no: among & !yes }
    }

    fn negated(self) -> Self {
        Self { yes: self.no, no: self.yes }
    }
}

pub(super) struct Filter<'a> {
    condition: &'a Condition,
    /// Where the partition has each of the table's columns.
    places: &'a [usize],
    /// The library's tests, in the order in which they stand.
    tests: Vec<Expr>,
    next_test: usize,
    /// How large a value the library can unpack, and how large a one it has met.
    pub(super) room: usize,
    pub(super) wanted_room: usize,
}

impl<'a> Filter<'a> {
    pub(super) fn new(condition: &'a Condition, places: &'a [usize], plan: &mut Plan<'a>) -> Result<Self> {
        let mut filter = Self { condition, places, tests: Vec::new(), next_test: 0, room: 0, wanted_room: 0 };
        filter.plan(condition, plan)?;
        Ok(filter)
    }

    fn plan(&mut self, condition: &'a Condition, plan: &mut Plan<'a>) -> Result<()> {
        match condition {
            Condition::All(parts) | Condition::Any(parts) => parts.iter().try_for_each(|part| self.plan(part, plan))?,
            Condition::Not(part) | Condition::Is(part, _) => self.plan(part, plan)?,
            Condition::Column(column, test) => self.tests.push(plan_test(self.places[*column], test, plan)?),
            Condition::System(..) | Condition::Members { .. } => {}
        }
        Ok(())
    }

    /// Those of `among` for which the condition is true.
    pub(super) fn keep(&mut self, batch: &mut Batch<'_, '_>, among: u64, fetcher: &mut Fetcher<'_>) -> Result<u64> {
        self.next_test = 0;
        Ok(self
            .evaluate(self.condition, batch, among, fetcher)
            .map_err(|failure| failure.within("cannot decide --where"))?
            .yes)
    }

    fn evaluate(
        &mut self,
        condition: &Condition,
        batch: &mut Batch<'_, '_>,
        among: u64,
        fetcher: &mut Fetcher<'_>,
    ) -> Result<Truth> {
        match condition {
            // OR is AND with all truths turned around. A part gets only the rows that those before it have left open.
            Condition::All(parts) | Condition::Any(parts) => {
                let turn = |truth: Truth| if matches!(condition, Condition::Any(_)) { truth.negated() } else { truth };
                let mut all = Truth::of(among, among);
                for part in parts {
                    let one = turn(self.evaluate(part, batch, among & !all.no, fetcher)?);
                    all = Truth { yes: all.yes & one.yes, no: all.no | one.no };
                }
                Ok(turn(all))
            }
            Condition::Not(part) => Ok(self.evaluate(part, batch, among, fetcher)?.negated()),
            Condition::Is(part, wanted) => {
                let Truth { yes, no } = self.evaluate(part, batch, among, fetcher)?;
                Ok(Truth::of(wanted.map_or(among & !yes & !no, |wanted| if wanted { yes } else { no }), among))
            }
            Condition::Column(column, _) => self.test(self.places[*column], batch, among, fetcher),
            Condition::System(place, comparison, constant) => {
                each_row(among, |row| Ok(holds(*comparison, system_word(batch, *place, row)?, *constant)))
            }
            Condition::Members { column, data_type, are_null } => {
                let Kind::Composite(members) = &data_type.kind else { unreachable!("only a composite has members") };
                each_row(among, |row| {
                    let (mut room, mut are_all) = (Vec::new(), true);
                    let line = batch.line(row);
                    let mut test = |value| match fetcher.contents(value, &mut room)? {
                        Value::Null => Ok(*are_null),
                        value => {
                            let note = |member: Value<'_>, _: &_| {
                                are_all &= matches!(member, Value::Null) == *are_null;
                                Ok(())
                            };
                            containers::visit_members(Stored::of(value)?, members, note).map(|()| are_all)
                        }
                    };
                    test(batch.frame.column(self.places[*column])?.value(row))
                        .map_err(|failure: Failure| failure.at_line(line))
                })
            }
        }
    }

    fn test(
        &mut self,
        column: usize,
        batch: &mut Batch<'_, '_>,
        among: u64,
        fetcher: &mut Fetcher<'_>,
    ) -> Result<Truth> {
        let test = self.tests[self.next_test];
        self.next_test += 1;
        if among == 0 {
            return Ok(Truth::default());
        }
        let outcome = batch.frame.evaluate(test, among, fetcher)?;
        let Some(row) = rows(outcome.undecided).next() else {
            return Ok(Truth::of(outcome.truth, among & !outcome.nulls));
        };
        // The library does not say why. Unpacking the value here shows either its damage or its size.
        let (line, mut room) = (batch.line(row), Vec::new());
        let unpacked = fetcher.contents(batch.frame.column(column)?.value(row), &mut room);
        self.wanted_room = unpacked.map_err(|failure| failure.at_line(line))?.bytes().map_or(0, <[u8]>::len);
        Err(failed!("a value is damaged").at_line(line))
    }
}

fn plan_test<'a>(column: usize, test: &'a Test, plan: &mut Plan<'a>) -> heapscan::Result<Expr> {
    match test {
        Test::IsNull => {
            let value = plan.column(column, Type::Other)?;
            plan.is(value, expr::Test::Null)
        }
        Test::Compare { column_type, comparison, constant_type, constant } => {
            let mut value = plan.column(column, *column_type)?;
            if *constant_type == Type::Numeric && *column_type != Type::Numeric {
                value = plan.cast(value, Type::Numeric)?;
            }
            let constant = plan.constant(*constant_type, constant.value())?;
            plan.compare(value, *comparison, constant)
        }
        Test::Like { column_type, pattern, rules, folds } => {
            let arguments = [plan.column(column, *column_type)?, plan.constant(Type::Text, Value::Bytes(pattern))?];
            plan.call_with(if *folds { Scalar::ILIKE } else { Scalar::LIKE }, *rules, &arguments)
        }
    }
}

fn each_row(among: u64, mut test: impl FnMut(usize) -> Result<bool>) -> Result<Truth> {
    let yes = rows(among).try_fold(0, |yes, row| test(row).map(|passes| yes | u64::from(passes) << row))?;
    Ok(Truth::of(yes, among))
}

fn system_word(batch: &Batch<'_, '_>, place: Place, row: usize) -> Result<u64> {
    Ok(if place == Place::Ctid {
        batch.block << 16 | u64::from(batch.line(row))
    } else {
        batch.xid(place, row)?.into()
    })
}

fn holds(comparison: Comparison, left: u64, right: u64) -> bool {
    match comparison {
        Comparison::Less => left < right,
        Comparison::LessOrEqual => left <= right,
        Comparison::Equal => left == right,
        Comparison::NotEqual => left != right,
        Comparison::GreaterOrEqual => left >= right,
        Comparison::Greater => left > right,
    }
}
