//! Quals and expressions, evaluated for 64 rows at a time.
//!
//! A [`Plan`] describes them; a [`Scan`](crate::scan::Scan) runs it. Results follow SQL's
//! three-valued logic, with a fourth state: a row is *undecided* when only the host can finish it.
//! That happens for a value stored out of line, a `numeric` that is too long, a constant that is not
//! bound, and arithmetic that would raise an error.
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::memory::Arena;
//! use heapscan::qual::{Comparison, Plan, Type};
//! use heapscan::tuple::{Column, Layout};
//!
//! let mut memory = [MaybeUninit::uninit(); 2048];
//! let arena = &mut Arena::new(&mut memory);
//! let layout = Layout::new([Column::INT2, Column::TEXT], arena)?;
//!
//! // WHERE first < 100000
//! let mut plan = Plan::new(layout, 8, arena)?;
//! let (first, limit) = (plan.column(0, Type::Int2)?, plan.constant(Type::Int4, 100_000.into())?);
//! let small = plan.compare(first, Comparison::Less, limit)?;
//! plan.filter(small)?;
//! assert!(plan.column(1, Type::Int4).is_err());
//! # Ok::<(), heapscan::Error>(())
//! ```

mod arithmetic;
mod compare;
mod evaluate;
mod kernels;
mod key;
mod like;
mod list;
mod logic;
mod node;
mod numerics;
mod operators;
mod plan;
mod program;
mod text;
mod types;

pub(crate) use evaluate::{Evaluator, Values};
pub(crate) use key::Key;
pub use logic::Outcome;
pub use node::{Arithmetic, Comparison, Encoding, Expr, Quantifier, Test};
pub use operators::{NoOperators, Operators, Truth};
pub use plan::Plan;
pub(crate) use program::Program;
pub use types::Type;
pub(crate) use types::{Family, HAS_NUMERIC, NO_NUMERIC};

/// The most nodes in a plan.
pub const MAX_NODES: usize = 8192;
/// The deepest nesting of an expression.
pub const MAX_DEPTH: usize = 128;
/// The most items in a list.
pub const MAX_LIST_LENGTH: usize = 1 << 22;
