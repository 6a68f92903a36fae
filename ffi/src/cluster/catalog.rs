//! The catalogs. Each call reads them from end to end, and what it hands to `visit` lasts only for that call.

use core::ffi::{c_char, c_void};

use heapscan_core::cluster::{Attribute, Database, Name, Persistence, Relation, RelationKind, TypeInfo, TypeKind};

use super::{heapscan_cluster, heapscan_location};
use crate::exporter::heapscan_label;
use crate::layout::{HEAPSCAN_COLUMN_BY_VALUE, HEAPSCAN_COLUMN_DROPPED, HEAPSCAN_COLUMN_VIRTUAL, heapscan_column};
use crate::status::{Failure, HEAPSCAN_NULL_POINTER, call, heapscan_error, heapscan_status};
use crate::value::heapscan_value;

const NULL_VISITOR: Failure = Failure::new(HEAPSCAN_NULL_POINTER, c"`visit` is NULL");

fn c_name(name: &Name) -> [c_char; 64] {
    name.padded().map(|byte| byte as c_char)
}

/// A row of pg_database.
#[repr(C)]
pub struct heapscan_database {
    /// `oid`.
    pub oid: u32,
    /// `dattablespace`.
    pub tablespace: u32,
    /// `encoding`, by the server's numbers: 6 is UTF-8.
    pub encoding: u32,
    /// `datname`.
    pub name: [c_char; 64],
    /// Zero.
    pub reserved: [u64; 2],
}

impl heapscan_database {
    fn read(&self) -> Database {
        Database { oid: self.oid, tablespace: self.tablespace, encoding: self.encoding }
    }
}

/// What a relation is: HEAPSCAN_RELATION_*.
pub type heapscan_relation_kind = u32;
/// A composite type, or a kind that the library does not know.
pub const HEAPSCAN_RELATION_OTHER: heapscan_relation_kind = 0;
/// A table, which may be a partition.
pub const HEAPSCAN_RELATION_TABLE: heapscan_relation_kind = 1;
/// Its rows are in its partitions.
pub const HEAPSCAN_RELATION_PARTITIONED_TABLE: heapscan_relation_kind = 2;
/// Its rows are stored like a table's.
pub const HEAPSCAN_RELATION_MATERIALIZED_VIEW: heapscan_relation_kind = 3;
/// It holds another table's long values.
pub const HEAPSCAN_RELATION_TOAST: heapscan_relation_kind = 4;
/// A view.
pub const HEAPSCAN_RELATION_VIEW: heapscan_relation_kind = 5;
/// A foreign table.
pub const HEAPSCAN_RELATION_FOREIGN_TABLE: heapscan_relation_kind = 6;
/// An index, partitioned or not.
pub const HEAPSCAN_RELATION_INDEX: heapscan_relation_kind = 7;
/// A sequence.
pub const HEAPSCAN_RELATION_SEQUENCE: heapscan_relation_kind = 8;

/// What becomes of a relation's rows when the server stops: HEAPSCAN_PERSISTENCE_*.
pub type heapscan_persistence = u32;
/// They last.
pub const HEAPSCAN_PERSISTENCE_PERMANENT: heapscan_persistence = 0;
/// Only a clean stop writes them all. A checkpoint does not.
pub const HEAPSCAN_PERSISTENCE_UNLOGGED: heapscan_persistence = 1;
/// They belong to one session.
pub const HEAPSCAN_PERSISTENCE_TEMPORARY: heapscan_persistence = 2;

// The core's numbers are passed on as they are.
static_assertions::const_assert_eq!(RelationKind::Other as u32, HEAPSCAN_RELATION_OTHER);
static_assertions::const_assert_eq!(RelationKind::Table as u32, HEAPSCAN_RELATION_TABLE);
static_assertions::const_assert_eq!(RelationKind::PartitionedTable as u32, HEAPSCAN_RELATION_PARTITIONED_TABLE);
static_assertions::const_assert_eq!(RelationKind::MaterializedView as u32, HEAPSCAN_RELATION_MATERIALIZED_VIEW);
static_assertions::const_assert_eq!(RelationKind::Toast as u32, HEAPSCAN_RELATION_TOAST);
static_assertions::const_assert_eq!(RelationKind::View as u32, HEAPSCAN_RELATION_VIEW);
static_assertions::const_assert_eq!(RelationKind::ForeignTable as u32, HEAPSCAN_RELATION_FOREIGN_TABLE);
static_assertions::const_assert_eq!(RelationKind::Index as u32, HEAPSCAN_RELATION_INDEX);
static_assertions::const_assert_eq!(RelationKind::Sequence as u32, HEAPSCAN_RELATION_SEQUENCE);
static_assertions::const_assert_eq!(Persistence::Permanent as u32, HEAPSCAN_PERSISTENCE_PERMANENT);
static_assertions::const_assert_eq!(Persistence::Unlogged as u32, HEAPSCAN_PERSISTENCE_UNLOGGED);
static_assertions::const_assert_eq!(Persistence::Temporary as u32, HEAPSCAN_PERSISTENCE_TEMPORARY);

