//! The bound on what one call may do, so that its host gets to honour a cancel.

/// The steps that the current call has left. A step is about one byte compared or decompressed.
///
/// Only loops whose length the data decides are charged. The rest is bounded by a batch's rows,
/// a page's size and a plan's nodes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Work {
    left: u64,
}

impl Work {
    pub(crate) const fn new(steps: u64) -> Self {
        Self { left: steps }
    }

    /// `None` if the call cannot afford this, and must leave the row undecided.
    #[inline(always)]
    pub(crate) fn spend(&mut self, steps: usize) -> Option<()> {
        self.left = self.left.checked_sub(steps as u64)?;
        Some(())
    }
}
