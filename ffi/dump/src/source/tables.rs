//! From a table's name to its columns and to the relations that hold its rows.

use std::collections::HashMap;

use heapscan::cluster::{Persistence, RelationKind};

use super::catalog::{Catalog, Relation, SERVERS_SCHEMA};
use crate::cursor::Cursor;
use crate::failure::{Result, failed, usage};
use crate::names::spell;
use crate::read::{Part, with_suffix};
use crate::table::{Collation, Column, Place, Table};

/// Only damage makes a tree of partitions endless.
const DEEPEST_PARTITION: usize = 256;
const DEFAULT_COLLATION: u32 = 100;

impl Relation {
    /// For one without a heap.
    pub(crate) fn why_unreadable(&self) -> &'static str {
        match self.kind {
            _ if self.persistence == Persistence::Temporary => "is temporary, and its rows belong to one session",
            RelationKind::MaterializedView if !self.is_populated => "is a materialized view that has not been filled",
            RelationKind::Table | RelationKind::MaterializedView => "is stored by another access method than the heap",
            RelationKind::View => "is a view, and stores no rows",
            RelationKind::ForeignTable => "is a foreign table, whose rows are elsewhere",
            RelationKind::Index => "is an index, and no table",
            _ => "is no table",
        }
    }
}

impl Catalog<'_> {
    /// The text of `--table`. A name without a schema is looked for as under the server's default `search_path`.
    pub(crate) fn find_table(&self, text: &str) -> Result<u32> {
        let cursor = &mut Cursor::new(text);
        let first = cursor.name()?;
        let (schema, name) = if first.is_some() && cursor.skip(".") { (first, cursor.name()?) } else { (None, first) };
        let malformed =
            || usage!("--table takes TABLE or SCHEMA.TABLE as in SQL, such as 'public.\"Order Lines\"', not {text}");
        let name = self.encoding.clip(&name.filter(|_| cursor.is_at_end()).ok_or_else(malformed)?);
        let schemas = schema.map_or(vec![self.schema_name(SERVERS_SCHEMA), "public".to_owned()], |schema| {
            vec![self.encoding.clip(&schema)]
        });
        let is_in = |schema: &String, each: &Relation| each.name == name && self.schema_name(each.schema) == *schema;
        if let Some(found) = schemas.iter().find_map(|schema| self.relations.values().find(|each| is_in(schema, each)))
        {
            return Ok(found.oid);
        }
        self.losses.expect_none().map_err(|_| Self::damage(format_args!("{text} is not in what is left of them")))?;
        // The likeliest slips are a missing schema, and quotes that the shell has eaten.
        Err(match self.relations.values().find(|each| each.name.eq_ignore_ascii_case(&name)) {
            Some(alike) => usage!("there is no table {text}; did you mean '{}'?", self.spell_relation(alike.oid)),
            None => usage!("there is no table {text} in the database; --list shows those that there are"),
        })
    }

    /// The table itself, or its partitions that have none of their own. Those of one parent go by their OIDs.
    pub(crate) fn leaves(&self, table: u32) -> Result<Vec<u32>> {
        let mut children = HashMap::<_, Vec<_>>::new();
        for relation in self.relations.values() {
            relation.parent.inspect(|&parent| children.entry(parent).or_default().push(relation.oid));
        }
        let (mut leaves, mut waiting) = (Vec::new(), vec![table]);
        while let Some(oid) = waiting.pop() {
            if self.relation(oid)?.kind == RelationKind::PartitionedTable {
                waiting.extend(children.remove(&oid).unwrap_or_default().iter().rev());
            } else {
                leaves.push(oid);
            }
        }
        Ok(leaves)
    }

    /// The partitioned table at the top, or the table itself.
    pub(crate) fn root_of(&self, table: u32) -> u32 {
        let parents = std::iter::successors(Some(table), |oid| self.relations.get(oid)?.parent);
        parents.take(DEEPEST_PARTITION).last().unwrap_or(table)
    }

    pub(crate) fn table(&mut self, oid: u32) -> Result<Table> {
        let needs_collations = !self.report.arguments.conditions.is_empty();
        let mut columns = Vec::new();
        for attribute in self.attributes(oid)? {
            let mut column = attribute.column;
            if !column.is_dropped {
                column.data_type = self.data_type(attribute.type_oid)?.with_modifier(attribute.modifier);
            }
            if needs_collations && attribute.collation != 0 {
                column.collation = self.collation(attribute.collation)?;
            }
            columns.push(column);
        }
        Ok(Table { name: Some(self.relation(oid)?.name.clone()), columns, encoding: self.encoding, has_numbers: false })
    }

    fn collation(&mut self, oid: u32) -> Result<Collation> {
        let classify = |provider, locale: &[u8]| match (provider, locale) {
            (b'c', b"C" | b"POSIX") => Collation::C,
            // The builtin provider's.
            (b'b', _) => Collation::ByteOrder,
            _ => Collation::Deterministic,
        };
        if self.collations.is_none() {
            let mut collations = HashMap::new();
            let with_cases = |collation, cases: &[u8]| match collation {
                Collation::C if cases != b"C" && cases != b"POSIX" => Collation::ByteOrder,
                _ => collation,
            };
            for row in self.records("pg_collation", "oid collprovider collcollate collctype collisdeterministic")? {
                let collation = with_cases(classify(row.letter(1), row.stored_name(2)), row.stored_name(3));
                collations.insert(row.oid(0), if row.flag(4) { collation } else { Collation::Nondeterministic });
            }
            let databases = self.records("pg_database", "oid datlocprovider datcollate datctype")?;
            for row in databases.iter().filter(|row| row.oid(0) == self.database.oid) {
                collations.insert(
                    DEFAULT_COLLATION,
                    with_cases(classify(row.letter(1), row.stored_name(2)), row.stored_name(3)),
                );
            }
            self.collations = Some(collations);
        }
        let found = self.collations.as_ref().and_then(|collations| collations.get(&oid).copied());
        Ok(found.unwrap_or(Collation::Nondeterministic))
    }

    /// A relation that holds rows of `table`. A partition has its columns by the same names, but perhaps in another order.
    pub(crate) fn part(&mut self, oid: u32, table: &Table) -> Result<Part> {
        let columns: Vec<Column> = self.attributes(oid)?.into_iter().map(|attribute| attribute.column).collect();
        let (relation, name) = (self.relation(oid)?, self.spell_relation(oid));
        let heap = relation.heap.ok_or_else(|| failed!("{name} {}", relation.why_unreadable()))?;
        let path = self.directory.path.join(self.path_of(heap));
        if relation.persistence == Persistence::Unlogged && !path.exists() && with_suffix(&path, "_init").exists() {
            return Err(failed!("{name} is unlogged, and its rows are in no backup and on no standby"));
        }
        if !path.parent().is_some_and(|folder| folder.exists()) && self.directory.path.join("tablespace_map").exists() {
            return Err(failed!(
                "{name} is in a tablespace of tablespace_map; unpack its tar file, and link it in pg_tblspc"
            ));
        }
        if relation.persistence == Persistence::Unlogged && self.paging.is_unclean {
            self.report
                .doubt(&format!("{name} is unlogged, and only a clean stop writes all its rows"), "Stop the server")?;
        }
        let own = Table { name: None, columns, encoding: self.encoding, has_numbers: false };
        let place = |(index, column): (usize, &Column)| match column.name.as_deref().filter(|_| !column.is_dropped) {
            None => Ok(0),
            Some(_) if own.columns.get(index).is_some_and(|same| same.name == column.name) => Ok(index),
            Some(wanted) => match own.find(wanted) {
                Some(Place::Column(place)) => Ok(place),
                _ => Err(Self::damage(format_args!("{name} lacks the column {}", spell(wanted)))),
            },
        };
        let toast = relation.toast.and_then(|toast| self.relations.get(&toast)?.heap);
        Ok(Part {
            places: table.columns.iter().enumerate().map(place).collect::<Result<_>>()?,
            label: format!("{name}: "),
            path,
            toast: toast.map(|toast| self.directory.path.join(self.path_of(toast))),
            xact: Some(self.directory.path.join("pg_xact")),
            paging: self.paging,
            known_blocks: heap.known_blocks,
            columns: own.columns,
            typed: None,
        })
    }
}
