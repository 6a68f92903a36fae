//! What a function is: a table entry that checks types and picks a loop, and that loop.
//!
//! A loop knows vectors, and nothing of the evaluator. It is never given a row in which an argument
//! is NULL or undecided. It returns as undecided each row for which the server would raise an error,
//! and each whose contents are not available: the evaluator then decompresses those, and calls it again.

use bytemuck::Pod;

use super::language::{Cases, Comparison, Encoding, TextRules};
use crate::error::{Error, Result};
use crate::invariant::{Invariant, broken};
use crate::mask::{PerRow, bit, rows};
use crate::memory::copy_front;
use crate::numeric::Numeric;
use crate::simd::Backend;
use crate::tuple::Value;
use crate::types::{SortKey, Type};
use crate::vector::{Numerics, Outcome, Output, Vector};
use crate::work::Work;

/// No function has more.
pub(super) const MAX_ARGUMENTS: usize = 3;
pub(super) const WRONG_ARGUMENTS: Error = Error::mismatch(c"the function does not take these arguments");

/// A strict function of one row's values, for [`Plan::call`](super::Plan::call).
///
/// A program links only the loops of those that it names.
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    /// Checks the arguments' types, and gives that of the result.
    pub(super) result: fn(&[Type]) -> Result<Type>,
    /// Runs when a scan is made, and whenever a constant among the arguments is bound.
    pub(super) prepare: fn(&Inputs<'_>) -> Prepared,
}

/// What is known of an argument before any row.
#[derive(Clone, Copy, Debug)]
pub(super) struct ArgumentInfo<'a> {
    pub(super) ty: Type,
    /// Its value if it is a bound constant, and otherwise NULL.
    pub(super) constant: Value<'a>,
    /// Its number if it is a by-value column.
    pub(super) column: Option<u16>,
}

/// Those past the function's last argument are of [`Type::Other`].
pub(super) type Inputs<'a> = [ArgumentInfo<'a>; MAX_ARGUMENTS];

pub(super) type Kernel = fn(&mut Call<'_>, u64) -> Result<Outcome>;

const DATA_WORDS: usize = 6;

/// The loop that suits a call's types and constants, and what was worked out for it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Prepared {
    pub(super) kernel: Kernel,
    pub(super) shortcut: Shortcut,
    /// A bit for each argument that is a constant with a value, and so needs no evaluating.
    pub(super) settled: u8,
    pub(super) rules: TextRules,
    data: [u64; DATA_WORDS],
}

/// What a call comes to, where it can be made without its arguments' vectors.
#[derive(Clone, Copy, Debug)]
pub(super) enum Shortcut {
    None,
    /// The commonest qual: the keys of a by-value column lie in the `KeyRange` that the prepared data starts with.
    Range {
        column: u16,
        key: SortKey,
    },
    /// For numerics that are too long for a vector.
    NumericComparison(Comparison),
    /// Only the front of a value is read. The server decompresses no more than that, so such rows are left to it.
    ReadsFront,
}

impl Prepared {
    pub(super) const NOTHING: Self = Self::plain(|_, _| Err(broken()));
    /// For constants that only the host can work with.
    pub(super) const UNDECIDED: Self = Self::plain(|_, rows| Ok(Outcome::undecided(rows)));

    pub(super) const fn plain(kernel: Kernel) -> Self {
        let rules = TextRules { encoding: Encoding::Utf8, cases: Cases::Listed };
        Self { kernel, shortcut: Shortcut::None, settled: 0, rules, data: [0; DATA_WORDS] }
    }

    /// The loop gets `data` back from [`Call::prepared`].
    pub(super) fn with<T: Pod>(kernel: Kernel, data: T) -> Self {
        let mut prepared = Self::plain(kernel);
        const { assert!(size_of::<T>() <= size_of::<[u64; DATA_WORDS]>()) };
        copy_front(bytemuck::must_cast_slice_mut(&mut prepared.data), bytemuck::must_cast_slice(&[data]));
        prepared
    }

    pub(super) fn reading_front(self) -> Self {
        Self { shortcut: Shortcut::ReadsFront, ..self }
    }

    #[inline(always)]
    pub(super) fn data<T: Pod>(&self) -> Result<&T> {
        let bytes: &[u8] = bytemuck::must_cast_slice(&self.data);
        bytes.get(..size_of::<T>()).and_then(|bytes| bytemuck::try_from_bytes(bytes).ok()).or_internal_error()
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Argument<'c> {
    pub(super) ty: Type,
    pub(super) vector: Vector<'c>,
}

/// All that a loop works with.
#[derive(Debug)]
pub(super) struct Call<'c> {
    pub(super) arguments: [Argument<'c>; MAX_ARGUMENTS],
    pub(super) result: Type,
    pub(super) output: Output<'c>,
    pub(super) prepared: &'c Prepared,
    pub(super) backend: Backend,
    pub(super) work: &'c mut Work,
    /// Words to use as it likes.
    pub(super) scratch: &'c mut [PerRow<u64>; 2],
}

impl<'c> Call<'c> {
    #[inline(always)]
    pub(super) fn prepared<T: Pod>(&self) -> Result<&'c T> {
        self.prepared.data()
    }

    /// That of the first argument.
    #[inline(always)]
    pub(super) fn encoding(&self) -> Encoding {
        if self.arguments[0].ty == Type::Bytea { Encoding::SingleByte } else { self.prepared.rules.encoding }
    }
}

/// The loop of most functions: stores a result for each row, and leaves those without one undecided.
#[inline(always)]
pub(super) fn each<T>(wanted: u64, output: &mut PerRow<T>, mut result_of: impl FnMut(usize) -> Option<T>) -> Outcome {
    let mut failed = 0;
    for row in rows(wanted) {
        match result_of(row) {
            Some(result) => output[row] = result,
            None => failed |= bit(row),
        }
    }
    Outcome::undecided(failed)
}

/// [`each`] for a function that gives numerics. Results of the first one's scale become narrow.
#[inline(always)]
pub(super) fn each_numeric(
    wanted: u64,
    output: &mut Numerics,
    mut result_of: impl FnMut(usize) -> Option<Numeric>,
) -> Outcome {
    let mut failed = 0;
    let mut has_scale = false;
    for row in rows(wanted) {
        let Some(result) = result_of(row) else {
            failed |= bit(row);
            continue;
        };
        if !has_scale {
            output.use_scale_of(result);
            has_scale = true;
        }
        output.set(row, result);
    }
    Outcome::undecided(failed)
}
