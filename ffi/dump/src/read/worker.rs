//! One thread's work: from pages to rows of the output.
//!
//! A worker gets past all damage, and tells of it in its place among the rows. Whoever listens decides whether to go on.

use std::mem::MaybeUninit;

use bumpalo::Bump;
use heapscan::cluster::was_blanked;
use heapscan::expr::Plan;
use heapscan::mask::RowMask;
use heapscan::memory::Arena;
use heapscan::page::Page;
use heapscan::scan::Scan;
use heapscan::tuple::Layout;
use heapscan::visibility::{Collector, Snapshot};

use super::files::{Buffer, Extent, Pages};
use super::filter::{Filter, NODES_PER_TEST};
use super::rows::Output;
use super::typed::TypedColumns;
use super::versions::Fates;
use super::{Batch, Counts, Doubt, Event, Job, remove_line};
use crate::failure::{Result, failed};
use crate::report::Lost;

const REMEMBERED_TRANSACTIONS: usize = 256;
/// So much is read at once. It stays in the CPU's cache until it has been scanned.
const READ_SIZE: usize = 128 << 10;
/// The first line pointer follows the page's header.
const LINES_AT: usize = 24;

pub(super) type Listener<'l> = &'l mut dyn FnMut(Event) -> Result<()>;

pub(super) struct Worker<'a> {
    job: &'a Job<'a>,
    memory: &'a Bump,
    scan: Scan<'a>,
    collector: Collector<'a>,
    fates: Fates<'a>,
    filter: Option<Filter<'a>>,
    typed: Option<TypedColumns<'a>>,
    output: Output<'a>,
    has_told_of_future: bool,
}

pub(super) fn arena(memory: &Bump, size: usize) -> Arena<'_> {
    Arena::new(memory.alloc_slice_fill_copy(size, MaybeUninit::uninit()))
}

impl<'a> Worker<'a> {
    pub(super) fn new(job: &'a Job<'a>, memory: &'a Bump) -> Result<Self> {
        let (part, arguments, paging) = (job.part, job.arguments, job.files.paging);
        let columns = || part.columns.iter().map(|column| column.stored());
        let layout = Layout::new(columns(), &mut arena(memory, Layout::memory_size(columns())))?;
        let mut tested = Vec::new();
        job.query.condition.iter().for_each(|condition| condition.list_places(&mut tested));
        let nodes = NODES_PER_TEST * tested.len();
        let mut plan = Plan::new(layout, nodes, &mut arena(memory, Plan::memory_size(&layout, nodes)))?;
        job.query.columns().into_iter().try_for_each(|column| plan.select(part.places[column]))?;
        let filter = job.query.condition.as_ref().map(|condition| Filter::new(condition, &part.places, &mut plan));
        let filter = filter.transpose()?;
        let collector_memory = &mut arena(memory, Collector::memory_size(REMEMBERED_TRANSACTIONS));
        let log_page = memory.alloc_slice_fill_copy(paging.page_size, 0);
        Ok(Self {
            job,
            memory,
            scan: Scan::new(&plan, arguments.backend, &mut arena(memory, Scan::memory_size(&plan)))?,
            collector: Collector::new(Snapshot::LATEST, REMEMBERED_TRANSACTIONS, arguments.backend, collector_memory)?,
            fates: Fates::new(part.xact.as_deref(), paging, arguments.tolerance(), log_page)?,
            filter,
            typed: part.typed.map(|typed| TypedColumns::new(job, layout, arguments.backend, typed.may_have_more)),
            output: Output::new(job, memory)?,
            has_told_of_future: false,
        })
    }

    /// Each of `spans` ends in an [`Event::End`].
    pub(super) fn run(mut self, spans: impl Iterator<Item = Extent>, listener: Listener<'_>) -> Result<()> {
        let page_size = self.job.files.paging.page_size;
        let mut pages = Pages::new(&self.job.files);
        let mut buffer = Buffer::new(READ_SIZE);
        for Extent { blocks, problem } in spans {
            let count = blocks.end - blocks.start;
            if let Some(problem) = problem {
                self.output.lose(Lost::Blocks(count), blocks.start, failed!("{problem}"), listener)?;
            } else {
                for first in blocks.clone().step_by(READ_SIZE / page_size) {
                    let size = READ_SIZE.min((blocks.end - first) as usize * page_size);
                    self.read_pages(&mut pages, first, &mut buffer.bytes()[..size], listener)?;
                }
            }
            self.output.flush(listener)?;
            listener(Event::End(Counts { blocks: count, ..std::mem::take(&mut self.output.counts) }))?;
            if self.output.rows_left == 0 {
                break;
            }
        }
        Ok(())
    }

    fn read_pages(
        &mut self,
        pages: &mut Pages<'_>,
        first: u64,
        buffer: &mut [u8],
        listener: Listener<'_>,
    ) -> Result<()> {
        let are_read = self.output.rows_left == 0 || pages.read(first, buffer).is_ok();
        for (block, bytes) in (first..).zip(buffer.chunks_mut(self.job.files.paging.page_size)) {
            if self.output.rows_left == 0 {
                break;
            }
            // One bad sector should not cost its neighbours.
            match if are_read { Ok(()) } else { pages.read(block, bytes) } {
                Ok(()) => self.read_page(block, bytes, listener)?,
                Err(failure) => self.output.lose(Lost::Blocks(1), block, failure, listener)?,
            }
        }
        Ok(())
    }

