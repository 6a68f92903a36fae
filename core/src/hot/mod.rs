//! Whether an update can be heap-only (HOT), and what else follows from the columns that it changes.
//!
//! A [`Decider`] is built once for a table and its indexes. For each update it walks the old and the
//! new tuple once. What it cannot settle from their bytes it puts to the host as a [`Question`].
//!
//! Following the HOT chains that such updates leave on a page is part of [`visibility`](crate::visibility).
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::hot::{Change, Decider, EXPRESSION, Index, Mode, Options, Question};
//! use heapscan::memory::Arena;
//! use heapscan::tuple::{Column, Layout, Origin, Tuple};
//!
//! let mut memory = [MaybeUninit::uninit(); 2048];
//! let arena = &mut Arena::new(&mut memory);
//! let layout = Layout::new([Column::INT4, Column::TEXT], arena)?;
//! let (mut old, mut new) = ([0; 32], [0; 32]);
//! layout.form([7.into(), "ann".into()], Origin::FROZEN, &mut old)?;
//! layout.form([7.into(), "Ann".into()], Origin::FROZEN, &mut new)?;
//! let (old, new) = (Tuple::new(&old)?, Tuple::new(&new)?);
//!
//! // A primary key on the first column, and an index on lower() of the second.
//! let indexes = [Index::new(&[0]).unique().replica_identity(), Index::new(&[EXPRESSION]).expressions_read(&[1])];
//!
//! let mut released = Decider::new(layout, indexes, Options::new(Mode::Released), arena)?;
//! let decision = released.start(&old, &new)?;
//! assert_eq!(decision.columns, [Change::Unchanged, Change::Changed]);
//! assert!(!decision.can_be_hot && !decision.key_changed && !decision.logs_old_identity);
//!
//! let mut expanded = Decider::new(layout, indexes, Options::new(Mode::Expanded), arena)?;
//! let decision = expanded.start(&old, &new)?;
//! assert_eq!(decision.question, Some(Question::SameResults { index: 1 }));
//! assert!(!decision.can_be_hot);
//! let decision = expanded.answer(Some("ann".eq_ignore_ascii_case("Ann")))?;
//! assert!(decision.question.is_none() && decision.can_be_hot);
//! assert_eq!(decision.needs_entry, [false, false]);
//! # Ok::<(), heapscan::Error>(())
//! ```

mod columns;
mod decider;
mod decision;
mod description;
mod image;
mod narrowing;

pub use decider::Decider;
pub use decision::{Change, Decision, Question};
pub use description::{EXPRESSION, Index, Mode, Options, WHOLE_ROW};
