//! Building and checking expressions.

use super::function::{MAX_ARGUMENTS, Scalar, WRONG_ARGUMENTS};
use super::language::{Comparison, Expr, Quantifier, Test, TextRules};
use super::node::{Application, Binding, Links, Member, NO_SUCH_EXPR, Node, Op, Place};
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::memory::{Arena, Stack, room_for};
use crate::numeric::Numeric;
use crate::tuple::{Attribute, Layout, Value};
use crate::types::{Class, HAS_NUMERIC, NO_NUMERIC, Type};
use crate::vector::StoreSize;

/// The most nodes in a plan.
pub const MAX_NODES: usize = 8192;
/// The deepest nesting of an expression.
pub const MAX_DEPTH: usize = 128;

const FULL: Error = Error::too_small(c"the plan has no room for another node");

/// What a scan does: its quals in order, further expressions, and the columns that it returns.
///
/// A scan copies what it needs, so threads may share a finished plan. A call that fails changes nothing.
#[derive(Debug)]
pub struct Plan<'a> {
    pub(crate) layout: Layout<'a>,
    pub(super) nodes: Stack<'a, Node<'a>>,
    /// The operands of the nodes that may have any number.
    pub(super) links: Stack<'a, Expr>,
    pub(super) quals: Stack<'a, Expr>,
    pub(crate) recheck: Option<Expr>,
    used_columns: &'a mut [bool],
    pub(super) registers: StoreSize,
    pub(super) call_count: u16,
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
            nodes: arena.stack(nodes)?,
            links: arena.stack(2 * nodes)?,
            quals: arena.stack(nodes)?,
            recheck: None,
            used_columns: arena.slice(layout.column_count(), false)?,
            registers: StoreSize::default(),
            call_count: 0,
        })
    }

    /// Appends a qual. Quals run in the order given, each on the rows that those before it passed.
    pub fn filter(&mut self, qual: Expr) -> Result<()> {
        self.expect_boolean(qual)?;
        push(&mut self.quals, qual)
    }

    /// Sets the condition of a bitmap's indexes. It runs before the quals on every page, but for one that
    /// [`Scan::bitmap_page`](crate::scan::Scan::bitmap_page) knows to be exact. A plan has one: join several with
    /// [`Plan::and`].
    pub fn recheck(&mut self, condition: Expr) -> Result<()> {
        self.expect_boolean(condition)?;
        if self.recheck.is_some() {
            return Err(Error::invalid(c"the plan already has a recheck condition"));
        }
        self.recheck = Some(condition);
        Ok(())
    }

    /// Lets the scan return a column. Those that expressions use can be returned without this.
    pub fn select(&mut self, column: usize) -> Result<()> {
        self.layout.stored_attribute(column)?;
        *self.used_columns.get_mut(column).or_internal_error()? = true;
        Ok(())
    }

    /// A column, counting from 0. However often it is used, it is fetched once.
    pub fn column(&mut self, column: usize, ty: Type) -> Result<Expr> {
        let attribute = self.live_attribute(column)?;
        if !ty.fits(attribute) {
            return Err(Error::mismatch(c"the type does not fit the column's length"));
        }
        if !ty.may_read(Type::of_oid(attribute.type_oid.into())) {
            return Err(Error::mismatch(c"the column has another type, by its OID"));
        }
        let same = |node: &Node<'_>| node.ty == ty && matches!(node.op, Op::Column(other) if other == column);
        if let Some(index) = self.nodes.iter().position(same) {
            return Ok(Expr(index as u32));
        }
        let expr = self.add(Op::Column(column), ty, &[])?;
        self.select(column).map(|()| expr)
    }

    /// A constant. Each scan may rebind it. A `float8` takes an `f64`, and a `float4` an `f32`.
    pub fn constant(&mut self, ty: Type, value: Value<'a>) -> Result<Expr> {
        let value = ty.accept_constant(value)?;
        if let Some(contents) = value.bytes().filter(|_| HAS_NUMERIC && ty == Type::Numeric) {
            Numeric::decode(contents)?;
        }
        self.add(Op::Constant(Some(value)), ty, &[])
    }

    /// A constant without a value yet. Rows that reach it before it is bound are undecided.
    pub fn parameter(&mut self, ty: Type) -> Result<Expr> {
        self.add(Op::Constant(None), ty, &[])
    }

    /// A function of other expressions. It is NULL where one of them is, and undecided where the server
    /// would raise an error. Text is taken to be UTF-8.
    pub fn call(&mut self, function: Scalar, arguments: &[Expr]) -> Result<Expr> {
        self.call_with(function, TextRules::default(), arguments)
    }

    /// [`Plan::call`] for text of any encoding and collation.
    pub fn call_with(&mut self, function: Scalar, rules: TextRules, arguments: &[Expr]) -> Result<Expr> {
        self.apply(Op::Call, function, rules, arguments)
    }

    /// Compares two integers, two floats, two kinds of text, dates and timestamps, or two values of
    /// any other one type.
    pub fn compare(&mut self, left: Expr, comparison: Comparison, right: Expr) -> Result<Expr> {
        self.call(comparison.scalar(), &[left, right])
    }

    /// `IS DISTINCT FROM`.
    pub fn distinct(&mut self, left: Expr, right: Expr) -> Result<Expr> {
        self.apply(Op::Distinct, Scalar::NOT_EQUAL, TextRules::default(), &[left, right])
    }

    /// `operand comparison ANY (list)` or `ALL (list)`. Each scan binds the list to the result.
    pub fn quantified(
        &mut self,
        operand: Expr,
        comparison: Comparison,
        quantifier: Quantifier,
        item_type: Type,
    ) -> Result<Expr> {
        self.type_of(operand)?.expect_comparable(item_type)?;
        let member = Member { operand, comparison, quantifier, item_type, list: Binding::Unbound };
        self.add(Op::Member(member), Type::Bool, &[operand])
    }

    /// `IS NULL`, `IS TRUE` or `IS FALSE`.
    pub fn is(&mut self, operand: Expr, test: Test) -> Result<Expr> {
        if test != Test::Null {
            self.expect_boolean(operand)?;
        }
        self.add(Op::Is(operand, test), Type::Bool, &[operand])
    }

    /// `NOT`.
    pub fn not(&mut self, operand: Expr) -> Result<Expr> {
        self.expect_boolean(operand)?;
        self.add(Op::Not(operand), Type::Bool, &[operand])
    }

    /// `AND`. An operand is evaluated only for rows in which none before it was false.
    pub fn and(&mut self, operands: impl IntoIterator<Item = Expr, IntoIter: Clone>) -> Result<Expr> {
        self.junction(false, operands.into_iter())
    }

    /// `OR`. An operand is evaluated only for rows in which none before it was true.
    pub fn or(&mut self, operands: impl IntoIterator<Item = Expr, IntoIter: Clone>) -> Result<Expr> {
        self.junction(true, operands.into_iter())
    }

    /// A cast that cannot fail: an integer to a wider one, a float or a numeric; or `float4` to `float8`.
    pub fn cast(&mut self, operand: Expr, to: Type) -> Result<Expr> {
        if self.type_of(operand)? == to {
            return Ok(operand);
        }
        self.call(Scalar::widening_to(to)?, &[operand])
    }

    /// The type of an expression.
    pub fn type_of(&self, expr: Expr) -> Result<Type> {
        Ok(self.node(expr)?.ty)
    }

    pub(crate) fn used_columns(&self) -> impl Iterator<Item = usize> {
        self.used_columns.iter().enumerate().filter(|(_, used)| **used).map(|(column, _)| column)
    }

    fn node(&self, expr: Expr) -> Result<&Node<'a>> {
        self.nodes.get(expr.index()).ok_or(NO_SUCH_EXPR)
    }

    fn live_attribute(&self, column: usize) -> Result<&'a Attribute> {
        let attribute = self.layout.stored_attribute(column)?;
        if attribute.dropped { Err(Error::mismatch(c"the column is dropped")) } else { Ok(attribute) }
    }

    pub(super) fn expect_boolean(&self, expr: Expr) -> Result<()> {
        if self.type_of(expr)? == Type::Bool {
            Ok(())
        } else {
            Err(Error::mismatch(c"the expression is not a boolean"))
        }
    }

    fn apply(
        &mut self,
        op: fn(Application) -> Op<'a>,
        function: Scalar,
        rules: TextRules,
        given: &[Expr],
    ) -> Result<Expr> {
        let mut arguments = [Expr(0); MAX_ARGUMENTS];
        let mut types = [Type::Other; MAX_ARGUMENTS];
        for ((argument, ty), &expr) in arguments.iter_mut().zip(&mut types).zip(given) {
            *argument = expr;
            *ty = self.type_of(expr)?;
        }
        let result = (function.result)(types.get(..given.len()).ok_or(WRONG_ARGUMENTS)?)?;
        let application = Application { function, arguments, count: given.len() as u8, rules, number: self.call_count };
        let expr = self.add(op(application), result, given)?;
        self.call_count += 1;
        Ok(expr)
    }

    fn junction(&mut self, ends_at: bool, operands: impl Iterator<Item = Expr> + Clone) -> Result<Expr> {
        operands.clone().try_for_each(|operand| self.expect_boolean(operand))?;
        self.add_linked(|operands| Op::Junction { ends_at, operands }, Type::Bool, operands)
    }

    /// Adds a node whose operands are links.
    pub(super) fn add_linked(
        &mut self,
        op: impl FnOnce(Links) -> Op<'a>,
        ty: Type,
        mut operands: impl Iterator<Item = Expr>,
    ) -> Result<Expr> {
        let first = self.links.len();
        let linked = operands.try_for_each(|operand| push(&mut self.links, operand));
        let links = Links { first: first as u32, end: self.links.len() as u32 };
        let added = linked.and_then(|()| self.add(op(links), ty, &[]));
        if added.is_err() {
            self.links.truncate(first);
        }
        added
    }

    /// Operands that are links are not in `operands`.
    fn add(&mut self, op: Op<'a>, ty: Type, operands: &[Expr]) -> Result<Expr> {
        if ty == Type::Numeric && !HAS_NUMERIC {
            return Err(NO_NUMERIC);
        }
        let operands = match op {
            Op::Junction { operands, .. } | Op::Choice { operands, .. } | Op::Supplied(operands) => {
                operands.of(&self.links)?
            }
            _ => operands,
        };
        let mut depth = 1;
        for &operand in operands {
            depth = depth.max(self.node(operand)?.depth + 1);
        }
        if usize::from(depth) > MAX_DEPTH {
            return Err(Error::limit(c"an expression is nested at most 128 deep"));
        }
        let mut registers = self.registers;
        let (place, register) = match (ty.class(), op) {
            (Class::Opaque, _) => (Place::Nowhere, 0),
            (Class::Bool, _) => (Place::Outcome, 0),
            (Class::Word(_), Op::Column(column)) => (Place::Fetched, column),
            (class @ Class::Word(_), _) => (Place::Words, registers.reserve(class, 1)),
            (class @ Class::Numeric, _) => (Place::Numerics, registers.reserve(class, 1)),
            (class @ Class::Bytes(_), _) => (Place::Spans, registers.reserve(class, 1)),
        };
        let index = self.nodes.len() as u16;
        push(&mut self.nodes, Node { op, ty, depth, place, register: register as u16, last_user: index })?;
        self.registers = registers;
        for operand in operands {
            self.nodes.get_mut(operand.index()).or_internal_error()?.last_user = index;
        }
        Ok(Expr(index.into()))
    }
}

fn push<T: Copy>(stack: &mut Stack<'_, T>, item: T) -> Result<()> {
    if stack.len() == stack.capacity() {
        return Err(FULL);
    }
    stack.grow(1, item);
    Ok(())
}
