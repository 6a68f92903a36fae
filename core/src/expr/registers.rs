//! Where each node's vector is kept while a batch is evaluated.

use super::buffer::Buffer;
use super::function::{Argument, Call, MAX_ARGUMENTS, Prepared};
use super::language::Expr;
use super::node::{Node, Op};
use crate::deform::Batch;
use crate::error::Result;
use crate::invariant::{Certain, impossible};
use crate::mask::PerRow;
use crate::tuple::{Datum, Numeric, Value};
use crate::types::{Class, HAS_NUMERIC, Type};
use crate::vector::{Bytes, Outcome, Output, Spans, Store, Vector};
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
    pub(super) room: &'a mut [PerRow<u64>; 2],
    pub(super) work: Work,
}

/// The part of the registers that a node may read: its operands have earlier ones than it has itself.
struct Readable<'r> {
    states: &'r [State],
    words: &'r [PerRow<Datum>],
    numerics: &'r [PerRow<Numeric>],
    spans: &'r [Spans],
    buffer: &'r [u8],
}

impl<'r> Readable<'r> {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn vector(&self, expr: Expr, node: &Node<'r>, batch: &'r Batch<'_>) -> Result<Vector<'r>> {
        let register = usize::from(node.register);
        Ok(match (node.ty.class(), &node.op) {
            (Class::Opaque, _) => Vector::Opaque,
            (Class::Bool, _) => Vector::Bools(self.states.get(expr.index()).certain()?.outcome.truth),
            (Class::Word(_), &Op::Column(column)) => Vector::Words(batch.words(column).certain()?),
            (Class::Word(_), _) => Vector::Words(self.words.get(register).certain()?),
            (Class::Numeric, _) => Vector::Numerics(self.numerics.get(register).certain()?),
            (Class::Bytes(_), op) => {
                let spans = self.spans.get(register).certain()?;
                let shared = match *op {
                    _ if spans.shared == 0 => None,
                    Op::Column(column) => batch.missing(column).bytes(),
                    Op::Constant(value) => value.and_then(Value::bytes),
                    _ => impossible(None),
                };
                let page = Some(batch.page.bytes);
                Vector::Bytes(Bytes { spans, page, buffer: self.buffer, shared: shared.unwrap_or(&[]) })
            }
        })
    }
}

/// The registers before `own`, and that one.
#[inline(always)]
fn split<T>(registers: &mut [T], own: u16) -> Result<(&[T], &mut T)> {
    let (earlier, rest) = registers.split_at_mut_checked(own.into()).certain()?;
    Ok((earlier, rest.first_mut().certain()?))
}

impl Registers<'_> {
    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Registers<'_> {
        let (store, buffer) = (self.store.reborrow(), self.buffer.reborrow());
        Registers { states: self.states, store, buffer, room: self.room, work: self.work }
    }

    pub(super) fn is_awaited(&self, expr: Expr) -> bool {
        self.states.get(expr.index()).is_some_and(|state| state.awaited)
    }

    /// The vector of a node that has been evaluated.
    #[inline(always)]
    pub(super) fn vector<'r>(&'r self, expr: Expr, node: &Node<'r>, batch: &'r Batch<'_>) -> Result<Vector<'r>> {
        let Store { words, numerics, spans } = &self.store;
        Readable { states: self.states, words, numerics, spans, buffer: self.buffer.bytes }.vector(expr, node, batch)
    }

    /// What the loop of `node` works with. Its operands have been evaluated.
    #[inline(always)]
    pub(super) fn call<'r>(
        &'r mut self,
        nodes: &[Node<'r>],
        node: &Node<'_>,
        operands: &[Expr],
        prepared: &'r Prepared,
        batch: &'r Batch<'_>,
    ) -> Result<Call<'r>> {
        let Store { words, numerics, spans } = &mut self.store;
        let states = &*self.states;
        let (readable, output) = match node.ty.class() {
            Class::Word(_) => {
                let (words, own) = split(words, node.register)?;
                (Readable { states, words, numerics, spans, buffer: self.buffer.bytes }, Output::Words(own))
            }
            Class::Numeric if HAS_NUMERIC => {
                let (numerics, own) = split(numerics, node.register)?;
                (Readable { states, words, numerics, spans, buffer: self.buffer.bytes }, Output::Numerics(own))
            }
            Class::Bytes(_) => {
                let (spans, own) = split(spans, node.register)?;
                let (buffer, writer) = self.buffer.split(own);
                (Readable { states, words, numerics, spans, buffer }, Output::Bytes(writer))
            }
            Class::Opaque | Class::Bool | Class::Numeric => {
                (Readable { states, words, numerics, spans, buffer: self.buffer.bytes }, Output::Mask)
            }
        };
        let mut call = Call {
            arguments: [Argument { ty: Type::Other, vector: Vector::Opaque }; MAX_ARGUMENTS],
            result: node.ty,
            output,
            prepared,
            backend: batch.backend,
            work: &mut self.work,
            room: self.room,
        };
        for (argument, &expr) in call.arguments.iter_mut().zip(operands) {
            let operand = nodes.get(expr.index()).certain()?;
            *argument = Argument { ty: operand.ty, vector: readable.vector(expr, operand, batch)? };
        }
        Ok(call)
    }
}
