//! What a scan's quals need of [`expr`](crate::expr), [`types`](crate::types) and [`vector`](crate::vector).

pub use crate::expr::{
    Arithmetic, Comparison, Encoding, Expr, MAX_DEPTH, MAX_LIST_LENGTH, MAX_NODES, NoOperators, Operators, Plan,
    Quantifier, Test, Truth,
};
pub use crate::types::Type;
pub use crate::vector::Outcome;
