//! A table that is given by its file and a list of types.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use heapscan::page::stated_size;
use heapscan::tuple::{MAX_COLUMNS, Numeric};

use super::state::Directory;
use crate::arguments::Arguments;
use crate::condition::Literal;
use crate::cursor::Cursor;
use crate::failure::{Result, failed, usage};
use crate::names::NEWEST_VERSION;
use crate::print::contrib;
use crate::read::{Paging, Part, Typed, read_at, with_suffix};
use crate::report::Report;
use crate::table::{Column, Constant, Missing, Place, Table};
use crate::types::built_in::{self, BPCHAR, NUMERIC};
use crate::types::spelling::{self, Spelling};
use crate::types::{DataType, Kind, Storage};

/// A modifier counts a varlena's header.
const MODIFIER_OFFSET: i32 = 4;

/// The table as a server of this version has it, and whether it may have more columns.
pub(crate) fn describe(arguments: &Arguments, version: u32) -> Result<(Table, Typed)> {
    let cursor = &mut Cursor::new(arguments.columns.as_deref().unwrap_or_default());
    let mut columns = Vec::new();
    let mut may_have_more = false;
    while !may_have_more && (columns.is_empty() || cursor.skip(",")) {
        may_have_more = !columns.is_empty() && (cursor.skip("...") || cursor.skip("…"));
        if !may_have_more {
            columns.push(parse_column(cursor, version).map_err(|failure| failure.within("--columns"))?);
        }
    }
    if !cursor.is_at_end() || columns.len() > MAX_COLUMNS {
        return Err(usage!(
            "--columns takes up to {MAX_COLUMNS} types with commas between them, not: {}",
            cursor.rest()
        ));
    }
    let mut table = Table::of_file(columns);
    for assignment in &arguments.missing {
        set_missing(&mut table, assignment).map_err(|failure| failure.within("--missing"))?;
    }
    Ok((table, Typed { may_have_more }))
}

fn is_at_end_of_item(mut cursor: Cursor<'_>) -> bool {
    skip_constraints(&mut cursor);
    cursor.is_at_end() || cursor.skip(",")
}

fn skip_constraints(cursor: &mut Cursor<'_>) {
    while ["NOT NULL", "NULL", "PRIMARY KEY", "UNIQUE"].iter().any(|words| cursor.skip_words(words)) {}
}

fn parse_column(cursor: &mut Cursor<'_>, version: u32) -> Result<Column> {
    let is_dropped = cursor.skip_words("dropped");
    let mut ahead = *cursor;
    let is_unnamed = spelling::parse(&mut ahead).map_or(true, |_| is_at_end_of_item(ahead));
    let name = if is_unnamed { None } else { cursor.name()? };
    let absent =
        if is_dropped { "a dropped column needs its old type, as in \"dropped int4\"" } else { "it has an empty item" };
    let spelled = spelling::parse(cursor)?.ok_or_else(|| usage!("{absent}"))?;
    skip_constraints(cursor);
    Ok(Column { is_dropped, ..Column::typed(name.as_deref(), type_of(&spelled, version)?) })
}

fn type_of(spelled: &Spelling, version: u32) -> Result<DataType> {
    let Spelling { name, numbers, is_array } = spelled;
    let mut data_type = match (name.as_str(), numbers.as_slice()) {
        ("other", &[length @ (-1 | 1..=0x7fff), alignment @ (1 | 2 | 4 | 8)]) => {
            DataType::new(name, Storage::new(length as i16, alignment as u8, false), Kind::Unknown)
        }
        ("other", _) => return Err(usage!("other(LENGTH,ALIGNMENT) takes a size or -1, and then 1, 2, 4 or 8")),
        // It is stored as a text is, but compares otherwise.
        ("citext", _) => DataType::new(name, Storage::VARLENA, Kind::Own(contrib::citext)),
        _ => built_in::find(name, version)
            .ok_or_else(|| usage!("unknown type \"{name}\"; --help says how to step over it"))?,
    };
    data_type.modifier = match (data_type.oid, numbers.as_slice()) {
        (BPCHAR, &[width]) => width + MODIFIER_OFFSET,
        // The precision is in the upper half, and the scale in the lowest 11 bits.
        (NUMERIC, &[precision @ 1..=1000, ref scale @ ..]) => {
            (precision << 16 | scale.first().map_or(0, |scale| scale & 0x7ff)) + MODIFIER_OFFSET
        }
        _ => -1,
    };
    Ok(if *is_array { DataType::array_of(Arc::new(data_type)) } else { data_type })
}

