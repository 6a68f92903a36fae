//! Quals and expressions, evaluated for 64 rows at a time.
//!
//! A [`Plan`] describes them; a [`Scan`](crate::scan::Scan) runs it. Results follow SQL's
//! three-valued logic, with a fourth state: a row is *undecided* when only the host can finish it.
//! That happens for a value stored out of line, a `numeric` that is too long, a constant that is not
//! bound, arithmetic that would raise an error, and a row that passes the scan's limit on work.
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::expr::{Comparison, Plan};
//! use heapscan::memory::Arena;
//! use heapscan::tuple::{Column, Layout};
//! use heapscan::types::Type;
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

// Each imports only from those above it here.
mod language;
mod operators;

mod function;

mod choice;
mod functions;
mod list;

mod buffer;
mod node;

mod columns;
mod plan;
mod registers;

mod numeric_column;
mod plan_choices;
mod unpack;

mod evaluate;

mod long_numerics;
mod program;
mod supply;

pub(crate) use evaluate::{Evaluator, Progress};
pub use function::Scalar;
pub use language::{Cases, Comparison, Encoding, Expr, Quantifier, Test, TextRules};
pub use list::{List, MAX_LIST_LENGTH};
pub use operators::{NoOperators, Operators};
pub use plan::{MAX_DEPTH, MAX_NODES, Plan};
pub(crate) use program::Program;
