//! The caller's memory: an [`Arena`] to build objects in, and pages that others may write to.
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::memory::Arena;
//! use heapscan::tuple::{Column, Layout};
//!
//! let columns = [Column::INT4, Column::TEXT];
//! let mut memory = [MaybeUninit::uninit(); 256];
//! assert!(Layout::memory_size(columns) <= memory.len());
//! let layout = Layout::new(columns, &mut Arena::new(&mut memory))?;
//! assert_eq!(layout.column_count(), 2);
//! # Ok::<(), heapscan::Error>(())
//! ```

mod arena;
mod shared;
mod stack;

pub use arena::Arena;
pub(crate) use arena::room_for;
pub(crate) use shared::{SharedBytes, check_page_size, prefetch, shared_words};
pub(crate) use stack::Stack;
