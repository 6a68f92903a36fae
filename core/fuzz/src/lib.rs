//! What the fuzz targets check. Each public module is one target, and panics on a wrong answer.
//!
//! Random bytes would rarely pass a page's header checks. So an input is a recipe: it describes valid
//! data, and then how to damage it.

#[path = "../../tests/suite/support/mod.rs"]
#[allow(dead_code, unused_imports, unused_macros, reason = "the tests use more of it")]
mod support;

mod input;
mod memory;
mod pages;
mod plans;
mod tables;
mod values;

pub mod bitmap;
pub mod btree;
pub mod catalog;
pub mod chain;
pub mod compression;
pub mod control;
pub mod export;
pub mod groups;
pub mod joins;
pub mod jsonb;
pub mod like;
pub mod multixact;
pub mod numeric;
pub mod scan;
pub mod toast;
pub mod update;
