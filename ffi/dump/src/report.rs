//! Messages and progress, and the rule for what ends the program.
//!
//! | | Is | By default | Otherwise |
//! |---|---|---|---|
//! | a loss | rows that cannot be read | an error | `--keep-going` counts it, and fails at the end |
//! | a doubt | a sign that rows may be wrong | an error | `--force` warns |
//! | a remark | what a sound cluster may have too | a warning | `--strict` fails |

use std::io::{IsTerminal, stdout};
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressStyle};

use crate::arguments::{Arguments, program_name};
use crate::failure::{Result, failed};
use crate::names::escape_controls;

/// Further losses of a table are only counted.
const MOST_LOSSES_NAMED: usize = 20;

/// What a loss costs.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lost {
    Row,
    Blocks(u64),
    /// A file, or the end of one.
    Part,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Losses {
    rows: u64,
    blocks: u64,
    parts: u64,
    pub(crate) causes: Vec<String>,
}

impl Losses {
    pub(crate) fn is_empty(&self) -> bool {
        self.causes.is_empty()
    }

    pub(crate) fn expect_none(&self) -> Result<()> {
        let counts = [
            (self.rows, "row", "rows"),
            (self.blocks, "block", "blocks"),
            (self.parts, "part of unknown size", "parts of unknown size"),
        ];
        let counted = counts.iter().filter(|each| each.0 > 0);
        let words: Vec<_> =
            counted.map(|&(count, one, many)| format!("{count} {}", if count == 1 { one } else { many })).collect();
        if self.is_empty() {
            Ok(())
        } else {
            Err(failed!("the output is incomplete: it lacks {}", words.join(" and ")))
        }
    }
}

pub(crate) struct Report<'a> {
    pub(crate) arguments: &'a Arguments,
    program: String,
    progress: ProgressBar,
    warned: Mutex<Vec<String>>,
}

impl<'a> Report<'a> {
    pub(crate) fn new(arguments: &'a Arguments) -> Self {
        let has_rows_on_screen = arguments.output.is_none() && stdout().is_terminal();
        let progress = if has_rows_on_screen { ProgressBar::hidden() } else { ProgressBar::no_length() };
        let style = ProgressStyle::with_template("block {pos} of {len} ({percent}%)").expect("it is a valid template");
        Self { arguments, program: program_name(), progress: progress.with_style(style), warned: Mutex::default() }
    }

    pub(crate) fn expect_blocks(&self, blocks: u64) {
        self.progress.set_length(blocks);
    }

    /// The catalogs are read before any blocks are expected, and do not count.
    pub(crate) fn advance(&self, blocks: u64) {
        if self.progress.length().is_some() {
            self.progress.inc(blocks);
        }
    }

    pub(crate) fn finish(&self) {
        self.progress.finish_and_clear();
    }

    pub(crate) fn say(&self, message: &str) {
        let print = || eprintln!("{}: {}", self.program, escape_controls(message));
        if self.progress.length().is_some() && !self.progress.is_finished() {
            self.progress.suspend(print)
        } else {
            print()
        }
    }

    fn warn(&self, message: &str) {
        self.say(&format!("warning: {message}"));
        self.warned.lock().expect("no holder panics").push(message.to_owned());
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        self.warned.lock().expect("no holder panics").clone()
    }

    pub(crate) fn doubt(&self, cause: &str, remedy: &str) -> Result<()> {
        if !self.arguments.force {
            return Err(failed!("{cause}. {remedy}, or give --force to read the files as they are"));
        }
        self.warn(cause);
        Ok(())
    }

    pub(crate) fn remark(&self, message: &str) -> Result<()> {
        if self.arguments.strict {
            return Err(failed!("{message}"));
        }
        self.warn(message);
        Ok(())
    }

    pub(crate) fn lose(&self, losses: &mut Losses, lost: Lost, cause: String) -> Result<()> {
        if !self.arguments.keep_going {
            return Err(failed!("{cause}; --keep-going reads the rest"));
        }
        match lost {
            Lost::Row => losses.rows += 1,
            Lost::Blocks(count) => losses.blocks += count,
            Lost::Part => losses.parts += 1,
        }
        if losses.causes.len() < MOST_LOSSES_NAMED {
            self.say(&format!("skipped {cause}"));
            losses.causes.push(cause);
        }
        Ok(())
    }
}
