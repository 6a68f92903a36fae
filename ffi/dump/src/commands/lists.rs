//! `--list` and `--describe`. Each line has tabs between its parts.

use heapscan::cluster::{Persistence, RelationKind};

use super::print_lines;
use crate::failure::Result;
use crate::names::{escape_controls, spell};
use crate::read::RelationFiles;
use crate::source::catalog::{Catalog, Databases, Relation};
use crate::table::{Constant, Missing};
use crate::types::Kind;

pub(super) fn databases(databases: &mut Databases) -> Result<()> {
    let mut names: Vec<_> = databases.names()?.iter().map(|name| escape_controls(name)).collect();
    names.sort();
    print_lines(&names)
}

/// Those of users that store rows. A partitioned table stores none, so that a loop over these meets each row once.
pub(super) fn stored_tables(catalog: &Catalog<'_>) -> Vec<Relation> {
    let stores_rows = |each: &&Relation| {
        matches!(each.kind, RelationKind::Table | RelationKind::MaterializedView) && each.is_populated
    };
    catalog
        .relations
        .values()
        .filter(stores_rows)
        .filter(|each| catalog.is_users_schema(each.schema))
        .cloned()
        .collect()
}

pub(super) fn kind_of(relation: &Relation) -> &'static str {
    match relation.kind {
        _ if relation.heap.is_none() => "not a heap",
        RelationKind::MaterializedView => "materialized view",
        _ if relation.parent.is_some() => "partition",
        _ if relation.persistence == Persistence::Unlogged => "unlogged table",
        _ => "table",
    }
}

/// The name, the kind, the bytes without TOAST, the first file, and for a partition its table.
pub(super) fn tables(catalog: &Catalog<'_>) -> Result<()> {
    let mut lines = Vec::new();
    for relation in stored_tables(catalog) {
        let path = relation.heap.map(|heap| catalog.path_of(heap)).unwrap_or_default();
        let files = RelationFiles::open(&catalog.directory.path.join(&path), catalog.paging)
            .ok()
            .filter(|_| relation.heap.is_some());
        let size =
            files.map(|files| (files.block_count() * catalog.paging.page_size as u64).to_string()).unwrap_or_default();
        let root = relation.parent.map(|_| catalog.spell_relation(catalog.root_of(relation.oid))).unwrap_or_default();
        lines.push(format!(
            "{}\t{}\t{size}\t{}\t{root}",
            catalog.spell_relation(relation.oid),
            kind_of(&relation),
            path.display()
        ));
    }
    lines.sort();
    print_lines(&lines)
}

/// The number, the name, the type and what is special. The last line has the columns as the file form takes them.
pub(super) fn columns(catalog: &mut Catalog<'_>, oid: u32) -> Result<()> {
    let (mut lines, mut for_file) = (Vec::new(), Vec::new());
    for (index, (attribute, column)) in catalog.attributes(oid)?.iter().zip(catalog.table(oid)?.columns).enumerate() {
        let other = format!("other({},{})", column.storage.length, column.storage.alignment);
        if column.is_dropped {
            for_file.push(format!("dropped {other}"));
            continue;
        }
        let name = spell(column.name.as_deref().unwrap_or_default());
        let note = match column.missing {
            _ if column.is_virtual => "virtual",
            _ if column.is_generated => "generated",
            Missing::Known(Constant::Null) => "",
            _ => "added with a default",
        };
        lines.push(format!(
            "{}\t{name}\t{}\t{note}",
            index + 1,
            catalog.spell_type(attribute.type_oid, attribute.modifier)?
        ));
        let (base, brackets) = match &column.data_type.kind {
            Kind::Array(element) => (element, "[]"),
            _ => (&column.data_type, ""),
        };
        for_file.push(if base.oid != 0 { spell(&base.name) + brackets } else { other });
    }
    lines.push(format!("--columns '{}'", for_file.join(",")));
    print_lines(&lines)
}
