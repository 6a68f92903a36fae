//! The rows of the catalogs. Their leading columns are never NULL, and so stand at fixed offsets.

use super::fields::{Fields, Name};
use super::path::{GLOBAL_TABLESPACE, Location};
use super::relation_map::RelationMap;
use crate::error::{Error, Result};

/// Most catalogs start with these two.
pub(super) const OID_AT: usize = 0;
pub(super) const NAME_AT: usize = 4;

/// A row of `pg_database`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Database {
    /// `oid`.
    pub oid: u32,
    /// `dattablespace`: where its catalogs are, and every table that names no other.
    pub tablespace: u32,
    /// `encoding`, by the server's numbers: 6 is UTF-8.
    pub encoding: u32,
}

impl Database {
    pub(super) fn parse(row: Fields<'_>) -> Result<Self> {
        const ENCODING_AT: usize = 72;
        const TABLESPACE_AT: usize = 92;
        Ok(Self { oid: row.u32(OID_AT)?, tablespace: row.u32(TABLESPACE_AT)?, encoding: row.u32(ENCODING_AT)? })
    }

    /// `DROP DATABASE` marks the row so before it discards the database's buffers.
    pub(super) fn is_half_dropped(row: Fields<'_>) -> Result<bool> {
        const CONNECTION_LIMIT_AT: usize = 80;
        Ok(row.u32(CONNECTION_LIMIT_AT)? as i32 == -2)
    }
}

/// A row of `pg_namespace`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Schema {
    /// `oid`.
    pub oid: u32,
    /// `nspname`.
    pub name: Name,
}

impl Schema {
    pub(super) fn parse(row: Fields<'_>) -> Result<Self> {
        Ok(Self { oid: row.u32(OID_AT)?, name: row.name(NAME_AT)? })
    }
}

/// What a relation is. The numbers are the C ABI's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelationKind {
    /// A composite type, or a kind that the library does not know.
    Other = 0,
    /// A table, which may be a partition.
    Table = 1,
    /// Its rows are in its partitions.
    PartitionedTable = 2,
    /// Its rows are stored like a table's.
    MaterializedView = 3,
    /// It holds another table's long values.
    Toast = 4,
    /// A view.
    View = 5,
    /// A foreign table.
    ForeignTable = 6,
    /// An index, partitioned or not.
    Index = 7,
    /// A sequence.
    Sequence = 8,
}

/// What becomes of a relation's rows when the server stops. The numbers are the C ABI's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Persistence {
    /// They last.
    Permanent = 0,
    /// Only a clean stop writes them all. A checkpoint does not.
    Unlogged = 1,
    /// They belong to one session.
    Temporary = 2,
}

/// A row of `pg_class`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relation {
    /// `oid`.
    pub oid: u32,
    /// `relname`.
    pub name: Name,
    /// `relnamespace`.
    pub schema: u32,
    /// `relkind`.
    pub kind: RelationKind,
    /// `relpersistence`.
    pub persistence: Persistence,
    /// Where its heap pages are. `None` if it has none, is temporary, or is a materialized view that was never filled.
    pub heap: Option<Location>,
    /// `reltoastrelid`.
    pub toast: Option<u32>,
    /// `relnatts`, which counts dropped columns too.
    pub column_count: u16,
    /// `relpages`: its size when it was last vacuumed or analyzed.
    pub estimated_blocks: u32,
}

/// What it takes to locate the relations of one database.
pub(super) struct Locator {
    pub(super) database: Database,
    pub(super) own_map: RelationMap,
    pub(super) shared_map: RelationMap,
}

impl Locator {
    /// In `pg_class`, zero stands for the database's tablespace, and for a number that is in a relation map.
    pub(super) fn locate(&self, oid: u32, tablespace: u32, file_number: u32) -> Result<Location> {
        let map = if tablespace == GLOBAL_TABLESPACE { &self.shared_map } else { &self.own_map };
        let file_number = if file_number == 0 { map.file_number(oid).ok_or(NOT_MAPPED)? } else { file_number };
        let tablespace = if tablespace == 0 { self.database.tablespace } else { tablespace };
        Ok(Location { tablespace, database: self.database.oid, file_number, known_blocks: 0 })
    }
}

pub(super) const NOT_MAPPED: Error = Error::damaged(c"a catalog is not in the relation map");

impl Relation {
    pub(super) const SCHEMA_AT: usize = 68;