/// A row of pg_class.
#[repr(C)]
pub struct heapscan_relation {
    /// `oid`, or 0 if no relation was found.
    pub oid: u32,
    /// `relnamespace`.
    pub schema: u32,
    /// From `relkind`.
    pub kind: heapscan_relation_kind,
    /// From `relpersistence`.
    pub persistence: heapscan_persistence,
    /// Where its heap pages are. It is all zero if it has none, is temporary, or is a materialized view that was
    /// never filled.
    pub heap: heapscan_location,
    /// `reltoastrelid`, or 0.
    pub toast: u32,
    /// `relnatts`, which counts dropped columns too.
    pub column_count: u32,
    /// `relpages`: its size when it was last vacuumed or analyzed.
    pub estimated_blocks: u32,
    /// `relname`.
    pub name: [c_char; 64],
    /// Zero.
    pub reserved: [u64; 2],
}

impl heapscan_relation {
    fn of(relation: Option<&Relation>) -> Self {
        // SAFETY: all fields are integers.
        let none: Self = unsafe { core::mem::zeroed() };
        let Some(relation) = relation else { return none };
        Self {
            oid: relation.oid,
            schema: relation.schema,
            kind: relation.kind as u32,
            persistence: relation.persistence as u32,
            heap: relation.heap.map_or(none.heap, |heap| heapscan_location {
                tablespace: heap.tablespace,
                database: heap.database,
                file_number: heap.file_number,
                known_blocks: heap.known_blocks,
            }),
            toast: relation.toast.unwrap_or(0),
            column_count: relation.column_count.into(),
            estimated_blocks: relation.estimated_blocks,
            name: c_name(&relation.name),
            reserved: [0; 2],
        }
    }
}

/// A row of pg_attribute.
#[repr(C)]
pub struct heapscan_attribute {
    /// `attrelid`.
    pub relation: u32,
    /// Its place in the table's layout, counting from 0.
    pub index: u32,
    /// `atttypid`, or 0 if the column is dropped.
    pub type_oid: u32,
    /// `atttypmod`.
    pub type_modifier: i32,
    /// Whether it is generated. COPY leaves such columns out.
    pub is_generated: bool,
    /// Whether it is generated when it is read. The tuples then hold NULL.
    pub is_virtual: bool,
    /// For heapscan_layout_init. Copy the bytes of its missing value.
    pub column: heapscan_column,
    /// `attname`.
    pub name: [c_char; 64],
    /// Zero.
    pub reserved: [u64; 2],
}

impl heapscan_attribute {
    fn of(attribute: &Attribute<'_>) -> Self {
        let flag = |is_set, flag| if is_set { flag } else { 0 };
        Self {
            relation: attribute.relation,
            index: attribute.index.into(),
            type_oid: attribute.type_oid,
            type_modifier: attribute.type_modifier,
            is_generated: attribute.is_generated,
            is_virtual: attribute.is_virtual,
            column: heapscan_column {
                length: attribute.length,
                alignment: attribute.alignment.into(),
                flags: flag(attribute.by_value, HEAPSCAN_COLUMN_BY_VALUE)
                    | flag(attribute.is_dropped, HEAPSCAN_COLUMN_DROPPED)
                    | flag(attribute.is_virtual, HEAPSCAN_COLUMN_VIRTUAL),
                missing: heapscan_value::of(attribute.missing),
                type_oid: attribute.type_oid,
                reserved: [0],
            },
            name: c_name(&attribute.name),
            reserved: [0; 2],
        }
    }
}

/// A row of pg_type that is no domain.
#[repr(C)]
pub struct heapscan_type_info {
    /// `oid`, which for a built-in type is the same in every cluster.
    pub oid: u32,
    /// For an array, the type of its elements, which may be a domain; else 0.
    pub element: u32,
    /// Whether its values are the OIDs of its labels.
    pub is_enum: bool,
    /// `typname`.
    pub name: [c_char; 64],
    /// Zero.
    pub reserved: [u64; 2],
}

impl heapscan_type_info {
    fn of(info: TypeInfo) -> Self {
        let element = if let TypeKind::Array(element) = info.kind { element } else { 0 };
        Self {
            oid: info.oid,
            element,
            is_enum: info.kind == TypeKind::Enum,
            name: c_name(&info.name),
            reserved: [0; 2],
        }
    }
}

/// Visits each database.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_databases(
    cluster: *mut heapscan_cluster,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, database: *const heapscan_database)>,
    context: *mut c_void,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let visit = visit.ok_or(NULL_VISITOR)?;
            Ok(arg!(object, cluster).0.databases(|Database { oid, tablespace, encoding }, name| {
                visit(context, &heapscan_database { oid, tablespace, encoding, name: c_name(name), reserved: [0; 2] });
            })?)
        })
    }
}

