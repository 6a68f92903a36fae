//! The larger kernels, as pointers that a node carries.
//!
//! Only the plan's method for a kind of node names its kernel. So the linker leaves out those that a
//! program never plans, which a firmware has no room for. It costs one indirect call for each batch.

use super::list::List;
use super::node::Node;
use super::{Arithmetic, Comparison, Encoding, Evaluator, Expr, Outcome};
use crate::error::Result;

pub(super) type Calculate = fn(&mut Evaluator<'_>, &Node<'_>, Expr, Arithmetic, Expr, u64) -> Result<u64>;
pub(super) const CALCULATE: Calculate =
    |evaluator, node, left, operator, right, rows| evaluator.calculate(node, left, operator, right, rows);

pub(super) type Cast = fn(&mut Evaluator<'_>, &Node<'_>, Expr, u64) -> Result<()>;
pub(super) const CAST: Cast = |evaluator, node, operand, rows| evaluator.cast(node, operand, rows);

pub(super) type Any = fn(&mut Evaluator<'_>, Expr, u64, Comparison, &List<'_>, u64) -> Result<Outcome>;
pub(super) const ANY: Any =
    |evaluator, operand, nulls, comparison, list, rows| evaluator.any(operand, nulls, comparison, list, rows);

pub(super) type Like = fn(&mut Evaluator<'_>, Expr, Expr, Encoding, u64) -> Result<Outcome>;
pub(super) const LIKE: Like = |evaluator, text, pattern, encoding, rows| evaluator.like(text, pattern, encoding, rows);
