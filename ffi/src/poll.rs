//! Stopping a long call.

use core::ffi::c_void;

use heapscan_core::tidbitmap::Poll;

/// Returns whether the call in progress is to stop. It must return, and must not use an object of that call.
pub type heapscan_poll = Option<unsafe extern "C" fn(context: *mut c_void) -> bool>;

#[derive(Clone, Copy)]
pub(crate) struct HostPoll {
    pub(crate) poll: heapscan_poll,
    pub(crate) context: *mut c_void,
}

impl HostPoll {
    pub(crate) const NONE: Self = Self { poll: None, context: core::ptr::null_mut() };
}

impl Poll for HostPoll {
    fn should_stop(&self) -> bool {
        // SAFETY: the host gave the two together, for as long as this is asked.
        self.poll.is_some_and(|poll| unsafe { poll(self.context) })
    }
}
