//! Reads one relation. Workers take its spans of pages in turns, and their rows are put back in the table's order.

mod files;
mod filter;
mod folder;
mod rows;
mod toast;
mod typed;
mod versions;
mod worker;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::mpsc::sync_channel;
use std::thread;

use bumpalo::Bump;
use files::Extent;
pub(crate) use files::{Paging, RelationFiles, read_at, with_suffix};
pub(crate) use folder::{Folder, LastRead};
use heapscan::cluster::{Loss, TableEnd};
use heapscan::frame::Frame;
use heapscan::mask::{BATCH_ROWS, RowMask};
use heapscan::page::Page;
use heapscan::tuple::Header;
use toast::Toast;
use worker::Worker;

use crate::arguments::Arguments;
use crate::failure::{Failure, Result, failed};
use crate::output::{Piece, Rows};
use crate::report::{Losses, Lost, Report};
use crate::table::{Column, Place, Query};

const SPAN_BLOCKS: u64 = 64;
/// How far a worker may be ahead of the output.
const MOST_EVENTS_WAITING: usize = 8;
/// Values that nest are printed by recursion. Only as much of this is touched as they need.
const STACK_SIZE: usize = 64 << 20;

/// A relation that stores rows: a table, or one partition of a table.
#[derive(Debug)]
pub(crate) struct Part {
    /// What its messages start with.
    pub(crate) label: String,
    pub(crate) path: PathBuf,
    pub(crate) toast: Option<PathBuf>,
    pub(crate) xact: Option<PathBuf>,
    pub(crate) paging: Paging,
    /// By its statistics, or 0.
    pub(crate) known_blocks: u32,
    pub(crate) columns: Vec<Column>,
    /// Where it has each of the query's columns.
    pub(crate) places: Vec<usize>,
    pub(crate) typed: Option<Typed>,
}

/// The columns come from `--columns` and not from the catalogs, so they are checked against the rows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Typed {
    /// The list ends in `...`.
    pub(crate) may_have_more: bool,
}

/// Reads the parts of one output.
pub(crate) struct Reader<'a> {
    pub(crate) report: &'a Report<'a>,
    pub(crate) arguments: &'a Arguments,
    pub(crate) query: &'a Query,
    /// The kind of rows to make.
    pub(crate) rows: Rows,
    pub(crate) row_count: u64,
    pub(crate) losses: Losses,
}

struct Job<'a> {
    arguments: &'a Arguments,
    part: &'a Part,
    query: &'a Query,
    files: RelationFiles,
    toast: Toast,
    rows: &'a Rows,
    limit: u64,
}

enum Event {
    Rows(Piece),
    Loss(Lost, u64, Failure),
    Doubt(u64, Doubt),
    /// A worker has finished a span.
    End(Counts),
}

struct Doubt {
    line: Option<u16>,
    cause: String,
    remedy: String,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    blocks: u64,
    rows: u64,
    /// The rows that rest on a transaction that never finished, or on one whose fate was assumed.
    unfinished: u64,
    assumed: u64,
    has_used_page: bool,
    /// The pages of zeros before the last one in use, and after it.
    inner_zeros: u64,
    last_zeros: u64,
}

impl Counts {
    fn add(&mut self, later: Self) {
        if later.has_used_page {
            self.inner_zeros += std::mem::take(&mut self.last_zeros);
        }
        self.rows += later.rows;
        self.unfinished += later.unfinished;
        self.assumed += later.assumed;
        self.has_used_page |= later.has_used_page;
        self.inner_zeros += later.inner_zeros;
        self.last_zeros += later.last_zeros;
    }
}

struct Batch<'b, 's> {
    frame: &'b mut Frame<'s>,
    page: Page<'s>,
    block: u64,
    number: usize,
}

impl Batch<'_, '_> {
    fn line(&self, row: usize) -> u16 {
        (self.number * BATCH_ROWS + row + 1) as u16
    }

    fn header(&self, row: usize) -> Result<Header> {
        Ok(self.page.tuple(self.line(row))?.header())
    }

    fn xid(&self, place: Place, row: usize) -> Result<u32> {
        self.header(row).map(|header| if place == Place::Xmin { header.xmin() } else { header.xmax() })
    }
}

fn remove_line(rows: &mut RowMask, line: u16) {
    let row = usize::from(line - 1);
    rows.0[row / BATCH_ROWS] &= !(1 << (row % BATCH_ROWS));
}

pub(crate) fn core_count() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

pub(crate) fn spawn<'s, T: Send + 's>(
    scope: &'s thread::Scope<'s, '_>,
    work: impl FnOnce() -> T + Send + 's,
) -> Result<thread::ScopedJoinHandle<'s, T>> {
    let builder = thread::Builder::new().stack_size(STACK_SIZE);
    builder.spawn_scoped(scope, work).map_err(|error| failed!("cannot start a thread: {error}"))
}

