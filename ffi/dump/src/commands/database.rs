//! A whole database, into a folder: a file for each table, a manifest, and a script that loads them.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;
use std::{slice, thread};

use serde_json::{Value as Json, json};

use super::lists::{kind_of, stored_tables};
use super::script::{LARGE_OBJECT_CATALOGS, Script};
use super::table::{block_count, query_of, text_columns, write};
use crate::arguments::Format;
use crate::failure::{Result, failed, usage};
use crate::names::is_plain;
use crate::output::Target;
use crate::read::{Part, core_count, spawn};
use crate::report::{Losses, Report};
use crate::source::catalog::{Catalog, Relation};
use crate::source::state::Directory;
use crate::table::{Place, Query};

pub(super) struct Entry {
    pub(super) relation: Relation,
    name: String,
    /// Its file's name, without the ending.
    stem: String,
    pub(super) work: Result<(Query, Part)>,
    pub(super) outcome: Result<Written>,
}

pub(super) struct Written {
    pub(super) file: String,
    rows: u64,
    losses: Losses,
}

/// A name that is not plain could lead out of the folder, or equal another's where case does not count.
fn stem_of(schema: &str, relation: &Relation) -> String {
    if is_plain(schema) && is_plain(&relation.name) {
        return format!("{schema}.{}", relation.name);
    }
    let tame = |name: &str| name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    format!("{}.{}-{}", tame(schema), tame(&relation.name), relation.oid)
}

/// With its generated columns, since the script does not know how to make them.
fn prepare(catalog: &mut Catalog<'_>, relation: &Relation, report: &Report<'_>) -> Result<(Query, Part)> {
    let table = catalog.table(relation.oid)?;
    let part = catalog.part(relation.oid, &table)?;
    let query = query_of(&table, table.stored_fields(true), report.arguments);
    Ok((query.map_err(|failure| failure.within(catalog.spell_relation(relation.oid)))?, part))
}

impl Entry {
    fn write(&self, folder: &Path, directory: &Directory, report: &Report<'_>) -> Result<Written> {
        let (query, part) = self.work.as_ref().map_err(Clone::clone)?;
        let ending = match report.arguments.format {
            Format::Text => "tsv",
            Format::Csv => "csv",
            Format::Parquet => "parquet",
            Format::Arrow => "arrow",
        };
        let target = Target::open(Some(&folder.join(format!("{}.{ending}", self.stem))))?;
        let (rows, losses) = write(query, slice::from_ref(part), &target, Some(directory), Losses::default(), report)?;
        let file = format!("{}{}.{ending}", self.stem, if losses.is_empty() { "" } else { ".incomplete" });
        target.finish(Some(&folder.join(&file)))?;
        Ok(Written { file, rows, losses })
    }

    pub(super) fn is_complete(&self) -> bool {
        self.outcome.as_ref().is_ok_and(|written| written.losses.is_empty())
    }

    fn manifest(&self, catalog: &mut Catalog<'_>) -> Result<Json> {
        let mut columns = Vec::new();
        if let Ok((query, _)) = &self.work {
            let attributes = catalog.attributes(self.relation.oid)?;
            for field in &query.fields {
                let Place::Column(column) = field.place else { continue };
                let (oid, modifier) = (attributes[column].type_oid, attributes[column].modifier);
                let is_hex = catalog.data_type(oid)?.unknown_part().is_some();
                columns.push(json!({"name": field.name, "type": catalog.spell_type(oid, modifier)?, "hex": is_hex}));
            }
        }
        let (status, problems) = match &self.outcome {
            Ok(written) => (if self.is_complete() { "complete" } else { "incomplete" }, written.losses.causes.clone()),
            Err(failure) => ("failed", vec![failure.message.clone()]),
        };
        Ok(json!({
            "schema": catalog.schema_name(self.relation.schema),
            "name": self.relation.name,
            "kind": kind_of(&self.relation),
            "partition_of": self.relation.parent.map(|_| catalog.spell_relation(catalog.root_of(self.relation.oid))),
            "columns": columns,
            "status": status,
            "file": self.outcome.as_ref().ok().map(|written| &written.file),
            "rows": self.outcome.as_ref().ok().map(|written| written.rows),
            "problems": problems,
        }))
    }
}

