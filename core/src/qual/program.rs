//! One scan's copy of a plan: its constants, and room for each expression's values.

use super::list::List;
use super::node::{Node, Op};
use super::plan::NO_SUCH_EXPR;
use super::types::Class;
use super::{Evaluator, Expr, HAS_NUMERIC, Outcome, Plan, Type, numerics};
use crate::deform::Batch;
use crate::error::{Error, Result};
use crate::mask::PerRow;
use crate::memory::{Arena, room_for};
use crate::tuple::{Numeric, Value};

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
    pub(super) words: &'a mut [PerRow<u64>],
    pub(super) numerics: &'a mut [PerRow<Numeric>],
    /// Room for the keys of a comparison's two sides.
    pub(super) keys: &'a mut [PerRow<u64>; 2],
    /// Room for decompressed values.
    pub(super) scratch: &'a mut [u8],
}

impl Registers<'_> {
    pub(super) fn is_awaited(&self, expr: Expr) -> bool {
        self.states.get(expr.index()).is_some_and(|state| state.awaited)
    }
}

#[derive(Debug)]
pub(crate) struct Program<'a> {
    nodes: &'a mut [Node<'a>],
    links: &'a [Expr],
    quals: &'a [Expr],
    registers: Registers<'a>,
}

impl<'a> Program<'a> {
    pub(crate) fn memory_size(plan: &Plan<'_>) -> usize {
        let nodes = plan.nodes.items().len();
        room_for::<Node<'_>>(nodes)
            + room_for::<State>(nodes)
            + room_for::<Expr>(plan.links.items().len())
            + room_for::<Expr>(plan.quals.items().len())
            + room_for::<PerRow<u64>>(plan.word_registers.into())
            + room_for::<PerRow<Numeric>>(plan.numeric_registers.into())
            + room_for::<PerRow<u64>>(2)
    }

    pub(crate) fn new<'p: 'a>(plan: &Plan<'p>, arena: &mut Arena<'a>) -> Result<Self> {
        let nodes: &[Node<'a>] = plan.nodes.items();
        let mut program = Self {
            nodes: arena.copy(nodes)?,
            links: arena.copy(plan.links.items())?,
            quals: arena.copy(plan.quals.items())?,
            registers: Registers {
                states: arena.slice(nodes.len(), State { done: 0, outcome: Outcome::NONE, awaited: false })?,
                words: arena.slice(plan.word_registers.into(), PerRow::filled(0))?,
                numerics: match HAS_NUMERIC {
                    true => arena.slice(plan.numeric_registers.into(), PerRow::filled(Numeric::ZERO))?,
                    false => &mut [],
                },
                keys: arena.one([PerRow::filled(0); 2])?,
                scratch: &mut [],
            },
        };
        for (index, node) in nodes.iter().enumerate() {
            if let Op::Constant(value) = node.op {
                program.set_constant(Expr(index as u32), value)?;
            }
        }
        Ok(program)
    }

    pub(crate) fn set_scratch(&mut self, scratch: &'a mut [u8]) {
        self.registers.scratch = scratch;
    }

    /// Binds a constant, makes a list NULL, or with `None` unbinds either.
    pub(crate) fn set_constant(&mut self, expr: Expr, value: Option<Value<'a>>) -> Result<()> {
        let node = self.nodes.get_mut(expr.index()).ok_or(NO_SUCH_EXPR)?;
        let state = self.registers.states.get_mut(expr.index()).ok_or(NO_SUCH_EXPR)?;
        match (&mut node.op, value) {
            (Op::Quantified { list, .. }, None) => *list = List::Unbound,
            (Op::Quantified { list, .. }, Some(Value::Null)) => *list = List::Null,
            (Op::Constant(constant), None) => *constant = None,
            (Op::Constant(constant), Some(value)) => {
                // A constant is the same value in all 64 rows, so no kernel has a second form for it.
                let (value, register) = (node.ty.accept(value)?, usize::from(node.register));
                state.outcome = match (node.ty.traits().class, value) {
                    (_, Value::Null) => Outcome::null(u64::MAX),
                    (Class::Word(_), Value::Word(word)) => {
                        self.registers.words.get_mut(register).ok_or(NO_SUCH_EXPR)?.0.fill(word);
                        Outcome::truth(if node.ty == Type::Bool && word != 0 { u64::MAX } else { 0 })
                    }
                    (Class::Numeric, _) if HAS_NUMERIC => match numerics::read(value, self.registers.scratch)? {
                        Some(numeric) => {
                            self.registers.numerics.get_mut(register).ok_or(NO_SUCH_EXPR)?.0.fill(numeric);
                            Outcome::NONE
                        }
                        None => Outcome::undecided(u64::MAX),
                    },
                    _ => Outcome::NONE,
                };
                *constant = Some(value);
            }
            _ => return Err(Error::invalid(c"the expression is not a constant")),
        }
        state.awaited = false;
        Ok(())
    }

    pub(crate) fn set_list(
        &mut self,
        expr: Expr,
        items: &mut dyn ExactSizeIterator<Item = Value<'a>>,
        arena: &mut Arena<'a>,
    ) -> Result<()> {
        const NO_LIST: Error = Error::invalid(c"the expression has no list");
        let Op::Quantified { operand, item_type, .. } = self.nodes.get(expr.index()).ok_or(NO_SUCH_EXPR)?.op else {
            return Err(NO_LIST);
        };
        let operand_type = self.nodes.get(operand.index()).ok_or(NO_SUCH_EXPR)?.ty;
        let sorted = List::new(items, item_type, operand_type, arena)?;
        self.set_constant(expr, None)?;
        if let Some(Node { op: Op::Quantified { list, .. }, .. }) = self.nodes.get_mut(expr.index()) {
            *list = sorted;
        }
        Ok(())
    }

    pub(crate) fn is_awaited(&self, expr: Expr) -> bool {
        self.registers.is_awaited(expr)
    }

    pub(crate) const fn list_memory_size(length: usize) -> usize {
        List::memory_size(length)
    }

    #[inline]
    pub(crate) fn evaluator<'s>(&'s mut self, batch: Batch<'s>) -> Evaluator<'s> {
        let Registers { states, words, numerics, keys, scratch } = &mut self.registers;
        let registers = Registers { states, words, numerics, keys, scratch };
        Evaluator { nodes: self.nodes, links: self.links, quals: self.quals, registers, batch }
    }
}
