//! Asking the host, in each loop over a whole bitmap, whether to go on.

use crate::error::{Error, ErrorKind, Result};

pub(super) const INTERRUPTED: Error = Error::new(ErrorKind::Interrupted, c"the host has stopped a call on this bitmap");

/// A loop asks once in so many steps. A step is about one entry looked up, moved or merged.
pub(super) const STEPS_PER_POLL: usize = 1024;

/// How a [`PolledBitmap`](super::PolledBitmap) learns of a cancel. A closure that gives a `bool` is one.
pub trait Poll {
    /// Whether the call in progress is to fail at once.
    fn should_stop(&self) -> bool;
}

impl<F: Fn() -> bool> Poll for F {
    fn should_stop(&self) -> bool {
        self()
    }
}

/// The poll of the call in progress. After it has failed, the bitmap may be in any state.
#[derive(Clone, Copy)]
pub(super) struct Pace<'p>(pub(super) &'p dyn Poll);

impl Pace<'_> {
    pub(super) const UNPOLLED: Pace<'static> = Pace(&|| false);

    /// For a loop that is at this step, counting in ones.
    #[inline(always)]
    pub(super) fn at(self, step: usize) -> Result<()> {
        if step % STEPS_PER_POLL == STEPS_PER_POLL - 1 { self.ask() } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn ask(self) -> Result<()> {
        if self.0.should_stop() { Err(INTERRUPTED) } else { Ok(()) }
    }
}