fn write_file(path: &Path, text: &[u8]) -> Result<()> {
    let target = Target::open(Some(path))?;
    target.file().write_all(text).map_err(|error| failed!("cannot write {}: {error}", path.display()))?;
    target.finish(Some(path))
}

fn make_folder(folder: &Path) -> Result<()> {
    let listed = fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder));
    if listed.map_err(|error| failed!("cannot make the folder {}: {error}", folder.display()))?.next().is_some() {
        return Err(usage!("the folder {} is not empty", folder.display()));
    }
    Ok(())
}

fn list_entries(catalog: &mut Catalog<'_>, report: &Report<'_>) -> Result<Vec<Entry>> {
    let mut relations = stored_tables(catalog);
    if !catalog.records(LARGE_OBJECT_CATALOGS[0], "oid")?.is_empty() {
        for name in LARGE_OBJECT_CATALOGS {
            relations.push(catalog.relation(catalog.catalog_named(name)?)?.clone());
        }
    }
    let entry = |relation: Relation| Entry {
        name: catalog.spell_relation(relation.oid),
        stem: stem_of(&catalog.schema_name(relation.schema), &relation),
        work: prepare(catalog, &relation, report),
        outcome: Err(failed!("it was not read")),
        relation,
    };
    Ok(relations.into_iter().map(entry).collect())
}

/// The largest come first, so that no core is left alone with one at the end.
fn write_tables(entries: &mut [Entry], folder: &Path, directory: &Directory, report: &Report<'_>) -> Result<()> {
    let mut sized: Vec<_> =
        entries.iter_mut().map(|entry| (entry.work.as_ref().map_or(0, |work| block_count(&work.1)), entry)).collect();
    sized.sort_by_key(|each| each.0);
    report.expect_blocks(sized.iter().map(|each| each.0).sum());
    let waiting = Mutex::new(sized);
    let next = || waiting.lock().expect("no holder panics").pop();
    let work = || {
        while let Some((_, entry)) = next() {
            entry.outcome = entry.write(folder, directory, report);
            match &entry.outcome {
                Err(failure) if failure.message.contains(&entry.name) => report.say(&failure.message),
                Err(failure) => report.say(&format!("{}: {}", entry.name, failure.message)),
                Ok(_) => {}
            }
        }
    };
    thread::scope(|scope| (0..core_count()).try_for_each(|_| spawn(scope, work).map(drop)))
}

pub(super) fn dump(catalog: &mut Catalog<'_>, folder: &Path, report: &Report<'_>) -> Result<()> {
    let arguments = report.arguments;
    text_columns(arguments)?;
    make_folder(folder)?;
    let users = catalog.relations.values().filter(|each| catalog.is_users_schema(each.schema));
    catalog.read_attributes(&users.map(|each| each.oid).collect::<Vec<_>>())?;
    let mut entries = list_entries(catalog, report)?;
    write_tables(&mut entries, folder, catalog.directory, report)?;

    let script = Script::of(catalog, &entries, arguments);
    let problems =
        script.as_ref().err().map(|failure| failure.message.clone()).into_iter().chain(catalog.losses.causes.clone());
    let problems: Vec<_> = problems.collect();
    let unfinished = entries.iter().filter(|entry| !entry.is_complete()).count();
    let is_text = matches!(arguments.format, Format::Text | Format::Csv);
    catalog.directory.expect_unchanged(report)?;
    if let Some(script) = script.as_ref().ok().filter(|_| is_text) {
        write_file(&folder.join("load.sql"), &script.text)?;
    }
    let manifest = json!({
        "database": arguments.database,
        "server_version": catalog.databases.version,
        "format": format!("{:?}", arguments.format).to_lowercase(),
        "encoding": if is_text { catalog.encoding.name() } else { "UTF8" },
        "complete": unfinished == 0 && problems.is_empty(),
        "problems": problems,
        "warnings": report.warnings(),
        "sequences": script.as_ref().ok().map(|script| &script.sequences),
        "tables": entries.iter().map(|entry| entry.manifest(catalog)).collect::<Result<Vec<_>>>()?,
    });
    write_file(&folder.join("manifest.json"), format!("{manifest:#}\n").as_bytes())?;
    if unfinished > 0 {
        return Err(failed!(
            "the output is incomplete: {unfinished} of {} tables are not whole; see manifest.json",
            entries.len()
        ));
    }
    script?;
    catalog.losses.expect_none()
}
