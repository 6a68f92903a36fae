//! A cluster's files without its server: the control file, the catalogs of PostgreSQL 15 to 18, and TOAST.
//!
//! The host does all I/O, through [`Files`]. A [`Cluster`] leads from names to a table's pages and columns,
//! and answers a collector's questions about transactions.
//!
//! ```no_run
//! use std::{fs::File, mem::MaybeUninit, os::unix::fs::FileExt, path::Path};
//! use heapscan::cluster::{Cluster, ReadError};
//! use heapscan::memory::Arena;
//!
//! let read = |path: &core::ffi::CStr, offset: u64, buffer: &mut [u8]| {
//!     let file = File::open(Path::new("/srv/pgdata").join(path.to_str().unwrap()));
//!     file.and_then(|file| file.read_at(buffer, offset)).map_err(|error| match error.kind() {
//!         std::io::ErrorKind::NotFound => ReadError::Absent,
//!         _ => ReadError::Failed,
//!     })
//! };
//! let mut memory = vec![MaybeUninit::uninit(); heapscan::cluster::memory_size()];
//! let mut cluster = Cluster::open(read, &mut Arena::new(&mut memory))?;
//!
//! let shop = cluster.database(b"shop")?.expect("no such database");
//! let orders = cluster.relation_named(&shop, b"public", b"orders")?.expect("no such table");
//! cluster.attributes(&shop, orders.oid, &mut [0; 65536], |attribute| println!("{attribute:?}"))?;
//! # Ok::<(), heapscan::Error>(())
//! ```

mod attribute;
mod catalog;
mod control;
mod directory;
mod fields;
mod files;
mod log;
mod path;
mod relation_map;
mod rows;
mod table_end;
pub mod toast;
mod unique;

pub use attribute::Attribute;
pub use catalog::{Cluster, memory_size};
pub use control::{ControlFile, End, State};
pub use directory::Tolerance;
pub use fields::Name;
pub use files::{Files, ReadError};
pub use log::{Fate, TransactionLog};
pub use path::{Location, Path};
pub use relation_map::RelationMap;
pub use rows::{Database, EnumLabel, Persistence, Relation, RelationKind, Schema, TypeInfo, TypeKind};
pub use table_end::{Loss, TableEnd, was_blanked};