/// Visits each schema.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_schemas(
    cluster: *mut heapscan_cluster,
    database: *const heapscan_database,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, oid: u32, name: *const c_char)>,
    context: *mut c_void,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let database = arg!(input, database).read();
            let visit = visit.ok_or(NULL_VISITOR)?;
            Ok(arg!(object, cluster)
                .0
                .schemas(&database, |schema| visit(context, schema.oid, c_name(&schema.name).as_ptr()))?)
        })
    }
}

/// Visits each relation of any kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_relations(
    cluster: *mut heapscan_cluster,
    database: *const heapscan_database,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, relation: *const heapscan_relation)>,
    context: *mut c_void,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let database = arg!(input, database).read();
            let visit = visit.ok_or(NULL_VISITOR)?;
            Ok(arg!(object, cluster)
                .0
                .relations(&database, |relation| visit(context, &heapscan_relation::of(Some(relation))))?)
        })
    }
}

/// Finds the relation with this OID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_relation(
    cluster: *mut heapscan_cluster,
    database: *const heapscan_database,
    oid: u32,
    relation: *mut heapscan_relation,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let database = arg!(input, database).read();
            let found = arg!(object, cluster).0.relation(&database, oid)?;
            Ok(arg!(output, relation).write(heapscan_relation::of(found.as_ref())))
        })
    }
}

/// Finds the relation with exactly these names: they are neither quoted nor folded to lower case.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_relation_named(
    cluster: *mut heapscan_cluster,
    database: *const heapscan_database,
    schema: *const c_char,
    name: *const c_char,
    relation: *mut heapscan_relation,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let database = arg!(input, database).read();
            let schema = arg!(string, schema);
            let name = arg!(string, name);
            let found = arg!(object, cluster).0.relation_named(&database, schema, name)?;
            Ok(arg!(output, relation).write(heapscan_relation::of(found.as_ref())))
        })
    }
}

/// Visits the OID of each direct partition of a table, or of each table that inherits from it. Their columns have
/// the parent's names, but may stand in another order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_children(
    cluster: *mut heapscan_cluster,
    database: *const heapscan_database,
    parent: u32,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, child: u32)>,
    context: *mut c_void,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let database = arg!(input, database).read();
            let visit = visit.ok_or(NULL_VISITOR)?;
            Ok(arg!(object, cluster).0.children(&database, parent, |child| visit(context, child))?)
        })
    }
}

/// Visits each column of a relation, dropped ones too, in no particular order. Missing values are decompressed
/// into `scratch`, for which 255 times the page's size is always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_attributes(
    cluster: *mut heapscan_cluster,
    database: *const heapscan_database,
    relation: u32,
    scratch: *mut c_void,
    size: usize,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, attribute: *const heapscan_attribute)>,
    context: *mut c_void,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let database = arg!(input, database).read();
            let visit = visit.ok_or(NULL_VISITOR)?;
            Ok(arg!(object, cluster).0.attributes(&database, relation, arg!(buffer, scratch, size), |attribute| {
                visit(context, &heapscan_attribute::of(attribute));
            })?)
        })
    }
}

/// heapscan_cluster_attributes in one pass for many relations, such as a table's partitions. Their OIDs must ascend.
/// Here it is for the host to check that each of a relation's `column_count` columns came once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_attributes_of_many(
    cluster: *mut heapscan_cluster,
    database: *const heapscan_database,
    relations: *const u32,
    count: usize,
    scratch: *mut c_void,
    size: usize,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, attribute: *const heapscan_attribute)>,
    context: *mut c_void,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let database = arg!(input, database).read();
            let visit = visit.ok_or(NULL_VISITOR)?;
            let (relations, scratch) = (arg!(inputs, relations, count), arg!(buffer, scratch, size));
            Ok(arg!(object, cluster).0.attributes_of_many(&database, relations, scratch, |attribute| {
                visit(context, &heapscan_attribute::of(attribute));
            })?)
        })
    }
}

/// Finds the type with this OID, or for a domain the type that it rests on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_base_type(
    cluster: *mut heapscan_cluster,
    database: *const heapscan_database,
    oid: u32,
    info: *mut heapscan_type_info,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let database = arg!(input, database).read();
            Ok(arg!(output, info).write(heapscan_type_info::of(arg!(object, cluster).0.base_type(&database, oid)?)))
        })
    }
}

/// Visits each label of every enum, in no particular order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_cluster_enum_labels(
    cluster: *mut heapscan_cluster,
    database: *const heapscan_database,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, enum_type: u32, label: *const heapscan_label)>,
    context: *mut c_void,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let database = arg!(input, database).read();
            let visit = visit.ok_or(NULL_VISITOR)?;
            Ok(arg!(object, cluster).0.enum_labels(&database, |row| {
                visit(context, row.enum_type, &heapscan_label { oid: row.oid, text: c_name(&row.label) });
            })?)
        })
    }
}