    fn read_page(&mut self, block: u64, bytes: &mut [u8], listener: Listener<'_>) -> Result<()> {
        let is_unused = match self.job.files.verify(bytes, block) {
            Ok(page) => page.stored_size() == 0,
            Err(failure) => return self.output.lose(Lost::Blocks(1), block, failure, listener),
        };
        if is_unused {
            return self.pass_zeros(block, bytes, listener);
        }
        self.output.counts.add(Counts { has_used_page: true, ..Counts::default() });
        if let Some(end) = self.job.files.paging.end.filter(|_| !self.has_told_of_future) {
            self.has_told_of_future = end.expect_earlier(bytes).is_err();
            if self.has_told_of_future {
                let cause = "the page is newer than the cluster's last checkpoint".to_owned();
                let remedy = "If this is a copy, see that the links in pg_tblspc lead to copies too".to_owned();
                self.output.doubt(block, Doubt { line: None, cause, remedy }, listener)?;
            }
        }
        let (wanted, undecided) = loop {
            let (counts, versions) = (&mut self.output.counts, self.job.arguments.rows);
            match self.fates.choose(Page::new(bytes)?, &mut self.collector, versions, counts) {
                Ok(chosen) => break chosen,
                Err(failure) => {
                    let Some(line) = failure.line else {
                        return self.output.lose(Lost::Blocks(1), block, failure, listener);
                    };
                    self.output.lose(Lost::Row, block, failure, listener)?;
                    // In our copy of the page, that line becomes an unused one.
                    bytes[LINES_AT + 4 * usize::from(line - 1)..][..4].fill(0);
                }
            }
        };
        for line in undecided.lines() {
            let failure = failed!("cannot decide whether the row is visible: {}", self.fates.problem).at_line(line);
            self.output.lose(Lost::Row, block, failure, listener)?;
        }
        self.take_rows(Page::new(bytes)?, block, wanted, listener)
    }

    fn pass_zeros(&mut self, block: u64, bytes: &[u8], listener: Listener<'_>) -> Result<()> {
        let files = &self.job.files;
        if files.paging.is_unclean || !was_blanked(&mut files.beside(), block as u32, bytes).unwrap_or(false) {
            self.output.counts.last_zeros += 1;
            return Ok(());
        }
        let cause = "the page is all zeros, and the visibility map says that it was in use".to_owned();
        if self.job.arguments.force {
            return self.output.doubt(block, Doubt { line: None, cause, remedy: String::new() }, listener);
        }
        self.output.lose(Lost::Blocks(1), block, failed!("{cause}"), listener)
    }

    fn take_rows(&mut self, page: Page<'_>, block: u64, mut pending: RowMask, listener: Listener<'_>) -> Result<()> {
        match self.typed.as_mut().map(|typed| typed.doubts(page, &pending)).transpose() {
            Ok(doubts) => {
                doubts.into_iter().flatten().try_for_each(|doubt| self.output.doubt(block, doubt, listener))?
            }
            Err(failure) => return self.output.lose(Lost::Blocks(1), block, failure, listener),
        }
        while let Err(failure) = self.try_rows(page, block, &mut pending, listener)? {
            if let Some(filter) = self.filter.as_mut().filter(|filter| filter.wanted_room > filter.room / 2) {
                // With room for the value, and as much again for whatever is made of it.
                filter.room = (2 * filter.wanted_room).next_power_of_two();
                self.scan.set_decompression_buffer(self.memory.alloc_slice_fill_copy(filter.room, 0));
                continue;
            }
            let Some(line) = failure.line.filter(|&line| pending.contains(line)) else {
                return self.output.lose(Lost::Blocks(1), block, failure, listener);
            };
            remove_line(&mut pending, line);
            self.output.lose(Lost::Row, block, failure, listener)?;
        }
        Ok(())
    }

    /// Takes rows out of `pending` as they are dealt with. The outer failure is the listener's, and the inner one a row's.
    fn try_rows(
        &mut self,
        page: Page<'_>,
        block: u64,
        pending: &mut RowMask,
        listener: Listener<'_>,
    ) -> Result<Result<()>> {
        let mut scan = self.scan.rows(page, pending);
        for number in 0..page.batch_count() {
            let mut batch = Batch { frame: &mut scan, page, block, number };
            let kept = match self.output.fetch(&mut batch, self.filter.as_mut()) {
                Ok(kept) => kept,
                Err(failure) => return Ok(Err(failure)),
            };
            pending.0[number] = kept;
            while pending.0[number] != 0 && self.output.rows_left != 0 {
                if let Err(failure) = self.output.add_some(&mut batch, &mut pending.0[number], self.typed.as_ref()) {
                    return Ok(Err(failure));
                }
                if self.output.rows.is_full() {
                    self.output.flush(listener)?;
                }
            }
        }
        Ok(Ok(()))
    }
}
