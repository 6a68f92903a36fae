//! Building and checking expressions.

use super::list::List;
use super::node::{Node, Op};
use super::types::Class;
use super::{
    Arithmetic, Comparison, Encoding, Expr, Family, HAS_NUMERIC, MAX_DEPTH, MAX_NODES, NO_NUMERIC, Quantifier, Test,
    Type, kernels, numerics,
};
use crate::error::{Error, Result};
use crate::memory::{Arena, room_for};
use crate::tuple::{Attribute, Layout, Value};

const FULL: Error = Error::too_small(c"the plan has no room for another node");
pub(super) const NO_SUCH_EXPR: Error = Error::invalid(c"the plan has no such expression");

/// What a scan does: its quals in order, further expressions, and the columns that it returns.
///
/// A scan copies what it needs, so threads may share a finished plan. A call that fails changes nothing.
#[derive(Debug)]
pub struct Plan<'a> {
    pub(crate) layout: Layout<'a>,
    pub(super) nodes: Stack<'a, Node<'a>>,
    /// The operands of ANDs and ORs.
    pub(super) links: Stack<'a, Expr>,
    pub(super) quals: Stack<'a, Expr>,
    used_columns: &'a mut [bool],
    pub(super) word_registers: u16,
    pub(super) numeric_registers: u16,
}

#[derive(Debug)]
pub(super) struct Stack<'a, T> {
    room: &'a mut [T],
    length: usize,
}

impl<'a, T: Copy> Stack<'a, T> {
    fn new(capacity: usize, blank: T, arena: &mut Arena<'a>) -> Result<Self> {
        Ok(Self { room: arena.slice(capacity, blank)?, length: 0 })
    }

    pub(super) fn items(&self) -> &[T] {
        self.room.get(..self.length).unwrap_or_default()
    }

    fn push(&mut self, item: T) -> Result<()> {
        *self.room.get_mut(self.length).ok_or(FULL)? = item;
        self.length += 1;
        Ok(())
    }
}

impl<'a> Plan<'a> {
    /// The most memory that [`Plan::new`] takes.
    pub fn memory_size(layout: &Layout<'_>, nodes: usize) -> usize {
        let nodes = nodes.min(MAX_NODES);
        room_for::<Node<'_>>(nodes) + room_for::<Expr>(2 * nodes) + room_for::<Expr>(nodes) + layout.column_count()
    }

    /// An empty plan with room for `nodes` expressions, each part of an expression counting as one.
    pub fn new(layout: Layout<'a>, nodes: usize, arena: &mut Arena<'a>) -> Result<Self> {
        if nodes > MAX_NODES {
            return Err(Error::limit(c"a plan has at most 8192 nodes"));
        }
        Ok(Self {
            layout,
            nodes: Stack::new(nodes, Node::BLANK, arena)?,
            links: Stack::new(2 * nodes, Expr(0), arena)?,
            quals: Stack::new(nodes, Expr(0), arena)?,
            used_columns: arena.slice(layout.column_count(), false)?,
            word_registers: 0,
            numeric_registers: 0,
        })
    }

    /// Appends a qual. Quals run in the order given, each on the rows that those before it passed.
    pub fn filter(&mut self, qual: Expr) -> Result<()> {
        self.expect_boolean(qual)?;
        self.quals.push(qual)
    }

    /// Lets the scan return a column. Those that expressions use can be returned without this.
    pub fn select(&mut self, column: usize) -> Result<()> {
        self.layout.attribute(column)?;
        if let Some(used) = self.used_columns.get_mut(column) {
            *used = true;
        }
        Ok(())
    }

    /// A column, counting from 0. However often it is used, it is fetched once.
    pub fn column(&mut self, column: usize, ty: Type) -> Result<Expr> {
        if !ty.fits(self.live_attribute(column)?) {
            return Err(Error::mismatch(c"the type does not fit the column's length"));
        }
        let same = |node: &Node<'_>| node.ty == ty && matches!(node.op, Op::Column(other) if other == column);
        if let Some(index) = self.nodes.items().iter().position(same) {
            return Ok(Expr(index as u32));
        }
        let expr = self.add(Op::Column(column), ty, [])?;
        self.select(column).map(|()| expr)
    }