    pub(super) fn parse(row: Fields<'_>, major_version: u32, locator: &Locator) -> Result<Self> {
        const ACCESS_METHOD_AT: usize = 84;
        const FILE_NUMBER_AT: usize = 88;
        const TABLESPACE_AT: usize = 92;
        const PAGES_AT: usize = 96;
        const HEAP_ACCESS_METHOD: u32 = 2;
        // PostgreSQL 18 has `relallfrozen` before the other fields.
        let toast_at = if major_version >= 18 { 112 } else { 108 };
        let persistence_at = toast_at + 6;
        let kind_at = toast_at + 7;
        let column_count_at = toast_at + 8;
        let is_populated_at = toast_at + 17;

        let oid = row.u32(OID_AT)?;
        let persistence = match row.u8(persistence_at)? {
            b'p' => Persistence::Permanent,
            b'u' => Persistence::Unlogged,
            b't' => Persistence::Temporary,
            _ => return Err(Error::damaged(c"pg_class names an unknown persistence")),
        };
        let kind = match row.u8(kind_at)? {
            b'r' => RelationKind::Table,
            b'p' => RelationKind::PartitionedTable,
            b'm' => RelationKind::MaterializedView,
            b't' => RelationKind::Toast,
            b'v' => RelationKind::View,
            b'f' => RelationKind::ForeignTable,
            b'i' | b'I' => RelationKind::Index,
            b'S' => RelationKind::Sequence,
            _ => RelationKind::Other,
        };
        // A partitioned table may name an access method too, for its future partitions.
        let has_heap = row.u32(ACCESS_METHOD_AT)? == HEAP_ACCESS_METHOD
            && kind != RelationKind::PartitionedTable
            && persistence != Persistence::Temporary
            && row.bool(is_populated_at)?;
        let estimated_blocks = row.u32(PAGES_AT)?;
        // A crash empties an unlogged table, and leaves its statistics.
        let known_blocks = if persistence == Persistence::Unlogged { 0 } else { estimated_blocks };
        let locate = || {
            let location = locator.locate(oid, row.u32(TABLESPACE_AT)?, row.u32(FILE_NUMBER_AT)?)?;
            Ok::<_, Error>(Location { known_blocks, ..location })
        };
        Ok(Self {
            oid,
            name: row.name(NAME_AT)?,
            schema: row.u32(Self::SCHEMA_AT)?,
            kind,
            persistence,
            heap: has_heap.then(locate).transpose()?,
            toast: Some(row.u32(toast_at)?).filter(|&toast| toast != 0),
            column_count: row.i16(column_count_at)? as u16,
            estimated_blocks,
        })
    }
}

/// What a type is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TypeKind {
    /// None of the others: a base type, a range or a composite.
    Plain,
    /// Its values are the OIDs of its labels.
    Enum,
    /// An array of the type with this OID.
    Array(u32),
}

/// A row of `pg_type` that is no domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeInfo {
    /// `oid`, which for a built-in type is the same in every cluster.
    pub oid: u32,
    /// `typname`.
    pub name: Name,
    /// From `typtype` and `typelem`.
    pub kind: TypeKind,
}

pub(super) enum TypeRow {
    Domain { base: u32 },
    Base(TypeInfo),
}

impl TypeRow {
    pub(super) fn parse(row: Fields<'_>) -> Result<Self> {
        const KIND_AT: usize = 79;
        const ELEMENT_AT: usize = 92;
        const OUTPUT_FUNCTION_AT: usize = 104;
        const BASE_AT: usize = 132;
        /// `name`, `point` and `oidvector` have elements too, but only true arrays are printed by `array_out`.
        const ARRAY_OUT: u32 = 751;
        let kind = match row.u8(KIND_AT)? {
            b'd' => return Ok(Self::Domain { base: row.u32(BASE_AT)? }),
            b'e' => TypeKind::Enum,
            _ if row.u32(OUTPUT_FUNCTION_AT)? == ARRAY_OUT => TypeKind::Array(row.u32(ELEMENT_AT)?),
            _ => TypeKind::Plain,
        };
        Ok(Self::Base(TypeInfo { oid: row.u32(OID_AT)?, name: row.name(NAME_AT)?, kind }))
    }
}

/// A row of `pg_enum`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EnumLabel {
    /// `oid`: what a column stores.
    pub oid: u32,
    /// `enumtypid`.
    pub enum_type: u32,
    /// `enumlabel`.
    pub label: Name,
}

impl EnumLabel {
    pub(super) fn parse(row: Fields<'_>) -> Result<Self> {
        const TYPE_AT: usize = 4;
        const LABEL_AT: usize = 12;
        Ok(Self { oid: row.u32(OID_AT)?, enum_type: row.u32(TYPE_AT)?, label: row.name(LABEL_AT)? })
    }
}

/// A row of `pg_inherits`.
pub(super) struct Inheritance {
    pub(super) child: u32,
    pub(super) parent: u32,
    /// A concurrent DETACH has begun, so new queries no longer see the child.
    pub(super) is_detaching: bool,
}

impl Inheritance {
    pub(super) fn parse(row: Fields<'_>) -> Result<Self> {
        const PARENT_AT: usize = 4;
        const DETACH_PENDING_AT: usize = 12;
        Ok(Self { child: row.u32(OID_AT)?, parent: row.u32(PARENT_AT)?, is_detaching: row.bool(DETACH_PENDING_AT)? })
    }
}