fn set_missing(table: &mut Table, assignment: &str) -> Result<()> {
    let cursor = &mut Cursor::new(assignment);
    let malformed = || usage!("it takes COLUMN=VALUE, with a string in single quotes, not \"{assignment}\"");
    let (Some(Place::Column(column)), true) = (table.parse_place(cursor)?, cursor.skip("=")) else {
        return Err(malformed());
    };
    let mut literal = Literal::parse(cursor)?;
    if !cursor.is_at_end() {
        return Err(malformed());
    }
    let data_type = &table.columns[column].data_type;
    let modifier = data_type.modifier - MODIFIER_OFFSET;
    let is_null = literal.is_null();
    if data_type.oid == BPCHAR {
        literal.text += &" ".repeat((modifier.max(0) as usize).saturating_sub(literal.text.chars().count()));
    }
    table.columns[column].missing = if is_null {
        Missing::Known(Constant::Null)
    } else if data_type.oid == NUMERIC && modifier >= 0 {
        // A negative scale has its highest bit set, and shows no decimals.
        let scale = if modifier & 0x400 == 0 { modifier & 0x7ff } else { 0 } as u16;
        let mut buffer = vec![0; literal.text.len() + 8];
        let parsed = Numeric::parse_stored(literal.text.trim().as_bytes(), Some(scale), &mut buffer);
        Missing::Known(Constant::Bytes(parsed.map_err(|error| usage!("\"{}\": {error}", literal.text))?.to_vec()))
    } else {
        literal.value(data_type.oid, data_type, table.encoding)?.map_or(Missing::Printed(literal.text), Missing::Known)
    };
    Ok(())
}

/// Pages of zeros state no size, so this asks the first page that is in use. If its answer is nonsense, the usual size
/// lets the scan go on to report that page.
fn page_size(path: &Path) -> Result<usize> {
    const USUAL: usize = 8192;
    let file = File::open(path).map_err(|error| failed!("cannot open {}: {error}", path.display()))?;
    let mut start = [0; 1024];
    for offset in (0..).step_by(start.len()) {
        let length =
            read_at(&file, offset, &mut start).map_err(|error| failed!("cannot read {}: {error}", path.display()))?;
        if length == 0 || start.iter().any(|&byte| byte != 0) {
            break;
        }
    }
    Ok(stated_size(&start).unwrap_or(USUAL))
}

fn refuse_other_files(path: &Path) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let suffix = name.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let map = [("_fsm", "free space"), ("_vm", "visibility")].into_iter().find(|map| suffix.starts_with(map.0));
    if let Some((_, map)) = map.filter(|_| suffix != name) {
        let heap = &name[..name.len() - suffix.len()];
        return Err(failed!("{} is no heap but a table's {map} map; its rows are in {heap}", path.display()));
    }
    if name.starts_with("INCREMENTAL.") {
        return Err(failed!("{} is of an incremental backup; make a full one with pg_combinebackup", path.display()));
    }
    Ok(())
}

/// A table's file is in `global` or in `base/DATABASE`. In a tablespace, only a path through `pg_tblspc` leads back.
fn data_folder(path: &Path, xact: Option<&Path>) -> Option<PathBuf> {
    let folder = path.parent()?;
    let link = path.ancestors().find(|each| each.ends_with("pg_tblspc")).map(|link| link.with_file_name("."));
    let candidates = [xact.map(|xact| xact.join("..")), link, Some(folder.join("../..")), Some(folder.join(".."))];
    candidates.into_iter().flatten().find(|candidate| candidate.join("global/pg_control").exists())
}

/// The file's table, and the cluster around it if there is one.
pub(crate) fn open(path: &Path, report: &Report<'_>) -> Result<(Table, Part, Option<Directory>)> {
    let arguments = report.arguments;
    refuse_other_files(path)?;
    // Later segments may be left of a table whose first is gone.
    let page_size = page_size(path).or_else(|failure| page_size(&with_suffix(path, ".1")).map_err(|_| failure))?;
    // What cannot be read is reported before the first row.
    arguments.toast.as_deref().map(self::page_size).transpose()?;
    if let Some(xact) = &arguments.xact {
        let found = xact.metadata().map_err(|error| failed!("cannot open {}: {error}", xact.display()))?;
        if !found.is_dir() {
            return Err(usage!("--xact takes the folder pg_xact, and {} is no folder", xact.display()));
        }
    }
    let directory =
        data_folder(path, arguments.xact.as_deref()).map(|folder| Directory::open(&folder, report)).transpose()?;
    if directory.is_none() {
        let cause = "no global/pg_control says whether the cluster was stopped cleanly, so the file may be out of date";
        report.doubt(cause, "Name its pg_xact with --xact")?;
    }
    let version = arguments.pg_version.or(directory.as_ref().and_then(Directory::major_version));
    let (table, typed) = describe(arguments, version.unwrap_or(NEWEST_VERSION))?;
    let part = Part {
        label: String::new(),
        path: path.to_owned(),
        toast: arguments.toast.clone(),
        xact: arguments.xact.clone(),
        paging: Paging::of(directory.as_ref().and_then(|directory| directory.control), page_size, report),
        known_blocks: 0,
        columns: table.columns.clone(),
        places: (0..table.columns.len()).collect(),
        typed: Some(typed),
    };
    Ok((table, part, directory))
}