    /// A constant. Each scan may rebind it.
    pub fn constant(&mut self, ty: Type, value: Value<'a>) -> Result<Expr> {
        let value = ty.accept(value)?;
        if HAS_NUMERIC && ty == Type::Numeric {
            numerics::read(value, &mut [])?;
        }
        self.add(Op::Constant(Some(value)), ty, [])
    }

    /// A constant without a value yet. Rows that reach it before it is bound are undecided.
    pub fn parameter(&mut self, ty: Type) -> Result<Expr> {
        self.add(Op::Constant(None), ty, [])
    }

    /// Compares two integers, two floats, two kinds of text, dates and timestamps, or two values of
    /// any other one type.
    pub fn compare(&mut self, left: Expr, comparison: Comparison, right: Expr) -> Result<Expr> {
        expect_comparable(self.type_of(left)?, self.type_of(right)?)?;
        self.add(Op::Compare(left, comparison, right), Type::Bool, [left, right])
    }

    /// `IS DISTINCT FROM`.
    pub fn distinct(&mut self, left: Expr, right: Expr) -> Result<Expr> {
        expect_comparable(self.type_of(left)?, self.type_of(right)?)?;
        self.add(Op::Distinct(left, right), Type::Bool, [left, right])
    }

    /// `operand comparison ANY (list)` or `ALL (list)`. Each scan binds the list to the result.
    pub fn quantified(
        &mut self,
        operand: Expr,
        comparison: Comparison,
        quantifier: Quantifier,
        item_type: Type,
    ) -> Result<Expr> {
        expect_comparable(self.type_of(operand)?, item_type)?;
        self.add(
            Op::Quantified { operand, comparison, quantifier, item_type, list: List::Unbound, any: kernels::ANY },
            Type::Bool,
            [operand],
        )
    }

    /// `text LIKE pattern`, with the backslash as escape. A `char(n)` keeps its trailing spaces.
    pub fn like(&mut self, text: Expr, pattern: Expr, encoding: Encoding) -> Result<Expr> {
        match (self.type_of(text)?.family(), self.type_of(pattern)?) {
            (Family::Text, Type::Text) | (Family::Bytea, Type::Bytea) => {
                self.add(Op::Like(text, pattern, encoding, kernels::LIKE), Type::Bool, [text, pattern])
            }
            _ => Err(Error::mismatch(c"LIKE takes text with a text pattern, or bytea with a bytea pattern")),
        }
    }

    /// A strict test of a column of any type, which the host's [`Operators`](super::Operators) make.
    /// `operator` is the host's own number for it.
    pub fn host_test(&mut self, column: usize, operator: u32) -> Result<Expr> {
        self.live_attribute(column)?;
        let expr = self.add(Op::Host { column, operator }, Type::Bool, [])?;
        self.select(column).map(|()| expr)
    }

    /// `IS NULL`, `IS TRUE` or `IS FALSE`.
    pub fn is(&mut self, operand: Expr, test: Test) -> Result<Expr> {
        if test != Test::Null {
            self.expect_boolean(operand)?;
        }
        self.add(Op::Is(operand, test), Type::Bool, [operand])
    }

    /// `NOT`.
    pub fn not(&mut self, operand: Expr) -> Result<Expr> {
        self.expect_boolean(operand)?;
        self.add(Op::Not(operand), Type::Bool, [operand])
    }

    /// `AND`. An operand is evaluated only for rows in which none before it was false.
    pub fn and(&mut self, operands: impl IntoIterator<Item = Expr, IntoIter: Clone>) -> Result<Expr> {
        self.junction(false, operands.into_iter())
    }

    /// `OR`. An operand is evaluated only for rows in which none before it was true.
    pub fn or(&mut self, operands: impl IntoIterator<Item = Expr, IntoIter: Clone>) -> Result<Expr> {
        self.junction(true, operands.into_iter())
    }

