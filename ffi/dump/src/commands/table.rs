//! One table, to stdout or to a file.

use std::path::Path;
use std::sync::Arc;

use crate::arguments::Arguments;
use crate::condition::Condition;
use crate::cursor::Cursor;
use crate::failure::{Result, usage};
use crate::names::NEWEST_VERSION;
use crate::output::{Rows, Target, Writer};
use crate::read::{Part, Reader, RelationFiles};
use crate::report::{Losses, Lost, Report};
use crate::source::catalog::Catalog;
use crate::source::file;
use crate::source::state::Directory;
use crate::table::{Field, Query, Table};

/// Completes the fields by `--hex` and `--as-text`, and adds `--where`.
pub(super) fn query_of(table: &Table, mut fields: Vec<Field>, arguments: &Arguments) -> Result<Query> {
    let as_text = text_columns(arguments)?;
    for field in &mut fields {
        field.is_text |= as_text.iter().any(|name| name == "*" || *name == field.name);
        let Some(unknown) = field.data_type.unknown_part() else { continue };
        if !arguments.hex {
            let (column, name) = (field.spelled(), &unknown.name);
            return Err(usage!(
                "column {column} is of type {name} and cannot be printed; leave it out with --select, or give --hex"
            ));
        }
        field.data_type = Arc::new(field.data_type.as_hex());
    }
    Ok(Query { fields, condition: Condition::parse(&arguments.conditions, table)?, encoding: table.encoding })
}

pub(super) fn text_columns(arguments: &Arguments) -> Result<Vec<String>> {
    let Some(text) = &arguments.as_text else { return Ok(Vec::new()) };
    let (cursor, mut names) = (&mut Cursor::new(text), Vec::new());
    while names.is_empty() || cursor.skip(",") {
        let number = cursor.take_while(|letter| letter.is_ascii_digit() || letter == '*');
        names.push(if number.is_empty() { cursor.name()?.unwrap_or_default() } else { number.to_owned() });
    }
    if !cursor.is_at_end() || names.contains(&String::new()) {
        return Err(usage!("--as-text takes columns with commas between them, or *"));
    }
    Ok(names)
}

fn asked_of(table: &Table, arguments: &Arguments) -> Result<Query> {
    let selected =
        arguments.select.as_ref().map(|text| table.select(text).map_err(|failure| failure.within("--select")));
    let fields = selected.unwrap_or_else(|| Ok(table.stored_fields(false)))?;
    if let Some(name) =
        text_columns(arguments)?.iter().find(|&name| name != "*" && !fields.iter().any(|field| field.name == *name))
    {
        return Err(usage!("--as-text: the output has no column {name}"));
    }
    query_of(table, fields, arguments)
}

pub(super) fn block_count(part: &Part) -> u64 {
    RelationFiles::open(&part.path, part.paging).map_or(0, |files| files.block_count())
}

/// Writes all rows and the format's end, and returns how many they were and what was lost.
pub(super) fn write(
    query: &Query,
    parts: &[Part],
    target: &Target,
    directory: Option<&Directory>,
    losses: Losses,
    report: &Report<'_>,
) -> Result<(u64, Losses)> {
    let format = report.arguments.format;
    let mut reader = Reader { losses, ..Reader::new(report, query, Rows::new(format, query)) };
    let mut writer = Writer::new(format, query, &reader.rows, target.file())?;
    let read = parts.iter().try_for_each(|part| reader.read(part, &mut |piece| writer.write(piece)));
    // A server that has started explains any damage.
    directory.map(|directory| directory.expect_unchanged(report)).transpose()?;
    read?;
    writer.finish()?;
    Ok((reader.row_count, reader.losses))
}

fn dump(
    query: &Query,
    parts: &[Part],
    directory: Option<&Directory>,
    losses: Losses,
    report: &Report<'_>,
) -> Result<()> {
    let path = report.arguments.output.as_deref();
    let target = Target::open(path)?;
    report.expect_blocks(parts.iter().map(block_count).sum());
    let (_, losses) = write(query, parts, &target, directory, losses, report)?;
    target.finish(path)?;
    losses.expect_none()
}

pub(super) fn dump_file(path: &Path, report: &Report<'_>) -> Result<()> {
    // A mistake in the arguments is named before any doubt about the files.
    asked_of(&file::describe(report.arguments, NEWEST_VERSION)?.0, report.arguments)?;
    let (table, part, directory) = file::open(path, report)?;
    dump(&asked_of(&table, report.arguments)?, &[part], directory.as_ref(), Losses::default(), report)
}

pub(super) fn dump_named(catalog: &mut Catalog<'_>, oid: u32, report: &Report<'_>) -> Result<()> {
    let leaves = catalog.leaves(oid)?;
    catalog.read_attributes(&[leaves.as_slice(), &[oid]].concat())?;
    let table = catalog.table(oid)?;
    // A partition that cannot be read is refused before the first row.
    let mut parts = Vec::new();
    for &leaf in &leaves {
        match catalog.part(leaf, &table) {
            Ok(part) if leaf == oid => parts.push(Part { label: String::new(), ..part }),
            Ok(part) => parts.push(part),
            Err(failure) if leaf == oid => return Err(failure),
            Err(failure) => report.lose(&mut catalog.losses, Lost::Part, failure.message)?,
        }
    }
    dump(&asked_of(&table, report.arguments)?, &parts, Some(catalog.directory), catalog.losses.clone(), report)
}
