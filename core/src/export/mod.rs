//! Rows as the text of `COPY ... TO`.
//!
//! An [`SqlType`], chosen by its OID, prints one value. An [`Exporter`] has a [`Field`] for each column of the
//! output, and [`PageScan::print`](crate::scan::PageScan::print) prints a batch of rows with it.
//!
//! The text is that of a server with default settings whose time zone is UTC, in the database's encoding.

mod copy;
mod exporter;
mod sql_type;
mod text;

pub use copy::Printed;
pub use exporter::{Exporter, Field};
pub use sql_type::{Label, SqlType};
