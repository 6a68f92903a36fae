//! The command line.

use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser, ValueEnum};
use heapscan::cluster::Tolerance;
use heapscan::simd::Backend;

use crate::failure::{Result, usage};

const ABOUT: &str = "\
Gets the committed rows of PostgreSQL tables from the files of a stopped server, as COPY TO prints them.
With neither --pgdata nor FILE, writes a table in memory and times a scan of it.";

const FORMS: [&str; 4] = [
    "--pgdata FOLDER --database NAME --table NAME [OPTION]...",
    "--pgdata FOLDER --database NAME --output FOLDER [OPTION]...",
    "FILE --columns TYPES [OPTION]...",
    "[--backend NAME]",
];

const NOTES: &str = "\
Types:     Any built-in type by its SQL name, with [] for an array, and perhaps a column's name before it.
           other(LENGTH,ALIGNMENT) steps over any other. Write a dropped column as \"dropped TYPE\", and
           end with \"...\" if the table has more columns. --describe prints the list for a table.
Columns:   Names, and ctid, xmin and xmax. In a FILE they count from 1, dropped ones included.
Constants: 5, -1.5e3, true, 'it''s', 2024-01-31, '2024-01-31 12:00:00+01', \\x00ff, all within the
           condition's own quotes. A timestamptz needs its offset.
Exit:      0 after the last row, 1 if the table cannot be read in full, 2 if the arguments are wrong.

Examples, which also work as `make demo ARGS=\"...\"`:";

