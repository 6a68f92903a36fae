//! What the program can be asked for.

mod database;
mod lists;
mod sample;
mod script;
mod table;

use std::io::Write;
use std::process::ExitCode;
use std::thread;

use crate::arguments::Arguments;
use crate::failure::Result;
use crate::read::spawn;
use crate::report::Report;
use crate::source::catalog::{Catalog, Databases};
use crate::source::state::Directory;

/// Runs the program.
pub fn main() -> ExitCode {
    let arguments = Arguments::of_program();
    let report = Report::new(&arguments);
    // The first thread's stack may be too small for values that nest.
    let outcome = thread::scope(|scope| spawn(scope, || run(&report))?.join().expect("a panic ends the program"));
    report.finish();
    let Err(failure) = outcome else { return ExitCode::SUCCESS };
    report.say(&failure.message);
    ExitCode::from(if failure.is_usage { 2 } else { 1 })
}

fn run(report: &Report<'_>) -> Result<()> {
    let arguments = report.arguments;
    arguments.check()?;
    let Some(folder) = &arguments.pgdata else {
        return arguments
            .file
            .as_ref()
            .map_or_else(|| sample::scan(arguments.backend), |file| table::dump_file(file, report));
    };
    let directory = &Directory::open(folder, report)?;
    let Some(name) = &arguments.database else { return lists::databases(&mut Databases::open(directory, report)?) };
    let catalog = &mut Catalog::open(directory, name, report)?;
    match (arguments.table.as_ref().map(|table| catalog.find_table(table)).transpose()?, &arguments.output) {
        (Some(table), _) if arguments.describe => lists::columns(catalog, table)?,
        (Some(table), _) => return table::dump_named(catalog, table, report),
        (None, Some(folder)) => return database::dump(catalog, folder, report),
        (None, None) => lists::tables(catalog)?,
    }
    directory.expect_unchanged(report)?;
    catalog.losses.expect_none()
}

fn print_lines(lines: &[String]) -> Result<()> {
    let text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
    std::io::stdout().write_all(text.as_bytes()).map_err(crate::output::cannot_write)
}
