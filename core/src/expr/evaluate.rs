//! Walking an expression for one batch, in the order in which the server would for each row.
//!
//! NULLs, undecided rows and registers are handled here, once for all functions.

use super::choice::{Alternatives, origin};
use super::columns::Source;
use super::function::{Call, Kernel, Prepared, Shortcut};
use super::language::{Expr, Quantifier, Test};
use super::node::{Application, Binding, Member, NO_SUCH_EXPR, Node, Op, Place};
use super::operators::Operators;
use super::registers::{Registers, Task};
use super::unpack::Unpacker;
use crate::error::Result;
use crate::input::{Columns, Input};
use crate::invariant::{Invariant, broken};
use crate::simd::with_lanes;
use crate::types::{HAS_NUMERIC, SortKey, Type};
use crate::vector::{KeyRange, Outcome, Values, Vector};
use crate::work::Work;

/// Finding a key reads the entries and the keys of a `jsonb`, which come first. So much of it is prefetched.
const JSONB_FRONT: u32 = 160;

/// A program at work on one input. It is built for a known `I`, and its methods take `dyn Input`, so their code
/// exists once.
#[derive(Debug)]
pub(crate) struct Evaluator<'s, I: ?Sized = dyn Input + 's> {
    pub(super) nodes: &'s [Node<'s>],
    pub(super) links: &'s [Expr],
    pub(super) prepared: &'s [Prepared],
    pub(crate) quals: &'s [Expr],
    pub(super) registers: Registers<'s>,
    pub(crate) work_limit: &'s mut Work,
    pub(crate) columns: Columns<'s>,
    pub(crate) progress: Progress,
    /// It must be last, and a field of no inner struct: otherwise each access would ask for its alignment.
    pub(crate) input: I,
}

/// How a scan steps through its input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Progress {
    pub(crate) next_batch: usize,
    pub(crate) hands_back: bool,
    /// An index's condition. It applies to all rows that are not known to be exact.
    pub(crate) recheck: Option<Expr>,
    pub(crate) is_exact: bool,
}

impl<'s> Evaluator<'s> {
    /// Moves to a batch, and returns its rows.
    #[inline(always)]
    pub(crate) fn start(&mut self, batch: usize) -> Result<u64> {
        self.registers.states.iter_mut().for_each(|state| state.done = 0);
        self.registers.buffer.clear(self.registers.store.spans);
        self.columns.start(batch, 0);
        self.columns.rows = self.input.start(batch)?;
        Ok(self.columns.rows)
    }

    /// Each call of the host's starts with this.
    #[inline(always)]
    pub(crate) fn renew_work(&mut self) {
        self.registers.work = *self.work_limit;
    }

    #[inline]
    fn node(&self, expr: Expr) -> Result<&'s Node<'s>> {
        self.nodes.get(expr.index()).ok_or(NO_SUCH_EXPR)
    }

    pub(crate) fn is_awaited(&self, expr: Expr) -> bool {
        self.registers.is_awaited(expr)
    }

    pub(crate) fn type_of(&self, expr: Expr) -> Result<Type> {
        Ok(self.node(expr)?.ty)
    }

    /// Evaluates `expr` for `rows`, which are among the batch's.
    #[inline(always)]
    pub(crate) fn evaluate(&mut self, expr: Expr, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        let node = self.node(expr)?;
        let state = *self.registers.states.get(expr.index()).or_internal_error()?;
        let todo = rows & !state.done;
        if todo == 0 || matches!(node.op, Op::Constant(Some(_))) {
            return Ok(state.outcome & rows);
        }
        // The usual kinds of node are spared the jump table of `compute`, which is often mispredicted.
        let computed = match &node.op {
            &Op::Column(column) if node.place == Place::Fetched => {
                Outcome::null(self.columns.datums_and_nulls(&mut self.input, column)?.1 & todo)
            }
            &Op::Column(column) => self.column(expr, node, column, todo)?,
            Op::Call(application) => {
                let prepared = self.prepared.get(usize::from(application.number)).or_internal_error()?;
                match prepared.shortcut {
                    Shortcut::Range { column, key } => self.test_column(column.into(), key, prepared.data()?, todo)?,
                    _ => self.call(node, application, todo, host)?,
                }
            }
            _ => self.compute(expr, node, todo, host)?,
        };
        let outcome = (state.outcome & state.done) | computed;
        let state = self.registers.states.get_mut(expr.index()).or_internal_error()?;
        state.done |= todo;
        state.outcome = outcome;
        Ok(outcome & rows)
    }

