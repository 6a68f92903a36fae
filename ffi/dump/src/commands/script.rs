//! The script for `psql` that loads a dumped database into an empty one.
//!
//! It makes only what the rows need. Constraints, defaults, indexes and the bounds of partitions are expressions in the
//! catalogs, which only a server can spell.

use std::collections::{HashMap, HashSet};

use heapscan::cluster::RelationKind;
use serde_json::{Value as Json, json};

use super::database::Entry;
use crate::arguments::{Arguments, Format};
use crate::failure::Result;
use crate::names::{spell, spell_all, spell_string};
use crate::source::catalog::{Catalog, SERVERS_SCHEMA};
use crate::source::types::Definition;

pub(super) const LARGE_OBJECT_CATALOGS: [&str; 2] = ["pg_largeobject_metadata", "pg_largeobject"];

const MAKE_LARGE_OBJECTS: &str = "SELECT count(lo_create(oid)) FROM pg_temp.staged";
const FILL_LARGE_OBJECTS: &str =
    "SELECT count(lo_put(loid, pageno * (current_setting('block_size')::int8 / 4), data)) FROM pg_temp.staged";

const HEADING: &str = "-- Run this in its own folder: psql -X -f load.sql DATABASE
-- If the database has the tables already, and they are empty, add: -v data_only=1";
const START: &str = r"\set ON_ERROR_STOP on
SET standard_conforming_strings = on;
SET search_path = public;
SET DateStyle = ISO;
SET IntervalStyle = postgres;
SET lc_monetary = 'C';
SET xmloption = content;
SET client_min_messages = warning;
BEGIN;
\if :{?data_only}
SET LOCAL session_replication_role = replica;
\else";

pub(super) struct Script {
    /// In the database's encoding, which alone can spell each of its names.
    pub(super) text: Vec<u8>,
    pub(super) sequences: Vec<Json>,
}

struct Author<'c, 'a> {
    catalog: &'c mut Catalog<'a>,
    lines: Vec<String>,
    /// The types that are there by now.
    made: HashSet<u32>,
    of_extensions: HashSet<u32>,
    row_types: HashMap<u32, u32>,
    has_hex: bool,
}

impl Script {
    pub(super) fn of(catalog: &mut Catalog<'_>, entries: &[Entry], arguments: &Arguments) -> Result<Self> {
        let rows = catalog.type_rows.iter();
        let row_types = rows
            .filter_map(|(&oid, row)| {
                if let Definition::Composite { relation } = row.definition { Some((relation, oid)) } else { None }
            })
            .collect();
        let encoding = catalog.encoding;
        let lines = vec![HEADING.to_owned(), format!("\\encoding {}", encoding.name()), START.to_owned()];
        let mut author = Author {
            catalog,
            lines,
            made: HashSet::new(),
            of_extensions: HashSet::new(),
            row_types,
            has_hex: arguments.hex,
        };
        author.make_schemas_and_extensions()?;
        for entry in entries.iter().filter(|entry| entry.work.is_ok()) {
            let table = author.catalog.root_of(entry.relation.oid);
            author.row_types.get(&table).copied().map(|row_type| author.make_type(row_type)).transpose()?;
        }
        let (sequences, settings) = author.make_sequences()?;
        author.lines.push(r"\endif".to_owned());
        entries.iter().for_each(|entry| author.load(entry, arguments.format));
        author.lines.extend(settings);
        Ok(Self { text: encoding.encode_names(&(author.lines.join("\n") + "\nCOMMIT;\n"))?, sequences })
    }
}

impl Author<'_, '_> {
    fn make_schemas_and_extensions(&mut self) -> Result<()> {
        let mut schemas: Vec<_> =
            self.catalog.schemas.iter().filter(|&(&oid, _)| self.catalog.is_users_schema(oid)).collect();
        schemas.sort();
        self.lines.extend(schemas.iter().map(|(_, name)| format!("CREATE SCHEMA IF NOT EXISTS {};", spell(name))));
        let mut extensions = self.catalog.records("pg_extension", "extname extnamespace oid")?;
        // One that another needs is the older.
        extensions.sort_by_key(|row| row.oid(2));
        for row in extensions {
            let (name, schema) = (spell(&row.name(0)), spell(&self.catalog.schema_name(row.oid(1))));
            self.lines.push(format!("CREATE EXTENSION IF NOT EXISTS {name} SCHEMA {schema} CASCADE;"));
        }
        let kinds = [self.catalog.catalog_named("pg_type")?, self.catalog.catalog_named("pg_class")?];
        let links = self.catalog.records("pg_depend", "classid objid deptype")?;
        let members = links.iter().filter(|link| link.letter(2) == b'e' && kinds.contains(&link.oid(0)));
        self.of_extensions = members.map(|link| link.oid(1)).collect();
        Ok(())
    }

