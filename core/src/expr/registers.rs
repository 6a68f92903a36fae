//! Where each node's vector is kept while a batch is evaluated.

use super::buffer::Buffer;
use super::function::{Argument, Call, MAX_ARGUMENTS, Prepared};
use super::language::Expr;
use super::node::{Node, Op, Place};
use crate::error::Result;
use crate::input::Columns;
use crate::invariant::{Invariant, impossible};
use crate::mask::PerRow;
use crate::tuple::{Datum, Value};
use crate::types::{HAS_NUMERIC, Type};
use crate::vector::{Bytes, Numerics, Outcome, Output, Spans, Store, Vector};
use crate::work::Work;

/// What is known of a node in the current batch.
#[derive(Clone, Copy, Debug)]
pub(super) struct State {
    /// The rows that `outcome` covers. Each node is computed once for a row, however many use it.
    pub(super) done: u64,
    pub(super) outcome: Outcome,
    /// Whether a row has reached this constant or list while it was unbound.
    pub(super) awaited: bool,
}

/// Everything that evaluation writes to.
#[derive(Debug)]
pub(super) struct Registers<'a> {
    pub(super) states: &'a mut [State],
    pub(super) store: Store<'a>,
    pub(super) buffer: Buffer<'a>,
    pub(super) scratch: &'a mut [PerRow<u64>; 2],
    pub(super) work: Work,
}

/// A loop to run, and the nodes that it reads and writes.
pub(super) struct Task<'t> {
    pub(super) nodes: &'t [Node<'t>],
    pub(super) node: &'t Node<'t>,
    pub(super) operands: &'t [Expr],
    pub(super) prepared: &'t Prepared,
    /// A list's own loop, which takes the place of a prepared one.
    pub(super) search: Option<&'t Search<'t>>,
}

type Search<'s> = dyn Fn(&mut Call<'_>, u64) -> Result<Outcome> + 's;

/// The part of the registers that a node may read: its operands have earlier ones than it has itself.
struct Readable<'r> {
    states: &'r [State],
    words: &'r [PerRow<Datum>],
    numerics: &'r [Numerics],
    spans: &'r [Spans],
    buffer: &'r [u8],
}

impl<'r> Readable<'r> {
    /// Vectors are large, and returning one would copy it whole whatever its kind.
    #[inline(always)]
    fn read(&self, expr: Expr, node: &Node<'r>, columns: &'r Columns<'_>, vector: &mut Vector<'r>) -> Result<()> {
        let register = usize::from(node.register);
        // Words come first, and without a jump table, which is often mispredicted.
        if node.place == Place::Fetched {
            *vector = Vector::Words(columns.words(register).or_internal_error()?);
        } else if node.place == Place::Words {
            *vector = Vector::Words(self.words.get(register).or_internal_error()?);
        } else if node.place == Place::Numerics {
            *vector = Vector::Numerics(self.numerics.get(register).or_internal_error()?);
        } else {
            self.read_other(expr, node, columns, vector)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn read_other(&self, expr: Expr, node: &Node<'r>, columns: &'r Columns<'_>, vector: &mut Vector<'r>) -> Result<()> {
        if node.place == Place::Nowhere {
            *vector = Vector::Opaque;
            return Ok(());
        }
        if node.place == Place::Outcome {
            *vector = Vector::Bools(self.states.get(expr.index()).or_internal_error()?.outcome.truth);
            return Ok(());
        }
        let spans = self.spans.get(usize::from(node.register)).or_internal_error()?;
        let shared = match node.op {
            _ if spans.shared == 0 => None,
            Op::Column(column) => columns.layout.missing(column).bytes(),
            Op::Constant(value) => value.and_then(Value::bytes),
            _ => impossible(None),
        };
        let page = Some(columns.area.bytes());
        *vector = Vector::Bytes(Bytes { spans, page, buffer: self.buffer, shared: shared.unwrap_or(&[]) });
        Ok(())
    }
}

/// The registers before `own`, and that one.
#[inline(always)]
fn split<T>(registers: &mut [T], own: u16) -> Result<(&[T], &mut T)> {
    let (earlier, rest) = registers.split_at_mut_checked(own.into()).or_internal_error()?;
    Ok((earlier, rest.first_mut().or_internal_error()?))
}

impl Registers<'_> {
    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Registers<'_> {
        let (store, buffer) = (self.store.reborrow(), self.buffer.reborrow());
        Registers { states: self.states, store, buffer, scratch: self.scratch, work: self.work }
    }

    pub(super) fn is_awaited(&self, expr: Expr) -> bool {
        self.states.get(expr.index()).is_some_and(|state| state.awaited)
    }

    /// The vector of a node that has been evaluated.
    #[inline(always)]
    pub(super) fn vector<'r>(&'r self, expr: Expr, node: &Node<'r>, columns: &'r Columns<'_>) -> Result<Vector<'r>> {
        let Store { words, numerics, spans } = &self.store;
        let readable = Readable { states: self.states, words, numerics, spans, buffer: self.buffer.bytes };
        let mut vector = Vector::Opaque;
        readable.read(expr, node, columns, &mut vector)?;
        Ok(vector)
    }

    /// Runs the loop of `node` for `rows`. Its operands have been evaluated.
    #[inline(never)]
    pub(super) fn run(&mut self, task: &Task<'_>, columns: &Columns<'_>, rows: u64) -> Result<Outcome> {
        let Store { words, numerics, spans } = &mut self.store;
        let states = &*self.states;
        let own = task.node.register;
        let place = task.node.place;
        // Most loops are tests. A `match` would be a jump table, which is often mispredicted.
        let (readable, output) = if place == Place::Outcome || place == Place::Nowhere {
            (Readable { states, words, numerics, spans, buffer: self.buffer.bytes }, Output::Mask)
        } else if place == Place::Words {
            let (words, own) = split(words, own)?;
            (Readable { states, words, numerics, spans, buffer: self.buffer.bytes }, Output::Words(own))
        } else if HAS_NUMERIC && place == Place::Numerics {
            let (numerics, own) = split(numerics, own)?;
            (Readable { states, words, numerics, spans, buffer: self.buffer.bytes }, Output::Numerics(own))
        } else {
            let (spans, own) = split(spans, own)?;
            let (buffer, writer) = self.buffer.split(own);
            (Readable { states, words, numerics, spans, buffer }, Output::Bytes(writer))
        };
        let mut call = Call {
            arguments: [Argument { ty: Type::Other, vector: Vector::Opaque }; MAX_ARGUMENTS],
            result: task.node.ty,
            output,
            prepared: task.prepared,
            backend: columns.backend,
            work: &mut self.work,
            scratch: self.scratch,
        };
        for (argument, &expr) in call.arguments.iter_mut().zip(task.operands) {
            let operand = task.nodes.get(expr.index()).or_internal_error()?;
            argument.ty = operand.ty;
            readable.read(expr, operand, columns, &mut argument.vector)?;
        }
        let outcome = match task.search {
            Some(search) => search(&mut call, rows),
            None => (task.prepared.kernel)(&mut call, rows),
        };
        if task.node.place == Place::Spans {
            self.buffer.keep_all();
        }
        outcome
    }
}