    /// Like [`Self::evaluate`] where only NULLs matter, which for a column takes no data.
    pub(crate) fn evaluate_nulls(&mut self, expr: Expr, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        match self.node(expr)?.op {
            Op::Column(column) if rows != 0 => Ok(Outcome::null(self.columns.nulls(&mut self.input, column)? & rows)),
            _ => self.evaluate(expr, rows, host),
        }
    }

    /// Like [`Self::evaluate`], and makes the contents of bytes available for the rest of the batch.
    pub(crate) fn evaluate_whole(&mut self, expr: Expr, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        let outcome = self.evaluate(expr, rows, host)?;
        let operands = &[expr];
        let mut unpacker = self.unpacker(operands);
        let mut waiting = outcome.valued(rows) & unpacker.packed_rows()?;
        if unpacker.nodes.get(expr.index()).or_internal_error()?.place == Place::Spans {
            // Making room could drop rows of this very expression, unless they are kept first.
            unpacker.registers.buffer.keep_all();
            while waiting != 0 {
                unpacker.unpack(&mut waiting, host)?;
                unpacker.registers.buffer.keep_all();
            }
        }
        Ok(outcome | Outcome::undecided(outcome.valued(rows) & unpacker.packed_rows()?))
    }

    /// The values of an expression, which has given `outcome` for `rows`.
    #[inline(always)]
    pub(crate) fn values(&self, expr: Expr, rows: u64, outcome: Outcome) -> Result<Values<'_>> {
        let node = self.node(expr)?;
        let vector = self.registers.vector(expr, node, &self.columns)?;
        Ok(Values { ty: node.ty, asked: rows, outcome, vector })
    }

    /// The values of an expression that [`Self::evaluate_whole`] has been given for `rows` or more.
    pub(crate) fn whole_values(&self, expr: Expr, rows: u64) -> Result<Values<'_>> {
        let outcome = self.registers.states.get(expr.index()).ok_or(NO_SUCH_EXPR)?.outcome & rows;
        let mut values = self.values(expr, rows, outcome)?;
        if let Vector::Bytes(bytes) = &values.vector {
            values.outcome.undecided |= values.rows() & !bytes.spans.available();
        }
        Ok(values)
    }

    #[inline(always)]
    fn test_column(&mut self, column: usize, key: SortKey, range: &KeyRange, rows: u64) -> Result<Outcome> {
        let (backend, scratch) = (self.columns.backend, &mut self.registers.scratch[0]);
        let (datums, nulls) = self.columns.datums_and_nulls(&mut self.input, column)?;
        let valued = rows & !nulls;
        let truth = with_lanes!(backend, |isa| range.find(isa, key.of_rows(isa, datums, valued, scratch), valued));
        Ok(Outcome { truth, nulls: rows & nulls, undecided: 0 })
    }

    #[inline(never)]
    fn call(
        &mut self,
        node: &Node<'_>,
        application: &Application,
        rows: u64,
        host: &mut dyn Operators,
    ) -> Result<Outcome> {
        let settled = self.prepared.get(usize::from(application.number)).or_internal_error()?.settled;
        let mut gaps = Outcome::NONE;
        // A row that is undecided goes no further: the server may never get to its next argument.
        for (index, &argument) in application.arguments().iter().enumerate() {
            if settled >> index & 1 == 0 {
                gaps = Outcome::strict(gaps, self.evaluate(argument, rows & !gaps.undecided, host)?);
            }
        }
        let valued = gaps.valued(rows);
        if HAS_NUMERIC && gaps.undecided != 0 {
            gaps = (gaps & !gaps.undecided) | self.compare_long_numerics(application, gaps.undecided, host)?;
        }
        Ok(gaps | self.apply(node, application, valued, host)?)
    }

    #[inline(never)]
    fn compute(&mut self, expr: Expr, node: &'s Node<'s>, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        Ok(match node.op {
            Op::Column(column) => self.column(expr, node, column, rows)?,
            Op::Constant(_) => self.await_binding(expr, rows)?,
            Op::Call(ref application) => self.call(node, application, rows, host)?,
            Op::Distinct(ref application) => {
                let left = self.evaluate(application.arguments[0], rows, host)?;
                let right = self.evaluate(application.arguments[1], rows & !left.undecided, host)?;
                let gaps = Outcome::strict(left, right);
                let one_null = Outcome::truth((left.nulls ^ right.nulls) & gaps.nulls);
                one_null
                    | Outcome::undecided(gaps.undecided)
                    | self.apply(node, application, gaps.valued(rows), host)?
            }
            Op::Member(ref member) => self.member(expr, node, member, rows, host)?,
            Op::Is(operand, test) => self.is(operand, test, rows, host)?,
            Op::Not(operand) => self.evaluate(operand, rows, host)?.negated(rows),
            Op::Junction { ends_at, operands } => self.junction(operands.of(self.links)?, ends_at, rows, host)?,
            Op::Choice { rule, operands } => {
                let operands = operands.of(self.links)?;
                rule(&mut Choosing { evaluator: self, node, host }, operands, rows)?
            }
            Op::Supplied(arguments) => {
                let mut gaps = Outcome::NONE;
                for &argument in arguments.of(self.links)? {
                    gaps = Outcome::strict(gaps, self.evaluate(argument, rows & !gaps.undecided, host)?);
                }
                gaps | self.await_binding(expr, gaps.valued(rows))?
            }
        })
    }

    fn await_binding(&mut self, expr: Expr, rows: u64) -> Result<Outcome> {
        self.registers.states.get_mut(expr.index()).or_internal_error()?.awaited |= rows != 0;
        Ok(Outcome::undecided(rows))
    }

    #[inline(never)]
    fn column(&mut self, expr: Expr, node: &Node<'_>, column: usize, wanted: u64) -> Result<Outcome> {
        if node.place == Place::Nowhere {
            return Ok(Outcome::null(self.columns.nulls(&mut self.input, column)? & wanted));
        }
        let Columns { backend, batch, rows: all_rows, .. } = self.columns;
        let source = Source { column: self.columns.get(&mut self.input, column)?, backend, batch };
        let nulls = source.column.nulls();
        let mut outcome = Outcome::null(nulls & wanted);
        let Registers { states, store, buffer, scratch, work } = &mut self.registers;
        let register = usize::from(node.register);
        match node.place {
            Place::Nowhere | Place::Fetched | Place::Words => {}
            Place::Outcome => outcome.truth = source.read_bools(wanted & !nulls),
            Place::Numerics if !HAS_NUMERIC => return Err(broken()),
            Place::Numerics => {
                let numerics = store.numerics.get_mut(register).or_internal_error()?;
                outcome.undecided =
                    source.read_numerics(wanted & !nulls, numerics, scratch, buffer, store.spans, work)?;
            }
            // Lanes write whole groups, which would spoil rows that were read before. So all are read at once.
            Place::Spans if states.get(expr.index()).or_internal_error()?.done != 0 => {}
            Place::Spans => {
                let spans = store.spans.get_mut(register).or_internal_error()?;
                source.read_spans(all_rows & !nulls, spans)?;
                if node.ty == Type::Jsonb && spans.in_page != 0 {
                    let row = spans.in_page.trailing_zeros() as usize;
                    let start = spans.start[row];
                    self.input.note_contents(all_rows, row, start, start + spans.length[row].min(JSONB_FRONT));
                }
            }
        }
        Ok(outcome)
    }

    /// Calls a function for `rows`, in which all its arguments have a value.
    #[inline(always)]
    fn apply(
        &mut self,
        node: &Node<'_>,
        application: &Application,
        rows: u64,
        host: &mut dyn Operators,
    ) -> Result<Outcome> {
        let prepared = self.prepared.get(usize::from(application.number)).or_internal_error()?;
        self.run(
            &Task { nodes: self.nodes, node, operands: application.arguments(), prepared, search: None },
            rows,
            host,
        )
    }

    #[inline(always)]
    fn run(&mut self, task: &Task<'_>, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        if rows == 0 {
            return Ok(Outcome::NONE);
        }
        // Passing the outcome on whole would copy it in wider pieces than it was stored in, which stalls.
        let Outcome { truth, nulls, undecided } = self.registers.run(task, &self.columns, rows)?;
        let decided = Outcome { truth, nulls, undecided: 0 };
        if undecided == 0 {
            return Ok(decided);
        }
        Ok(decided | self.run_again(task, undecided, host)?)
    }

    /// For the rows whose contents a loop needed and did not have, as many at a time as the buffer holds.
    #[cold]
    #[inline(never)]
    fn run_again(&mut self, task: &Task<'_>, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        let mut outcome = Outcome::undecided(rows);
        if matches!(task.prepared.shortcut, Shortcut::ReadsFront) {
            return Ok(outcome);
        }
        let mut waiting = rows & self.unpacker(task.operands).packed_rows()?;
        while waiting != 0 {
            let ready = self.unpacker(task.operands).unpack(&mut waiting, host)?;
            if ready != 0 {
                outcome = (outcome & !ready) | self.registers.run(task, &self.columns, ready)?;
            }
        }
        Ok(outcome)
    }

    #[inline(always)]
    fn unpacker<'u>(&'u mut self, operands: &'u [Expr]) -> Unpacker<'u, 's> {
        Unpacker {
            nodes: self.nodes,
            operands,
            columns: &self.columns,
            input: &self.input,
            registers: &mut self.registers,
        }
    }

    fn member(
        &mut self,
        expr: Expr,
        node: &Node<'_>,
        member: &Member<'_>,
        rows: u64,
        host: &mut dyn Operators,
    ) -> Result<Outcome> {
        let operand = self.evaluate(member.operand, rows, host)?;
        let decided = rows & !operand.undecided;
        let outcome = match member.list {
            Binding::Unbound => self.await_binding(expr, decided)?,
            Binding::NullArray => Outcome::null(decided),
            Binding::List(list) => {
                // A comparison holds for all items if its negation holds for none.
                let is_all = member.quantifier == Quantifier::All;
                let comparison = if is_all { member.comparison.negated() } else { member.comparison };
                let search = |call: &mut Call<'_>, rows| list.any(call, comparison, operand.nulls, rows);
                let (nodes, operands, prepared) = (self.nodes, &[member.operand], &Prepared::NOTHING);
                let any = self.run(&Task { nodes, node, operands, prepared, search: Some(&search) }, decided, host)?;
                if is_all { any.negated(decided) } else { any }
            }
        };
        Ok(outcome | Outcome::undecided(operand.undecided))
    }

    fn is(&mut self, operand: Expr, test: Test, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        let outcome = match test {
            Test::Null => self.evaluate_nulls(operand, rows, host)?,
            Test::True | Test::False => self.evaluate(operand, rows, host)?,
        };
        let truth = match test {
            Test::Null => outcome.nulls,
            Test::True => outcome.truth,
            Test::False => outcome.falsehood(rows),
        };
        Ok(Outcome { truth, nulls: 0, undecided: outcome.undecided })
    }

    fn junction(&mut self, operands: &[Expr], ends_at: bool, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        let mut open = rows;
        let mut ended = 0;
        let mut nulls = 0;
        for &operand in operands {
            if open == 0 {
                break;
            }
            let outcome = self.evaluate(operand, open, host)?;
            ended |= if ends_at { outcome.truth } else { outcome.falsehood(open) };
            nulls |= outcome.nulls;
            open &= !ended & !outcome.undecided;
        }
        let truth = if ends_at { ended } else { open & !nulls };
        Ok(Outcome { truth, nulls: open & nulls, undecided: rows & !open & !ended })
    }
}

/// A choice's view of the evaluator.
struct Choosing<'c, 's> {
    evaluator: &'c mut Evaluator<'s>,
    node: &'c Node<'s>,
    host: &'c mut dyn Operators,
}

impl Alternatives for Choosing<'_, '_> {
    fn outcome(&mut self, operand: Expr, rows: u64) -> Result<Outcome> {
        self.evaluator.evaluate(operand, rows, self.host)
    }

    fn run(&mut self, kernel: Kernel, operand: Expr, rows: u64) -> Result<Outcome> {
        if rows == 0 {
            return Ok(Outcome::NONE);
        }
        let prepared = &Prepared::with(kernel, origin(operand, self.evaluator.node(operand)?));
        let task = Task { nodes: self.evaluator.nodes, node: self.node, operands: &[operand], prepared, search: None };
        self.evaluator.registers.run(&task, &self.evaluator.columns, rows)
    }
}
