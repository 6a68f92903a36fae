//! Which rows of a page a snapshot sees.
//!
//! A [`Collector`] holds the whole MVCC decision. Hinted and frozen rows are settled in vector lanes.
//! For the rest it asks the host's [`Transactions`], once per transaction; a row that depends on
//! something the host does not answer comes back undecided. For the lines that an index points at, it
//! also searches HOT chains: one by [`Collector::fetch`], a bitmap's by [`Collector::collect_bitmap`].
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::page::{Page, PageBuffer, PageWriter};
//! use heapscan::tuple::{Layout, Origin};
//! use heapscan::visibility::{Collector, HintsOnly, Snapshot};
//! use heapscan::{memory::Arena, simd::Backend};
//!
//! let mut memory = [MaybeUninit::uninit(); 4096];
//! let arena = &mut Arena::new(&mut memory);
//! let layout = Layout::new([], arena)?;
//! let mut buffer = PageBuffer::<1024>::new();
//! let mut writer = PageWriter::new(&mut buffer, 0)?;
//! writer.insert(&layout, [], Origin::new(90, 0).committed())?;
//! writer.insert(&layout, [], Origin::new(105, 0).committed())?;
//! writer.insert(&layout, [], Origin::new(95, 0))?;
//!
//! let snapshot = Snapshot::new(100, 110, &[105])?;
//! let mut collector = Collector::new(snapshot, 16, Backend::detect(), arena)?;
//! let rows = collector.collect(Page::new(&buffer)?, &mut HintsOnly)?;
//! assert!(rows.visible.lines().eq([1]));
//! assert!(rows.undecided.lines().eq([3]));
//! # Ok::<(), heapscan::Error>(())
//! ```

mod chain;
mod collector;
mod commit_log;
mod dead;
mod host;
mod judge;
mod memo;
mod multixact;
mod position;
mod snapshot;
mod visible;

pub use chain::{Listed, Member};
pub use collector::Collector;
pub use commit_log::{CommitLog, CommitStatus};
pub use dead::is_all_dead;
pub use host::{ConflictCheck, HintsOnly, Transactions, Verdict};
pub use multixact::{MultixactFolder, multixact_updater};
pub use position::XactPosition;
pub(crate) use snapshot::FIRST_NORMAL_XID;
pub use snapshot::Snapshot;
pub use visible::Visibility;
