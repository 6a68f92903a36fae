//! One scan's copy of a plan: its constants, what is prepared for them, and its registers.

use super::buffer::{Buffer, Fill};
use super::columns::length_of;
use super::evaluate::{Evaluator, Progress};
use super::function::{ArgumentInfo, MAX_ARGUMENTS, Prepared};
use super::language::Expr;
use super::list::List;
use super::node::{Binding, Member, NO_SUCH_EXPR, Node, Op, Place};
use super::numeric_column::read_numeric;
use super::plan::Plan;
use super::registers::{Registers, State};
use crate::error::{Error, Result};
use crate::input::Columns;
use crate::invariant::{Invariant, broken};
use crate::mask::PerRow;
use crate::memory::{Arena, room_for};
use crate::tuple::Value;
use crate::types::{Class, HAS_NUMERIC, Type};
use crate::vector::{Outcome, Store};
use crate::work::Work;

const UNLIMITED: Work = Work::new(u64::MAX);

#[derive(Debug)]
pub(crate) struct Program<'a> {
    nodes: &'a mut [Node<'a>],
    links: &'a [Expr],
    quals: &'a [Expr],
    prepared: &'a mut [Prepared],
    registers: Registers<'a>,
    pub(crate) work_limit: Work,
}

impl<'a> Program<'a> {
    pub(crate) fn memory_size(plan: &Plan<'_>) -> usize {
        room_for::<Node<'_>>(plan.nodes.len())
            + room_for::<Expr>(plan.links.len())
            + room_for::<Expr>(plan.quals.len())
            + room_for::<Prepared>(plan.call_count.into())
            + room_for::<State>(plan.nodes.len())
            + plan.registers.memory_size()
            + room_for::<Fill>(1)
            + room_for::<PerRow<u64>>(2)
    }

