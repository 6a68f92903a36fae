//! Counts, sums, averages, extremes, variances, AND and OR, with the server's result types, NULLs and overflow.
//!
//! An [`Aggregate`] works on *states*: a few words of the caller's, all zero at first. A scan folds whole
//! batches into one, the host adds the rows that it had to settle, and states of several threads or
//! groups can be merged. An [`Accumulator`] is an aggregate together with one state.
//!
//! ```
//! use heapscan::aggregate::{Accumulator, Function};
//! use heapscan::tuple::{Numeric, NumericBuffer, Value};
//! use heapscan::types::Type;
//!
//! let mut average = Accumulator::new(Function::Average, Type::Int4)?;
//! let mut other = average;
//! average.add(1.into())?;
//! average.add(Value::Null)?;
//! other.add(2.into())?;
//! average.merge(&other)?;
//! let mut buffer = NumericBuffer::default();
//! let result = average.result(&mut buffer).bytes().unwrap();
//! assert_eq!(Numeric::decode(result)?, Numeric::new(15_000_000_000_000_000, 16));
//! # Ok::<(), heapscan::Error>(())
//! ```

// Each imports only from those above it here.
mod function;

mod state;

mod bits;
mod extremes;
mod floats;
mod integers;
mod numeric_sum;
mod short_sum;
mod texts;

mod variance;

mod table;

mod operations;

mod accumulator;

pub use accumulator::Accumulator;
pub use function::Function;
pub use operations::{Aggregate, Groups, Partial, Unfolded};