    /// And before it all that it is made of. A table is made as its rows' type.
    fn make_type(&mut self, oid: u32) -> Result<()> {
        let row = self.catalog.type_row(oid)?;
        if !self.made.insert(oid) || !self.catalog.is_users_schema(row.schema) {
            return Ok(());
        }
        let name = self.catalog.spell_in(row.schema, &row.name);
        let statement = match row.definition {
            Definition::Composite { relation } => return self.make_composite(relation, &name),
            Definition::Base { .. } => return Ok(()),
            _ if self.of_extensions.contains(&oid) => return Ok(()),
            Definition::Array(part) | Definition::Multirange { range: part, .. } => return self.make_type(part),
            Definition::Domain { base, modifier } => {
                format!("CREATE DOMAIN {name} AS {}", self.made_type(base, modifier)?)
            }
            Definition::Enum => {
                let encoding = self.catalog.encoding;
                let labels: Vec<_> = self
                    .catalog
                    .labels_of(oid)?
                    .iter()
                    .map(|label| spell_string(&encoding.decode_name(&label.1)))
                    .collect();
                format!("CREATE TYPE {name} AS ENUM ({})", labels.join(", "))
            }
            Definition::Range { bound, multirange } => {
                let (bound, multirange) = (self.made_type(bound, -1)?, self.catalog.spell_type(multirange, -1)?);
                let collation = self.collation_of_range(oid)?;
                format!(
                    "CREATE TYPE {name} AS RANGE (subtype = {bound}, multirange_type_name = {multirange}{collation})"
                )
            }
        };
        self.lines.push(statement + ";");
        Ok(())
    }

    /// It decides which bounds are in order. Only the server's own are in a new database.
    fn collation_of_range(&mut self, range: u32) -> Result<String> {
        let ranges = self.catalog.records("pg_range", "rngtypid rngcollation")?;
        let oid = ranges.iter().find(|row| row.oid(0) == range).map(|row| row.oid(1));
        let collations = self.catalog.records("pg_collation", "oid collnamespace collname")?;
        let found = collations.iter().find(|row| Some(row.oid(0)) == oid && row.oid(1) == SERVERS_SCHEMA);
        Ok(found.map(|row| format!(", collation = {}", spell(&row.name(2)))).unwrap_or_default())
    }

    fn make_composite(&mut self, relation: u32, name: &str) -> Result<()> {
        let is_table = self.catalog.relation(relation)?.kind != RelationKind::Other;
        let is_of_extension = [relation, self.row_types[&relation]].iter().any(|oid| self.of_extensions.contains(oid));
        let what = match (is_table, is_of_extension) {
            (true, false) => format!("TABLE {name}"),
            // It may have been added to the extension by hand.
            (true, true) => format!("TABLE IF NOT EXISTS {name}"),
            (false, false) => format!("TYPE {name} AS"),
            (false, true) => return Ok(()),
        };
        let mut columns = Vec::new();
        for attribute in self.catalog.attributes(relation)? {
            let column = &attribute.column;
            if !column.is_dropped && !column.is_virtual {
                let spelled = self.made_type(attribute.type_oid, attribute.modifier)?;
                columns.push(format!("{} {spelled}", spell(column.name.as_deref().unwrap_or_default())));
            }
        }
        self.lines.push(format!("CREATE {what} ({});", columns.join(", ")));
        Ok(())
    }

