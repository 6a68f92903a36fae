//! A bitmap whose long calls the host can stop.

use super::{Bitmap, BitmapPage, Tid};
use crate::error::{ErrorKind, Result};
use crate::memory::Arena;
use crate::poll::{INTERRUPTED, Pace, Poll};

/// A [`Bitmap`] that polls its host about once for each thousand entries that a call goes over.
///
/// A call that is stopped fails with [`ErrorKind::Interrupted`]. Half a sort or half a combination is no
/// set of TIDs, so every later call on that bitmap fails likewise.
///
/// ```
/// use core::mem::MaybeUninit;
/// use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
/// use heapscan::ErrorKind;
/// use heapscan::memory::Arena;
/// use heapscan::tidbitmap::{Bitmap, PolledBitmap, tid};
///
/// let cancelled = AtomicBool::new(false);
/// let mut memory = vec![MaybeUninit::uninit(); 1 << 20];
/// let mut bitmap = PolledBitmap::new(Bitmap::new(8192, &mut Arena::new(&mut memory))?, || cancelled.load(Relaxed));
/// for block in (0..10_000).rev() {
///     bitmap.push(tid(block, 1), false)?;
/// }
///
/// cancelled.store(true, Relaxed);
/// assert_eq!(bitmap.next_page(&mut 0).unwrap_err().kind(), ErrorKind::Interrupted);
/// # Ok::<(), heapscan::Error>(())
/// ```
#[derive(Debug)]
pub struct PolledBitmap<'a, P> {
    bitmap: Bitmap<'a>,
    poll: P,
    was_stopped: bool,
}

impl<'a, P: Poll> PolledBitmap<'a, P> {
    /// Takes over a bitmap, empty or not.
    pub fn new(bitmap: Bitmap<'a>, poll: P) -> Self {
        Self { bitmap, poll, was_stopped: false }
    }

    /// Replaces the poll.
    pub fn set_poll(&mut self, poll: P) {
        self.poll = poll;
    }

    fn whole(&self) -> Result<&Bitmap<'a>> {
        if self.was_stopped { Err(INTERRUPTED) } else { Ok(&self.bitmap) }
    }

    #[inline(always)]
    fn change<T>(&mut self, change: impl FnOnce(&mut Bitmap<'a>, Pace<'_>) -> Result<T>) -> Result<T> {
        self.whole()?;
        change(&mut self.bitmap, Pace(&self.poll))
            .inspect_err(|error| self.was_stopped = error.kind() == ErrorKind::Interrupted)
    }

    /// [`Bitmap::copy_to`]. The copy has the same poll. Stopping this call leaves the original whole.
    pub fn copy_to<'b>(&self, arena: &mut Arena<'b>) -> Result<PolledBitmap<'b, P>>
    where
        P: Clone,
    {
        let copy = self.whole()?.paced_copy_to(arena, Pace(&self.poll))?;
        Ok(PolledBitmap::new(copy, self.poll.clone()))
    }

    /// [`Bitmap::room`].
    pub fn room(&self) -> Result<usize> {
        Ok(self.whole()?.room())
    }

    /// [`Bitmap::is_empty`].
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.whole()?.is_empty())
    }

    /// [`Bitmap::add`]. The batch's own TIDs are not counted towards a poll.
    pub fn add(&mut self, tids: &[Tid], recheck: bool) -> Result<()> {
        self.change(|bitmap, pace| bitmap.paced_add(tids, recheck, pace))
    }

    /// [`Bitmap::add_strided`], likewise.
    pub fn add_strided(&mut self, items: &[u8], stride: usize, recheck: bool) -> Result<()> {
        self.change(|bitmap, pace| bitmap.paced_add_strided(items, stride, recheck, pace))
    }

    /// [`Bitmap::push`].
    #[inline]
    pub fn push(&mut self, tid: Tid, recheck: bool) -> Result<()> {
        self.change(|bitmap, pace| bitmap.paced_push(tid, recheck, pace))
    }

    /// [`Bitmap::add_page`].
    pub fn add_page(&mut self, block: u32) -> Result<()> {
        self.change(|bitmap, pace| bitmap.paced_add_page(block, pace))
    }

    /// [`Bitmap::union`], under this bitmap's poll. Stopping it leaves `other` whole.
    pub fn union(&mut self, other: &PolledBitmap<'_, impl Poll>) -> Result<()> {
        let other = other.whole()?;
        self.change(|bitmap, pace| bitmap.paced_union(other, pace))
    }

    /// [`Bitmap::intersect`], under this bitmap's poll. Stopping it ends both bitmaps.
    pub fn intersect(&mut self, other: &mut PolledBitmap<'_, impl Poll>) -> Result<()> {
        self.whole()?;
        other.whole()?;
        let result = self.change(|bitmap, pace| bitmap.paced_intersect(&mut other.bitmap, pace));
        other.was_stopped = self.was_stopped;
        result
    }

    /// [`Bitmap::next_page`].
    #[inline]
    pub fn next_page(&mut self, cursor: &mut u64) -> Result<Option<BitmapPage>> {
        self.change(|bitmap, pace| bitmap.put_in_order(pace))?;
        Ok(self.bitmap.next_in_order(cursor))
    }
}
