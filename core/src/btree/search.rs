//! One step of a descent.
//!
//! A binary search would wait for memory at each of nine tuples. Keys mostly lie evenly within a page, so this one
//! starts where the first column should be, and goes outwards in steps that double.

use core::ops::Range;

use super::key::KeyPart;
use super::page::BtreePage;
use crate::error::{Error, Result};

/// How far along a page's tuples a key should lie, in 65,536ths.
type Share = u16;

/// Where a search goes from a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// To a child.
    Down {
        /// Its block.
        child: u32,
        /// Where the key lies between the child's two pivots, in 65,536ths, if that can be told. A host may prefetch
        /// the child's tuples there.
        share: Option<u16>,
    },
    /// To this neighbour, as the page has been split or deleted since its parent was read.
    Right(u32),
    /// The key's matches start here, if there are any.
    Leaf {
        /// The first line that is not before the key. It may be one more than the page has.
        first: u16,
        /// The neighbour, if that may have matches too.
        more: Option<u32>,
    },
}

impl BtreePage<'_> {
    /// Searches for the first tuple whose leading columns equal the key. `share` is what the step from the parent has
    /// said, and only spares time.
    #[inline]
    pub fn search(&self, key: &[KeyPart], share: Option<u16>) -> Result<Step> {
        let leading = key.first().ok_or(Error::invalid(c"there must be at least one key"))?;
        let mut more = None;
        if self.is_being_deleted() && self.right == 0 {
            return Err(Error::damaged(c"the last page of the index's level is marked as deleted"));
        }
        if self.is_being_deleted() {
            return Ok(Step::Right(self.right));
        }
        if self.right != 0 {
            let order = self.compare(key, self.item(1)?)?;
            if order.is_gt() {
                return Ok(Step::Right(self.right));
            }
            more = order.is_eq().then_some(self.right);
        }
        // An inner page's first pivot is less than any key.
        let lines = self.first_data_line() + u32::from(!self.is_leaf())..self.line_count + 1;
        let share = match share {
            None if !lines.is_empty() => self.share_between(leading, lines.start, self.line_count)?,
            given => given,
        };
        let guess = lines.start + ((u32::from(share.unwrap_or(Share::MAX / 2)) * lines.len() as u32) >> Share::BITS);
        let first = self.first_not_before(key, lines.clone(), guess)?;
        if self.is_leaf() {
            return Ok(Step::Leaf { first: first as u16, more });
        }
        let child = self.item(first.saturating_sub(1))?.block_field();
        let is_between_pivots = first > lines.start && first < lines.end;
        Ok(Step::Down {
            child,
            share: if is_between_pivots { self.share_between(leading, first - 1, first)? } else { None },
        })
    }

    #[inline(always)]
    fn share_between(&self, leading: &KeyPart, first: u32, last: u32) -> Result<Option<Share>> {
        let ends = leading.lead_of(self, self.item(first)?).zip(leading.lead_of(self, self.item(last)?));
        let Some((first, last)) = ends else { return Ok(None) };
        let gone = leading.lead.max(first.min(last)).min(first.max(last)).abs_diff(first);
        let whole = last.abs_diff(first);
        // Both are cut to 16 bits, so that the product has room and the division is quick.
        let cut = (u64::BITS - whole.leading_zeros()).saturating_sub(Share::BITS);
        Ok(((gone >> cut) as u32 * u32::from(Share::MAX))
            .checked_div((whole >> cut) as u32)
            .map(|share| share as Share))
    }

    #[inline(always)]
    fn first_not_before(&self, key: &[KeyPart], lines: Range<u32>, guess: u32) -> Result<u32> {
        let Range { start: mut low, end: mut high } = lines;
        let (mut line, mut stride) = (guess, 1u32);
        while low < high {
            // Once a step has passed the answer, the steps leave the lines that are left, and those are halved.
            if !(low..high).contains(&line) {
                line = low.midpoint(high);
                stride = u16::MAX.into();
            }
            if self.compare(key, self.item(line)?)?.is_gt() {
                low = line + 1;
                line = line.saturating_add(stride);
            } else {
                high = line;
                line = line.saturating_sub(stride);
            }
            stride = stride.saturating_mul(2);
        }
        Ok(low)
    }
}
