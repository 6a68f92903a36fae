//! Functions that the library lacks. The host computes their values between two calls, and the rest stays batched.

use super::evaluate::Evaluator;
use super::language::Expr;
use super::node::{NO_SUCH_EXPR, Node, Op};
use super::plan::Plan;
use super::registers::Registers;
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::mask::{bit, rows};
use crate::numeric::Numeric;
use crate::tuple::Value;
use crate::types::{Class, HAS_NUMERIC, Type};
use crate::vector::Outcome;

impl Plan<'_> {
    /// A strict function of the host's own, which gives `ty`. Rows that reach it are undecided until the host has
    /// [supplied](crate::frame::Frame::supply) their values, so it belongs in a qual that is not the plan's own.
    /// An argument of [`Type::Other`] is only tested for NULL.
    pub fn host_call(&mut self, ty: Type, arguments: &[Expr]) -> Result<Expr> {
        self.add_linked(Op::Supplied, ty, arguments.iter().copied())
    }
}

impl<'s> Evaluator<'s> {
    fn host_call(&self, call: Expr) -> Result<(&'s Node<'s>, &'s [Expr])> {
        let node = self.nodes.get(call.index()).ok_or(NO_SUCH_EXPR)?;
        let Op::Supplied(arguments) = node.op else {
            return Err(Error::invalid(c"the expression is not a host's call"));
        };
        Ok((node, arguments.of(self.links)?))
    }

    /// The rows that have reached a call with a value in each argument, if any has since the last supply.
    pub(crate) fn wanted(&self, call: Expr) -> Result<u64> {
        let (_, arguments) = self.host_call(call)?;
        let state_of = |expr: Expr| self.registers.states.get(expr.index()).or_internal_error();
        let own = state_of(call)?;
        if !own.awaited {
            return Ok(0);
        }
        let mut wanted = own.done & own.outcome.undecided & self.columns.rows;
        for &argument in arguments {
            let state = state_of(argument)?;
            wanted = state.outcome.valued(wanted);
            if !matches!(self.nodes.get(argument.index()).or_internal_error()?.op, Op::Constant(Some(_))) {
                wanted &= state.done;
            }
        }
        Ok(wanted)
    }

    pub(crate) fn supply<'v>(
        &mut self,
        call: Expr,
        given: u64,
        mut value_of: impl FnMut(usize) -> Value<'v>,
    ) -> Result<()> {
        if given & !self.wanted(call)? != 0 {
            return Err(Error::invalid(c"a row is not among those that the call wants"));
        }
        let (node, _) = self.host_call(call)?;
        let mut supplied = Outcome::NONE;
        for row in rows(given) {
            supplied = supplied | self.store(node, row, node.ty.accept(value_of(row))?)?;
        }
        let (own, later) =
            self.registers.states.get_mut(call.index()..).and_then(<[_]>::split_first_mut).or_internal_error()?;
        own.outcome = (own.outcome & !given) | supplied;
        own.awaited = false;
        // Whatever uses the call stands after it, and gets another try at the rows that now have an answer.
        for state in later {
            state.done &= !(state.outcome.undecided & given & !supplied.undecided);
        }
        Ok(())
    }

    /// A value that is not plain, is too long, or does not fit the buffer leaves its row undecided.
    fn store(&mut self, node: &Node<'_>, row: usize, value: Value<'_>) -> Result<Outcome> {
        let Registers { store, buffer, .. } = &mut self.registers;
        let register = usize::from(node.register);
        let undecided = Outcome::undecided(bit(row));
        match (node.ty.class(), value, value.bytes()) {
            (_, Value::Null, _) => return Ok(Outcome::null(bit(row))),
            (Class::Opaque, ..) => {}
            (Class::Bool, Value::Word(word), _) => return Ok(Outcome::truth(word << row)),
            (Class::Word(_), Value::Word(word), _) => store.words.get_mut(register).or_internal_error()?[row] = word,
            (Class::Numeric, _, Some(contents)) if HAS_NUMERIC => {
                let Some(numeric) = Numeric::decode(contents)? else { return Ok(undecided) };
                store.numerics.get_mut(register).or_internal_error()?.set(row, numeric);
            }
            (Class::Bytes(_), _, Some(contents)) => {
                let spans = store.spans.get_mut(register).or_internal_error()?;
                let Some(()) = buffer.split(spans).1.push(row, contents) else { return Ok(undecided) };
                buffer.keep_all();
            }
            _ => return Ok(undecided),
        }
        Ok(Outcome::NONE)
    }
}