impl Job<'_> {
    fn spans(&self) -> impl Iterator<Item = Extent> {
        let wanted = self.arguments.blocks.clone().unwrap_or(0..u64::MAX);
        self.files.extents.iter().flat_map(move |extent| {
            let (start, end) = (extent.blocks.start.max(wanted.start), extent.blocks.end.min(wanted.end));
            let step = if extent.problem.is_some() { u32::MAX.into() } else { SPAN_BLOCKS };
            let span =
                move |first: u64| Extent { blocks: first..end.min(first + step), problem: extent.problem.clone() };
            (start..end).step_by(step as usize).map(span)
        })
    }

    fn run(&self, listener: worker::Listener<'_>) -> Result<()> {
        // Only a lone worker knows how many rows there have been.
        let most = if self.arguments.limit.is_some() { 1 } else { core_count() };
        let count = self.spans().take(most).count();
        if count <= 1 {
            return Worker::new(self, &Bump::new())?.run(self.spans(), listener);
        }
        thread::scope(|scope| {
            let mut workers = Vec::new();
            for first in 0..count {
                let (sender, events) = sync_channel(MOST_EVENTS_WAITING);
                let mut send = move |event| sender.send(event).map_err(|_| failed!("nobody listens any more"));
                let work =
                    move || Worker::new(self, &Bump::new())?.run(self.spans().skip(first).step_by(count), &mut send);
                workers.push((events, spawn(scope, work)?));
            }
            for turn in (0..count).cycle().take(self.spans().count()) {
                loop {
                    let Ok(event) = workers[turn].0.recv() else {
                        return workers.swap_remove(turn).1.join().expect("a panic ends the program");
                    };
                    let is_end = matches!(event, Event::End(_));
                    listener(event)?;
                    if is_end {
                        break;
                    }
                }
            }
            Ok(())
        })
    }

    /// A sign that the relation has lost its last pages.
    fn loss_at_end(&self) -> Option<String> {
        let Paging { page_size, segment_blocks, is_unclean, .. } = self.files.paging;
        let (blocks, known_blocks) = (self.files.block_count() as u32, self.part.known_blocks);
        if is_unclean || self.arguments.blocks.as_ref().is_some_and(|wanted| wanted.end <= blocks.into()) {
            return None;
        }
        let sign = match (TableEnd { blocks, known_blocks, segment_blocks })
            .find_loss(&mut self.files.beside(), &mut vec![0; page_size])
        {
            Ok(None) => return None,
            Ok(Some(Loss::Mapped)) => "and its visibility map has more".to_owned(),
            Ok(Some(Loss::Boundary)) => "just where a segment does, which is seldom chance".to_owned(),
            Ok(Some(_)) => format!("and its statistics say {known_blocks}"),
            Err(error) => format!("and that cannot be checked: {error}"),
        };
        Some(format!("{} seems to be cut short: it ends after {blocks} pages, {sign}", self.files.path.display()))
    }
}

fn place(block: u64, lost: Option<Lost>, line: Option<u16>) -> String {
    match (lost, line) {
        (Some(Lost::Blocks(count @ 2..)), _) => format!("blocks {block} to {}", block + count - 1),
        (_, Some(line)) => format!("block {block}, line {line}"),
        _ => format!("block {block}"),
    }
}

impl<'a> Reader<'a> {
    pub(crate) fn new(report: &'a Report<'a>, query: &'a Query, rows: Rows) -> Self {
        Self { report, arguments: report.arguments, query, rows, row_count: 0, losses: Losses::default() }
    }

    pub(crate) fn read(&mut self, part: &Part, write: &mut dyn FnMut(Piece) -> Result<()>) -> Result<()> {
        let (report, arguments, label) = (self.report, self.arguments, &part.label);
        let limit = arguments.limit.unwrap_or(u64::MAX) - self.row_count;
        if limit == 0 {
            return Ok(());
        }
        let files = match RelationFiles::open(&part.path, part.paging) {
            Ok(files) => files,
            Err(failure) => return report.lose(&mut self.losses, Lost::Part, format!("{label}{}", failure.message)),
        };
        let toast = Toast::new(part.toast.clone(), part.paging);
        let job = Job { arguments, part, query: self.query, files, toast, rows: &self.rows, limit };
        match job.loss_at_end() {
            Some(sign) if arguments.keep_going => {
                report.lose(&mut self.losses, Lost::Part, format!("{label}{sign}"))?
            }
            Some(sign) => report.doubt(&format!("{label}{sign}"), "Restore the rest")?,
            None => {}
        }
        let (mut counts, mut told) = (Counts::default(), HashSet::new());
        job.run(&mut |event| match event {
            Event::Rows(piece) => write(piece),
            Event::Loss(lost, block, Failure { message, line, .. }) => {
                report.lose(&mut self.losses, lost, format!("{label}{}: {message}", place(block, Some(lost), line)))
            }
            Event::Doubt(block, Doubt { line, cause, remedy }) if told.insert(cause.clone()) => {
                report.doubt(&format!("{label}{}: {cause}", place(block, None, line)), &remedy)
            }
            Event::Doubt(..) => Ok(()),
            Event::End(of_span) => {
                report.advance(of_span.blocks);
                counts.add(of_span);
                Ok(())
            }
        })?;
        self.row_count += counts.rows;
        let remarks = [
            (
                counts.inner_zeros,
                "pages of zeros lie before the last one in use. A crash can leave them, and so can damage",
            ),
            (counts.unfinished, "rows rest on transactions that a crash has cut short, which count as rolled back"),
            (counts.assumed, "rows rest on transactions whose fate is only assumed"),
        ];
        let mut found = remarks.iter().filter(|remark| remark.0 > 0);
        found.try_for_each(|(count, what)| report.remark(&format!("{label}{count} {what}")))
    }
}
