//! Asking the host, in each loop over a whole bitmap or join table, whether to go on.

use crate::error::{Error, ErrorKind, Result};

pub(crate) const INTERRUPTED: Error = Error::new(ErrorKind::Interrupted, c"the host has stopped a call on this object");

/// A loop asks once in so many steps. A step is about one entry looked up, moved or merged.
pub(crate) const STEPS_PER_POLL: usize = 1024;

/// How a long call learns of a cancel. A closure that gives a `bool` is one.
pub trait Poll {
    /// Whether the call in progress is to fail at once.
    fn should_stop(&self) -> bool;
}

impl<F: Fn() -> bool> Poll for F {
    fn should_stop(&self) -> bool {
        self()
    }
}

/// The poll of the call in progress. After it has failed, what the call was changing may be in any state.
#[derive(Clone, Copy)]
pub(crate) struct Pace<'p>(pub(crate) &'p dyn Poll);

impl Pace<'_> {
    pub(crate) const UNPOLLED: Pace<'static> = Pace(&|| false);

    /// For a loop that is at this step, counting in ones.
    #[inline(always)]
    pub(crate) fn at(self, step: usize) -> Result<()> {
        if step % STEPS_PER_POLL == STEPS_PER_POLL - 1 { self.ask() } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn ask(self) -> Result<()> {
        if self.0.should_stop() { Err(INTERRUPTED) } else { Ok(()) }
    }
}