    pub(crate) fn new<'p: 'a>(plan: &Plan<'p>, arena: &mut Arena<'a>) -> Result<Self> {
        let nodes: &[Node<'a>] = &plan.nodes;
        let mut program = Self {
            nodes: arena.copy(nodes)?,
            links: arena.copy(&plan.links)?,
            quals: arena.copy(&plan.quals)?,
            prepared: arena.slice(plan.call_count.into(), Prepared::NOTHING)?,
            registers: Registers {
                states: arena.slice(nodes.len(), State { done: 0, outcome: Outcome::NONE, awaited: false })?,
                store: Store::new(&plan.registers, arena)?,
                buffer: Buffer { bytes: &mut [], fill: arena.one(Fill::EMPTY)? },
                scratch: arena.one(const { [PerRow::filled(0); 2] })?,
                work: UNLIMITED,
            },
            work_limit: UNLIMITED,
        };
        for (index, node) in nodes.iter().enumerate() {
            if let Op::Constant(Some(value)) = node.op {
                program.registers.states.get_mut(index).or_internal_error()?.outcome = program.spread(node, value)?;
            }
            program.prepare(index)?;
        }
        Ok(program)
    }

    pub(crate) fn set_buffer(&mut self, bytes: &'a mut [u8]) {
        let Registers { buffer, store, .. } = &mut self.registers;
        buffer.clear(store.spans);
        // Spans count in 32 bits.
        let size = bytes.len().min(u32::MAX as usize);
        buffer.bytes = bytes.get_mut(..size).or_fallback(&mut []);
    }

    /// Binds a constant, makes a list NULL, or with `None` unbinds either.
    pub(crate) fn set_constant(&mut self, expr: Expr, value: Option<Value<'a>>) -> Result<()> {
        let mut node = *self.nodes.get(expr.index()).ok_or(NO_SUCH_EXPR)?;
        let mut outcome = Outcome::NONE;
        node.op = match (node.op, value) {
            (Op::Member(member), None) => Op::Member(Member { list: Binding::Unbound, ..member }),
            (Op::Member(member), Some(Value::Null)) => Op::Member(Member { list: Binding::NullArray, ..member }),
            (Op::Constant(_), None) => Op::Constant(None),
            (Op::Constant(_), Some(value)) => {
                let value = node.ty.accept_constant(value)?;
                outcome = self.spread(&node, value)?;
                Op::Constant(Some(value))
            }
            _ => return Err(Error::invalid(c"the expression is not a constant")),
        };
        *self.nodes.get_mut(expr.index()).or_internal_error()? = node;
        *self.registers.states.get_mut(expr.index()).or_internal_error()? = State { done: 0, outcome, awaited: false };
        for user in expr.index()..=node.last_user.into() {
            if let Some(Node { op: Op::Call(call) | Op::Distinct(call), .. }) = self.nodes.get(user)
                && call.arguments().contains(&expr)
            {
                self.prepare(user)?;
            }
        }
        Ok(())
    }

    /// A constant is the same value in all 64 rows, so no loop needs a second form for it.
    fn spread(&mut self, node: &Node<'_>, value: Value<'_>) -> Result<Outcome> {
        let Registers { store, buffer, .. } = &mut self.registers;
        let register = usize::from(node.register);
        match (node.ty.class(), value) {
            (_, Value::Null) => return Ok(Outcome::null(u64::MAX)),
            (Class::Bool, Value::Word(1)) => return Ok(Outcome::truth(u64::MAX)),
            (Class::Opaque | Class::Bool, _) => {}
            (Class::Word(_), _) => {
                store.words.get_mut(register).or_internal_error()?.0.fill(value.word().or_internal_error()?)
            }
            (Class::Numeric, _) if !HAS_NUMERIC => return Err(broken()),
            (Class::Numeric, _) => {
                buffer.clear(store.spans);
                let Some(numeric) = read_numeric(value, buffer, store.spans, &mut { UNLIMITED })? else {
                    return Ok(Outcome::undecided(u64::MAX));
                };
                store.numerics.get_mut(register).or_internal_error()?.fill(numeric);
            }
            (Class::Bytes(_), _) => {
                let spans = store.spans.get_mut(register).or_internal_error()?;
                spans.length.0.fill(length_of(value)? as u32);
                spans.in_buffer = 0;
                spans.shared = if value.bytes().is_some() { u64::MAX } else { 0 };
            }
        }
        Ok(Outcome::NONE)
    }

    /// Picks the loop of a node that is a call, for its constants as they now are.
    fn prepare(&mut self, index: usize) -> Result<()> {
        let (Op::Call(call) | Op::Distinct(call)) = &self.nodes.get(index).or_internal_error()?.op else {
            return Ok(());
        };
        let mut inputs = [ArgumentInfo { ty: Type::Other, constant: Value::Null, column: None }; MAX_ARGUMENTS];
        let mut settled = 0;
        for (index, (input, argument)) in inputs.iter_mut().zip(call.arguments()).enumerate() {
            let node = self.nodes.get(argument.index()).or_internal_error()?;
            input.ty = node.ty;
            input.column = (node.place == Place::Fetched).then_some(node.register);
            if let Op::Constant(Some(value)) = node.op {
                input.constant = value;
                let has_value = self.registers.states.get(argument.index()).or_internal_error()?.outcome.valued(1) != 0;
                settled |= u8::from(has_value) << index;
            }
        }
        let prepared = self.prepared.get_mut(usize::from(call.number)).or_internal_error()?;
        *prepared = (call.function.prepare)(&inputs);
        prepared.settled = settled;
        prepared.rules = call.rules;
        Ok(())
    }

    /// The types of a list's operand and of its items.
    pub(crate) fn list_types(&self, expr: Expr) -> Result<(Type, Type)> {
        let Op::Member(member) = self.nodes.get(expr.index()).ok_or(NO_SUCH_EXPR)?.op else {
            return Err(Error::invalid(c"the expression has no list"));
        };
        Ok((self.nodes.get(member.operand.index()).or_internal_error()?.ty, member.item_type))
    }

    pub(crate) fn set_list(&mut self, expr: Expr, list: &'a List<'_>) -> Result<()> {
        if self.list_types(expr)? != (list.operand_type, list.item_type) {
            return Err(Error::mismatch(c"the list was made for other types than the expression has"));
        }
        self.set_constant(expr, None)?;
        let Op::Member(member) = &mut self.nodes.get_mut(expr.index()).or_internal_error()?.op else {
            return Err(broken());
        };
        member.list = Binding::List(list);
        Ok(())
    }

    pub(crate) fn is_awaited(&self, expr: Expr) -> bool {
        self.registers.is_awaited(expr)
    }

    #[inline]
    pub(crate) fn evaluator<'s, I>(
        &'s mut self,
        columns: Columns<'s>,
        progress: Progress,
        input: I,
    ) -> Evaluator<'s, I> {
        Evaluator {
            nodes: self.nodes,
            links: self.links,
            prepared: self.prepared,
            quals: self.quals,
            registers: self.registers.reborrow(),
            work_limit: &mut self.work_limit,
            columns,
            progress,
            input,
        }
    }
}