    fn made_type(&mut self, oid: u32, modifier: i32) -> Result<String> {
        let row = self.catalog.type_row(oid)?;
        // Such a value may name a view, a function or a role, which the script does not make.
        if row.schema == SERVERS_SCHEMA && row.name.trim_start_matches('_').starts_with("reg") {
            return Ok(if matches!(row.definition, Definition::Array(_)) { "text[]" } else { "text" }.to_owned());
        }
        // The files have its stored bytes, which its own input function would not take.
        if self.has_hex && self.catalog.data_type(oid)?.unknown_part().is_some() {
            return Ok("bytea".to_owned());
        }
        self.make_type(oid)?;
        self.catalog.spell_type(oid, modifier)
    }

    /// Returns them for the manifest, and the statements that set their values.
    fn make_sequences(&mut self) -> Result<(Vec<Json>, Vec<String>)> {
        let (mut sequences, mut settings) = (Vec::new(), Vec::new());
        for row in
            self.catalog.records("pg_sequence", "seqrelid seqtypid seqstart seqincrement seqmin seqmax seqcycle")?
        {
            let relation = self.catalog.relation(row.oid(0))?.clone();
            if !self.catalog.is_users_schema(relation.schema) || self.of_extensions.contains(&relation.oid) {
                continue;
            }
            let (name, spelled) = (self.catalog.spell_relation(relation.oid), self.catalog.spell_type(row.oid(1), -1)?);
            let [start, step, least, most] = [2, 3, 4, 5].map(|column| row.number(column));
            let cycle = if row.flag(6) { " CYCLE" } else { "" };
            self.lines.push(format!("CREATE SEQUENCE {name} AS {spelled} START {start} INCREMENT {step} MINVALUE {least} MAXVALUE {most}{cycle};"));
            let states = self.catalog.records_of(relation.oid, "last_value is_called")?;
            if states.is_empty() {
                self.catalog.lack(&format!("the sequence {name} has lost its value"))?;
            }
            for state in states {
                let (schema, value, is_called) =
                    (self.catalog.schema_name(relation.schema), state.number(0), state.flag(1));
                let named = format!("format('%I.%I', {}, {})", spell_string(&schema), spell_string(&relation.name));
                settings.push(format!("SELECT FROM setval({named}, '{value}', {is_called});"));
                sequences.push(
                    json!({"schema": schema, "name": relation.name, "last_value": value, "is_called": is_called}),
                );
            }
        }
        Ok((sequences, settings))
    }

    /// A partition's rows go to its table.
    fn load(&mut self, entry: &Entry, format: Format) {
        let table = self.catalog.spell_relation(self.catalog.root_of(entry.relation.oid));
        if !entry.is_complete() {
            self.lines.push(r"\warn 'A table is not whole; see manifest.json.'".to_owned());
        }
        let (Ok((query, _)), Ok(written)) = (&entry.work, &entry.outcome) else { return };
        if self.of_extensions.contains(&entry.relation.oid) {
            // The file has the rows that the extension starts with too.
            self.lines.push(format!("DELETE FROM {};", self.catalog.spell_relation(entry.relation.oid)));
        }
        let csv = if format == Format::Csv { "FORMAT csv, HEADER, " } else { "" };
        let from = format!("FROM '{}' WITH ({csv}ENCODING '{}')", written.file, self.catalog.encoding.name());
        let columns = spell_all(query.fields.iter().map(|field| field.name.as_str()));
        let list = if columns.is_empty() { String::new() } else { format!(" ({columns})") };
        let (staged, from_staged) = match table.strip_prefix("pg_catalog.") {
            // The owners of large objects, and the rights to them, name roles that need not be there.
            Some("pg_largeobject_metadata") => {
                ("(oid oid, owner oid, rights text)".to_owned(), MAKE_LARGE_OBJECTS.to_owned())
            }
            Some(_) => ("(loid oid, pageno int4, data bytea)".to_owned(), FILL_LARGE_OBJECTS.to_owned()),
            // \copy does not take names with escapes.
            None if format!("{table}{list}").contains("U&\"") => (
                format!("AS SELECT {columns} FROM {table} LIMIT 0"),
                format!("INSERT INTO {table}{list} OVERRIDING SYSTEM VALUE TABLE pg_temp.staged"),
            ),
            None => return self.lines.push(format!("\\copy {table}{list} {from}")),
        };
        self.lines.push(format!("CREATE TEMP TABLE staged {staged};\n\\copy pg_temp.staged {from}\n{from_staged};\nDROP TABLE pg_temp.staged;"));
    }
}
