//! The two ways to a table: by its name in a data directory, or by its file.

pub(crate) mod catalog;
pub(crate) mod file;
mod object_names;
mod records;
pub(crate) mod state;
mod tables;
mod type_names;
pub(crate) mod types;