    /// Arithmetic on two integers, two floats or two numerics. The result has the wider type. A row
    /// for which the server would raise an error is undecided.
    pub fn arithmetic(&mut self, left: Expr, operator: Arithmetic, right: Expr) -> Result<Expr> {
        let (a, b) = (self.type_of(left)?, self.type_of(right)?);
        if a.family() != b.family() || !matches!(a.family(), Family::Integer | Family::Float | Family::Numeric) {
            return Err(Error::mismatch(c"arithmetic takes two integers, two floats or two numerics"));
        }
        let wider = if a.traits().length >= b.traits().length { a } else { b };
        self.add(Op::Arithmetic(left, operator, right, kernels::CALCULATE), wider, [left, right])
    }

    /// A cast that cannot fail: an integer to a wider one, a float or a numeric; or `float4` to `float8`.
    pub fn cast(&mut self, operand: Expr, to: Type) -> Result<Expr> {
        let from = self.type_of(operand)?;
        let widens = from.traits().length < to.traits().length;
        match (from.family(), to.family(), widens) {
            _ if from == to => Ok(operand),
            (Family::Integer, Family::Float | Family::Numeric, _)
            | (Family::Integer, Family::Integer, true)
            | (Family::Float, Family::Float, true) => self.add(Op::Cast(operand, kernels::CAST), to, [operand]),
            _ => Err(Error::mismatch(c"only widening casts between numbers are supported")),
        }
    }

    /// The type of an expression.
    pub fn type_of(&self, expr: Expr) -> Result<Type> {
        Ok(self.node(expr)?.ty)
    }

    pub(crate) fn used_columns(&self) -> impl Iterator<Item = usize> {
        self.used_columns.iter().enumerate().filter(|(_, used)| **used).map(|(column, _)| column)
    }

    fn node(&self, expr: Expr) -> Result<&Node<'a>> {
        self.nodes.items().get(expr.index()).ok_or(NO_SUCH_EXPR)
    }

    fn live_attribute(&self, column: usize) -> Result<&'a Attribute> {
        let attribute = self.layout.attribute(column)?;
        if attribute.dropped { Err(Error::mismatch(c"the column is dropped")) } else { Ok(attribute) }
    }

    fn expect_boolean(&self, expr: Expr) -> Result<()> {
        if self.type_of(expr)? == Type::Bool {
            Ok(())
        } else {
            Err(Error::mismatch(c"the expression is not a boolean"))
        }
    }

    fn junction(&mut self, ends_at: bool, operands: impl Iterator<Item = Expr> + Clone) -> Result<Expr> {
        let (first, mut count) = (self.links.length, 0);
        for operand in operands.clone() {
            self.expect_boolean(operand)?;
            count += 1;
            if first + count > self.links.room.len() {
                return Err(FULL);
            }
        }
        let expr = self.add(Op::Junction { ends_at, first, count }, Type::Bool, operands.clone())?;
        operands.take(count).try_for_each(|operand| self.links.push(operand)).map(|()| expr)
    }

    fn add(&mut self, op: Op<'a>, ty: Type, operands: impl IntoIterator<Item = Expr>) -> Result<Expr> {
        if ty == Type::Numeric && !HAS_NUMERIC {
            return Err(NO_NUMERIC);
        }
        let mut depth = 1;
        for operand in operands {
            depth = depth.max(self.node(operand)?.depth + 1);
        }
        if usize::from(depth) > MAX_DEPTH {
            return Err(Error::limit(c"an expression is nested at most 128 deep"));
        }
        // Booleans live in masks, and a column's words in the deformer.
        let mut unused = 0;
        let registers = match (ty.traits().class, op) {
            (Class::Numeric, _) => &mut self.numeric_registers,
            (Class::Word(_), Op::Constant(_) | Op::Arithmetic(..) | Op::Cast(..)) => &mut self.word_registers,
            _ => &mut unused,
        };
        self.nodes.push(Node { op, ty, depth, register: *registers })?;
        *registers += 1;
        Ok(Expr(self.nodes.length as u32 - 1))
    }
}

fn expect_comparable(left: Type, right: Type) -> Result<()> {
    if left.family() == right.family() && left != Type::Other {
        Ok(())
    } else {
        Err(Error::mismatch(c"these two types cannot be compared natively"))
    }
}
