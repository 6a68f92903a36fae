//! heapscan-dump gets tables out of a PostgreSQL cluster's files. `docs/dump.md` is its manual.
//!
//! ```text
//! arguments ─► source: a file, or the catalogs ─► table and query ─► read: pages to rows ─► output
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `commands` | What the program can be asked for: a table, a database, a list, the sample. |
//! | `source` | Finds a table's files and columns, and judges whether the cluster can be trusted. |
//! | `read` | Scans the pages on several threads, and fetches values from out of line. |
//! | `output` | Makes the four formats of rows, and writes a file whole or not at all. |
//! | `condition` | Parses `--where`. |
//! | `types`, `print` | What each type is made of, and its text. |

#![cfg_attr(not(feature = "program"), allow(dead_code, reason = "the program uses the rest"))]

mod condition;
mod cursor;
mod encoding;
mod failure;
#[cfg(not(feature = "program"))]
pub mod fuzzing;
mod names;
mod print;
mod table;
mod types;

#[cfg(feature = "program")]
mod arguments;
#[cfg(feature = "program")]
mod commands;
#[cfg(feature = "program")]
mod output;
#[cfg(feature = "program")]
mod read;
#[cfg(feature = "program")]
mod report;
#[cfg(feature = "program")]
mod source;

#[cfg(feature = "program")]
pub use commands::main;
