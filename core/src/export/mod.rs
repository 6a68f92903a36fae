//! Rows as the text of `COPY ... TO`, or as [`arrow`] arrays.
//!
//! An [`SqlType`], chosen by its OID, prints one value. An [`Exporter`] has a [`Field`] for each column of the
//! output, and [`Frame::print`](crate::frame::Frame::print) prints a batch of rows with it.
//!
//! The text is that of a server with default settings whose time zone is UTC, in the database's encoding.

// Its consumers may release on any thread, which a Cortex-M0 has no instruction for.
#[cfg(target_has_atomic = "ptr")]
pub mod arrow;
mod copy;
mod encoding;
mod exporter;
mod sql_type;
mod text;

pub use copy::Printed;
pub use exporter::{Exporter, Field};
pub use sql_type::{Label, SqlType};
pub use text::Array;
pub(crate) use text::uuid_text;
