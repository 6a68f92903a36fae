//! min and max of text, in the order of its bytes. On a tie the earlier value wins, which shows in a `char(n)`.

use core::cmp::Ordering;
use core::iter;

use bytemuck::{Pod, Zeroable};

use super::state::{Element, State, StateContext};
use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Invariant;
use crate::mask::rows;
use crate::memory::copy_front;
use crate::numeric::NumericBuffer;
use crate::tuple::Value;
use crate::types::Padding;
use crate::vector::Vector;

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

/// The first eight bytes of a text, filled up with zeros, as a number. A smaller number is a smaller text.
#[inline(always)]
fn prefix(stored: u64, length: usize) -> u64 {
    (stored & !u64::MAX.unbounded_shl(8 * length.min(8) as u32)).swap_bytes()
}

impl<const GREATEST: bool> State for ExtremeText<GREATEST> {
    type Element<'v> = &'v [u8];
    const RESULT_IS_HELD: bool = true;

    /// A long text is refused only if it is the best.
    #[inline(always)]
    fn add<'v>(&mut self, context: StateContext, values: impl Iterator<Item = Self::Element<'v>>) -> Result<()> {
        let padding = context.input.padding();
        let winning_side = if GREATEST { Ordering::Greater } else { Ordering::Less };
        let wins = |next, best| compare(padding.strip(next), padding.strip(best)) == winning_side;
        let Some(best) = values.reduce(|best, next| if wins(next, best) { next } else { best }) else { return Ok(()) };
        if context.count != 0 && !wins(best, self.held()) {
            return Ok(());
        }
        if best.len() > TEXT_CAPACITY {
            return Err(TOO_LONG);
        }
        copy_front(&mut self.0.bytes, best);
        self.0.length = best.len() as u64;
        Ok(())
    }

    /// Most rows lose by their first eight bytes, or are the very text that is held. No branch is spent on those.
    #[inline(always)]
    fn add_vector(&mut self, context: StateContext, vector: &Vector<'_>, wanted: u64) -> Result<()> {
        let bytes = vector.bytes()?;
        let mut losers = 0;
        if let Some(page) = bytes.page.filter(|_| context.count != 0 && context.input.padding() == Padding::None) {
            let held_length = self.0.length as usize;
            let held = prefix(self.0.bytes.first_chunk().map_or(0, |&word| u64::from_le_bytes(word)), held_length);
            for row in rows(wanted & bytes.spans.in_page) {
                let length = bytes.length(row);
                let next = prefix(page.unaligned_u64_at(bytes.spans.start[row]), length);
                let loses = if GREATEST { next < held } else { next > held };
                let is_same = (next == held) & (length == held_length) & (length <= 8);
                losers |= u64::from(loses | is_same) << row;
            }
        }
        self.add(context, rows(wanted & !losers).map(<&[u8]>::reader(vector)?))
    }

    fn merge(&mut self, context: StateContext, other: &Self, _: u64) -> Result<()> {
        self.add(context, iter::once(other.held()))
    }

    fn result<'b>(&self, _: StateContext, _: &'b mut NumericBuffer) -> Value<'b> {
        Value::Null
    }

    #[inline(always)]
    fn held(&self) -> &[u8] {
        self.0.bytes.get(..self.0.length as usize).or_fallback(&[])
    }
}
