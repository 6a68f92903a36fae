//! Sets of rows as bits.
//!
//! A page's lines are cut into *batches* of 64. Row `r` of batch `b` is line `64 * b + r + 1`, and
//! a set of rows within one batch is a plain `u64`. A [`RowMask`] holds one such word per batch.
//!
//! ```
//! use heapscan::mask::{RowMask, rows};
//!
//! let mut mask = RowMask::EMPTY;
//! mask.insert(2)?;
//! mask.insert(70)?;
//! assert_eq!(mask.lines().collect::<Vec<_>>(), [2, 70]);
//! assert_eq!(rows(mask.batch(1)).collect::<Vec<_>>(), [5]);
//! # Ok::<(), heapscan::Error>(())
//! ```

use core::ops::{Index, IndexMut};

use crate::error::{Error, Result};
use crate::invariant::impossible;

/// Rows in one batch.
pub const BATCH_ROWS: usize = 64;

/// Batches on the fullest page of the largest size.
pub const MAX_BATCHES: usize = 19;

/// A set of lines of one page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct RowMask(pub [u64; MAX_BATCHES]);

impl RowMask {
    /// No line.
    pub const EMPTY: Self = Self([0; MAX_BATCHES]);

    /// The rows of one batch; none for a batch that no page has.
    #[inline]
    pub fn batch(&self, batch: usize) -> u64 {
        self.0.get(batch).copied().unwrap_or(0)
    }

    /// Whether the line, counting from 1, is in the set.
    #[inline]
    pub fn contains(&self, line: u16) -> bool {
        let index = usize::from(line).wrapping_sub(1);
        self.batch(index / BATCH_ROWS) & bit(index) != 0
    }

    /// Adds a line, counting from 1.
    #[inline]
    pub fn insert(&mut self, line: u16) -> Result<()> {
        let index = usize::from(line).wrapping_sub(1);
        let word = self.0.get_mut(index / BATCH_ROWS);
        *word.ok_or(Error::invalid(c"no page has this line"))? |= bit(index);
        Ok(())
    }

    /// How many lines the set holds.
    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The lines in ascending order, counting from 1.
    pub fn lines(&self) -> impl Iterator<Item = u16> {
        let batches = self.0.iter().enumerate();
        batches.flat_map(|(batch, &word)| rows(word).map(move |row| line_of(batch, row)))
    }

    /// In two parts, as the compiler would call `memcpy` for the whole, and that costs several times as much.
    #[inline(always)]
    pub(crate) fn copy_from(&mut self, other: &Self) {
        let [own_0, own_1, own_2, own_rest @ ..] = &mut self.0;
        let [other_0, other_1, other_2, other_rest @ ..] = &other.0;
        *own_rest = *other_rest;
        (*own_0, *own_1, *own_2) = (*other_0, *other_1, *other_2);
    }

    #[inline]
    pub(crate) fn set_batch(&mut self, batch: usize, rows: u64) {
        match self.0.get_mut(batch) {
            Some(word) => *word = rows,
            None => impossible(()),
        }
    }
}

/// The numbers of a word's set bits, ascending.
#[inline(always)]
pub fn rows(mut word: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(
        #[inline(always)]
        move || {
            let row = (word != 0).then_some(word.trailing_zeros() as usize)?;
            word &= word - 1;
            Some(row)
        },
    )
}

#[inline(always)]
pub(crate) const fn bit(row: usize) -> u64 {
    1 << (row % BATCH_ROWS)
}

/// The first `count` rows of a batch.
#[inline(always)]
pub(crate) const fn first_rows(count: usize) -> u64 {
    if count >= BATCH_ROWS { u64::MAX } else { bit(count) - 1 }
}

#[inline(always)]
pub(crate) const fn line_of(batch: usize, row: usize) -> u16 {
    (batch * BATCH_ROWS + row + 1) as u16
}

/// The line of the first of `rows`, to blame in an error.
pub(crate) const fn first_line(batch: usize, rows: u64) -> u16 {
    line_of(batch, rows.trailing_zeros() as usize)
}

/// One value for each row of a batch. Indexes wrap, so no access needs a bounds check.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct PerRow<T>(pub(crate) [T; BATCH_ROWS]);

impl<T: Copy> PerRow<T> {
    pub(crate) const fn filled(value: T) -> Self {
        Self([value; BATCH_ROWS])
    }
}

impl<T> Index<usize> for PerRow<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, row: usize) -> &T {
        &self.0[row % BATCH_ROWS]
    }
}

impl<T> IndexMut<usize> for PerRow<T> {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut T {
        &mut self.0[row % BATCH_ROWS]
    }
}
