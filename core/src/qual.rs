//! The names that `examples/scan.rs` imports. They are described in [`expr`](crate::expr) and [`types`](crate::types).

pub use crate::expr::{Comparison, NoOperators, Plan};
pub use crate::types::Type;
