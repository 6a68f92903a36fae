//! min and max of text, in the order of its bytes. On a tie the earlier value wins, which shows in a `char(n)`.

use core::cmp::Ordering;
use core::iter;

use bytemuck::{Pod, Zeroable};

use super::state::{SoFar, State};
use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Certain;
use crate::memory::copy_front;
use crate::tuple::{NumericBuffer, Value};

/// The longest text that a state holds.
pub(super) const TEXT_CAPACITY: usize = 96;
const TOO_LONG: Error = Error::new(ErrorKind::Undecided, c"the text is too long for the aggregate's state");

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct ExtremeText<const GREATEST: bool>(Held);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Held {
    length: u64,
    bytes: [u8; TEXT_CAPACITY],
}

/// Most texts differ from the best so far in their first byte, which saves a call.
#[inline(always)]
fn compare(left: &[u8], right: &[u8]) -> Ordering {
    left.first().cmp(&right.first()).then_with(|| left.cmp(right))
}

impl<const GREATEST: bool> State for ExtremeText<GREATEST> {
    type Element<'v> = &'v [u8];
    const RESULT_IS_HELD: bool = true;

    /// A long text is refused only if it is the best.
    #[inline(always)]
    fn add<'v>(&mut self, so_far: SoFar, values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        let padding = so_far.input.padding();
        let winning_side = if GREATEST { Ordering::Greater } else { Ordering::Less };
        let wins = |next, best| compare(padding.strip(next), padding.strip(best)) == winning_side;
        let Some(best) = values.reduce(|best, next| if wins(next, best) { next } else { best }) else { return Ok(()) };
        if so_far.count != 0 && !wins(best, self.held()) {
            return Ok(());
        }
        if best.len() > TEXT_CAPACITY {
            return Err(TOO_LONG);
        }
        copy_front(&mut self.0.bytes, best);
        self.0.length = best.len() as u64;
        Ok(())
    }

    fn merge(&mut self, so_far: SoFar, other: &Self, _: u64) -> Result<()> {
        self.add(so_far, iter::once(other.held()))
    }

    fn result<'b>(&self, _: SoFar, _: &'b mut NumericBuffer) -> Value<'b> {
        Value::Null
    }

    #[inline(always)]
    fn held(&self) -> &[u8] {
        self.0.bytes.get(..self.0.length as usize).certain_or(&[])
    }
}
