//! A frame together with the input that it runs over.

use core::ops::{Deref, DerefMut};

use crate::deform::PageInput;
use crate::error::Result;
use crate::frame::Frame;
use crate::input::Input;
use crate::mask::RowMask;
use crate::page::Page;

/// A scan at work on one input. It has the methods of a [`Frame`].
#[derive(Debug)]
pub struct InputScan<'s, I>(pub(super) Frame<'s, I>);

/// A scan at work on one page.
pub type PageScan<'s> = InputScan<'s, PageInput<'s>>;

impl<'s, I: Input + 's> Deref for InputScan<'s, I> {
    type Target = Frame<'s>;

    #[inline(always)]
    fn deref(&self) -> &Frame<'s> {
        &self.0
    }
}

impl<'s, I: Input + 's> DerefMut for InputScan<'s, I> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Frame<'s> {
        &mut self.0
    }
}

impl<I> InputScan<'_, I> {
    /// What it runs over.
    pub fn input(&self) -> &I {
        &self.0.evaluator.input
    }
}

impl<'s> PageScan<'s> {
    /// Like [`Scan::rows`](super::Scan::rows) for a page that lives as long as this one, and cheaper.
    #[inline]
    pub fn move_to(&mut self, page: Page<'s>, rows: &RowMask) {
        let evaluator = &mut self.0.evaluator;
        evaluator.input.move_to(&mut evaluator.columns, page, rows);
        evaluator.progress.next_batch = 0;
        evaluator.progress.is_exact = false;
    }

    /// Like [`Scan::lines`](super::Scan::lines) for a page that lives as long as this one, and cheaper.
    /// After an error it has no rows.
    #[inline]
    pub fn move_to_lines(&mut self, page: Page<'s>, lines: &'s [u16]) -> Result<()> {
        self.move_to(page, &RowMask::EMPTY);
        self.0.evaluator.input.list(lines)
    }

    /// Names a page that comes soon, so that its rows are on their way into the cache while this one
    /// is scanned. It changes no result, so that page need not be locked.
    #[inline]
    pub fn prefetch(&mut self, later: Page<'s>) {
        self.0.evaluator.input.prefetch(later);
    }
}
