//! min and max. On a tie the later value wins, which shows in -0 and 0, or 1.0 and 1.00.

use core::cmp::Ordering;
use core::iter;

use bytemuck::{Pod, Zeroable};

use super::state::{Int128, State, StateContext};
use crate::error::Result;
use crate::numeric::{Numeric, NumericBuffer};
use crate::tuple::{Datum, Value};
use crate::types::SortKey;

/// The best of `values` and, unless there has been no value, of `held`.
#[inline(always)]
fn best<T: Copy>(
    held: T,
    context: StateContext,
    mut values: impl Iterator<Item = T>,
    loses: impl Fn(&T, &T) -> bool,
) -> T {
    let start = if context.count == 0 { values.next().unwrap_or(held) } else { held };
    values.fold(start, |best, next| if loses(&next, &best) { best } else { next })
}

const fn losing_side(greatest: bool) -> Ordering {
    if greatest { Ordering::Less } else { Ordering::Greater }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct ExtremeWord<const GREATEST: bool>(Datum);

impl<const GREATEST: bool> State for ExtremeWord<GREATEST> {
    type Element<'v> = Datum;

    #[inline(always)]
    fn add<'v>(&mut self, context: StateContext, values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        let key = context.input.key_against(context.input);
        let loses = |next: i64, best: i64| next.cmp(&best) == losing_side(GREATEST);
        self.0 = if key == SortKey::Signed {
            best(self.0, context, values, |&next, &best| loses(next as i64, best as i64))
        } else {
            let keyed = |word| (key.of(word), word);
            best(keyed(self.0), context, values.map(keyed), |next, best| loses(next.0, best.0)).1
        };
        Ok(())
    }

    fn merge(&mut self, context: StateContext, other: &Self, _: u64) -> Result<()> {
        self.add(context, iter::once(other.0))
    }

    fn result<'b>(&self, context: StateContext, _: &'b mut NumericBuffer) -> Value<'b> {
        if context.count == 0 { Value::Null } else { Value::Word(self.0) }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct ExtremeNumeric<const GREATEST: bool>(Held);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Held {
    units: Int128,
    scale: u64,
}

impl Held {
    #[inline(always)]
    fn get(&self) -> Numeric {
        Numeric::from_parts(self.units.get(), self.scale as u8)
    }
}

impl<const GREATEST: bool> State for ExtremeNumeric<GREATEST> {
    type Element<'v> = Numeric;

    #[inline(always)]
    fn add<'v>(&mut self, context: StateContext, values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        let best = best(self.0.get(), context, values, |next, best| next.compare(*best) == losing_side(GREATEST));
        let (units, scale) = best.parts();
        self.0.units.set(units);
        self.0.scale = scale.into();
        Ok(())
    }

    fn merge(&mut self, context: StateContext, other: &Self, _: u64) -> Result<()> {
        self.add(context, iter::once(other.0.get()))
    }

    fn result<'b>(&self, context: StateContext, buffer: &'b mut NumericBuffer) -> Value<'b> {
        if context.count == 0 { Value::Null } else { Value::Bytes(self.0.get().encode(buffer)) }
    }
}