const EXAMPLES: [&str; 4] = [
    "--pgdata $PGDATA --database shop --list",
    "--pgdata $PGDATA --database shop --table public.orders --format csv",
    "--pgdata $PGDATA --database shop --table orders --select id,total --where 'total >= 99.50'",
    "$PGDATA/base/16384/16385 --columns 'int8,text,numeric(10,2)' --xact $PGDATA/pg_xact --where '2 = paid'",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Csv,
    Parquet,
    Arrow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Versions {
    Live,
    Deleted,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Assumed {
    Committed,
    Aborted,
}

#[derive(Clone, Debug, Parser)]
#[command(name = "heapscan-dump", version, about = ABOUT, help_template = "Usage: {usage}\n\n{about}\n\n{all-args}{after-help}")]
pub(crate) struct Arguments {
    /// The data directory
    #[arg(long, value_name = "FOLDER", help_heading = "By name, for PostgreSQL 15 to 18")]
    pub(crate) pgdata: Option<PathBuf>,
    /// The database
    #[arg(long, value_name = "NAME", help_heading = "By name, for PostgreSQL 15 to 18")]
    pub(crate) database: Option<String>,
    /// TABLE or SCHEMA.TABLE, spelled as in SQL. Without it, --output gets the whole database
    #[arg(long, value_name = "NAME", help_heading = "By name, for PostgreSQL 15 to 18")]
    pub(crate) table: Option<String>,
    /// Show the database's tables, or without --database the databases
    #[arg(long, help_heading = "By name, for PostgreSQL 15 to 18", conflicts_with_all = ["table", "select", "conditions", "output"])]
    pub(crate) list: bool,
    /// Show the table's columns
    #[arg(long, help_heading = "By name, for PostgreSQL 15 to 18", conflicts_with_all = ["list", "select", "conditions", "output"])]
    pub(crate) describe: bool,

    /// A table's first file
    #[arg(help_heading = "From one file")]
    pub(crate) file: Option<PathBuf>,
    /// The table's types in order
    #[arg(long, value_name = "TYPES", help_heading = "From one file")]
    pub(crate) columns: Option<String>,
    /// The cluster's pg_xact, with pg_multixact beside it; for rows without hint bits
    #[arg(long, value_name = "FOLDER", help_heading = "From one file")]
    pub(crate) xact: Option<PathBuf>,
    /// The table's TOAST relation, for values that are stored out of line
    #[arg(long, value_name = "FILE", help_heading = "From one file")]
    pub(crate) toast: Option<PathBuf>,
    /// The default with which column N was added, or NULL; may be repeated
    #[arg(long, value_name = "N=VALUE", help_heading = "From one file")]
    pub(crate) missing: Vec<String>,
    /// The pages in each of FILE, FILE.1, FILE.2 [default: 1 GB of them]
    #[arg(long, value_name = "N", help_heading = "From one file", value_parser = positive)]
    pub(crate) segment_blocks: Option<u32>,
    /// The major version that wrote the file, if no control file says so
    #[arg(long, value_name = "N", help_heading = "From one file", value_parser = positive)]
    pub(crate) pg_version: Option<u32>,

    /// The columns to print [default: those that COPY prints]
    #[arg(long, value_name = "COLUMNS", help_heading = "Rows")]
    pub(crate) select: Option<String>,
    /// Columns compared with constants, as in SQL; if it is repeated, all must hold
    #[arg(long = "where", value_name = "CONDITION", help_heading = "Rows", allow_hyphen_values = true)]
    pub(crate) conditions: Vec<String>,
    /// Stop after so many rows
    #[arg(long, value_name = "N", help_heading = "Rows")]
    pub(crate) limit: Option<u64>,

    /// CSV has a header. Parquet and Arrow are UTF-8
    #[arg(long, default_value = "text", ignore_case = true, help_heading = "Output")]
    pub(crate) format: Format,
    /// A file in place of stdout, or a folder for the whole database
    #[arg(long, short, value_name = "PATH", help_heading = "Output")]
    pub(crate) output: Option<PathBuf>,
    /// In Parquet and Arrow, the columns to write as strings, or * for all
    #[arg(long, value_name = "COLUMNS", help_heading = "Output")]
    pub(crate) as_text: Option<String>,
    /// Print the stored bytes of a type that cannot be printed otherwise
    #[arg(long, help_heading = "Output")]
    pub(crate) hex: bool,

    /// Deleted rows include the old versions of updated ones
    #[arg(long, default_value = "live", ignore_case = true, help_heading = "Rescue")]
    pub(crate) rows: Versions,
    /// Only these blocks, such as 7, 10-20 or 100-
    #[arg(long, value_name = "RANGE", help_heading = "Rescue", value_parser = range)]
    pub(crate) blocks: Option<Range<u64>>,
    /// Read files that may not hold the right table, with a warning for each doubt
    #[arg(long, help_heading = "Rescue")]
    pub(crate) force: bool,
    /// Skip what is damaged, say what that was, and exit with 1
    #[arg(long, help_heading = "Rescue")]
    pub(crate) keep_going: bool,
    /// The fate of the transactions that pg_xact does not settle
    #[arg(long, value_name = "FATE", ignore_case = true, help_heading = "Rescue")]
    pub(crate) assume: Option<Assumed>,
    /// Do not verify the pages' checksums
    #[arg(long, help_heading = "Rescue")]
    pub(crate) no_checksums: bool,
    /// Fail also on what a sound cluster may have after a crash: pages of zeros, and unfinished transactions
    #[arg(long, help_heading = "Rescue")]
    pub(crate) strict: bool,

    /// auto, portable, avx2 or neon
    #[arg(long, value_name = "NAME", default_value = "auto", value_parser = backend)]
    pub(crate) backend: Backend,
}

type Parsed<T> = std::result::Result<T, &'static str>;

fn positive(text: &str) -> Parsed<u32> {
    text.trim().parse().ok().filter(|&number| number > 0).ok_or("it takes a positive number")
}

fn range(text: &str) -> Parsed<Range<u64>> {
    let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
    let first = first.trim().parse::<u32>().ok();
    let last = if last.trim().is_empty() { Some(u32::MAX) } else { last.trim().parse().ok() };
    let range = first.zip(last).map(|(first, last)| u64::from(first)..u64::from(last) + 1);
    range.filter(|range| !range.is_empty()).ok_or("it takes a block, or the first and the last, such as 10-20")
}

fn backend(text: &str) -> Parsed<Backend> {
    let name = text.trim().to_ascii_lowercase();
    let named = Backend::available().find(|backend| backend.name().to_bytes() == name.as_bytes());
    named.or((name == "auto").then(Backend::detect)).ok_or("unknown backend, or one that this CPU lacks")
}

pub(crate) fn program_name() -> String {
    let path = std::env::args_os().next().unwrap_or_default();
    Path::new(&path).file_name().map_or("heapscan-dump".into(), |name| name.to_string_lossy()).into_owned()
}

impl Arguments {
    /// It ends the program after `--help`, or if they cannot be parsed.
    pub(crate) fn of_program() -> Self {
        let program = program_name();
        let forms = FORMS.map(|form| format!("{program} {form}")).join("\n       ");
        let examples = EXAMPLES.map(|example| format!("\n  {program} {example}")).concat();
        let matches = Self::command().override_usage(forms).after_help(format!("{NOTES}{examples}")).get_matches();
        clap::FromArgMatches::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    fn describes_file(&self) -> bool {
        let has_path = self.xact.is_some() || self.toast.is_some();
        let has_number = self.segment_blocks.is_some() || self.pg_version.is_some();
        has_path || has_number || self.columns.is_some() || !self.missing.is_empty()
    }

    /// What must and what cannot go together.
    pub(crate) fn check(&self) -> Result<()> {
        let picks = self.select.is_some() || !self.conditions.is_empty() || self.blocks.is_some();
        let picks = picks || self.limit.is_some() || self.rows != Versions::Live;
        let names = self.database.is_some() || self.table.is_some() || self.list || self.describe;
        let wants_rows = picks || self.output.is_some() || self.format != Format::Text;
        let problem = match (&self.pgdata, &self.file) {
            (Some(_), Some(_)) => "a FILE cannot stand beside --pgdata; put quotes around a value that has spaces",
            (Some(_), None) if self.describes_file() => {
                "--columns, --missing, --xact, --toast, --segment-blocks and --pg-version go with a FILE; --pgdata needs none"
            }
            (Some(_), None) if self.list => return Ok(()),
            (Some(_), None) if self.database.is_none() || (self.table.is_none() && self.output.is_none()) => {
                "--pgdata needs --database and either --table or --output, or --list to show what there is"
            }
            (Some(_), None) if self.table.is_none() && picks => {
                "--select, --where, --limit, --rows and --blocks need --table"
            }
            (None, _) if names => "--database, --table, --list and --describe need --pgdata",
            (None, None) if self.describes_file() || wants_rows => {
                "--pgdata or the table's FILE is missing; see --help"
            }
            (None, Some(_)) if self.columns.is_none() => {
                "--columns is needed, because a table's file does not say what its types are"
            }
            _ => return Ok(()),
        };
        Err(usage!("{problem}"))
    }

    pub(crate) fn tolerance(&self) -> Tolerance {
        Tolerance {
            // The program judges the state itself, since it can tell a running server from a crashed one.
            unclean: true,
            wrong_checksums: self.no_checksums,
            short_tables: self.force,
            suspect_log: self.force,
            assumed_committed: self.assume.map(|assumed| assumed == Assumed::Committed),
            // Nothing would tell that a list of databases had lost one.
            damaged_catalogs: self.keep_going && self.database.is_some(),
        }
    }
}
