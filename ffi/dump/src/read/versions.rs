//! Which of a page's rows are wanted: the live ones, the deleted ones or both.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

use heapscan::cluster::{Fate, Tolerance, TransactionLog};
use heapscan::mask::RowMask;
use heapscan::page::{Line, Page};
use heapscan::tuple::Header;
use heapscan::visibility::{Collector, Transactions};

use super::files::Paging;
use super::folder::{Folder, LastRead};
use super::{Counts, remove_line};
use crate::arguments::Versions;
use crate::failure::Result;

const REMEDY: &str = "--assume aborted or --assume committed settles such rows";

/// Answers the collector, and remembers what it had to take on trust.
pub(super) struct Fates<'a> {
    log: Option<(TransactionLog<'a, Folder>, Rc<RefCell<LastRead>>)>,
    tolerance: Tolerance,
    unfinished: HashSet<u32>,
    assumed: HashSet<u32>,
    /// Why the last question had no answer.
    pub(super) problem: String,
}

impl<'a> Fates<'a> {
    pub(super) fn new(xact: Option<&Path>, paging: Paging, tolerance: Tolerance, page: &'a mut [u8]) -> Result<Self> {
        let log = xact.map(|xact| {
            let folder = Folder::new(xact.join(".."), xact.to_owned());
            let last = folder.last.clone();
            TransactionLog::new(folder, paging.end, page).map(|log| (log, last))
        });
        let log = log.transpose()?;
        Ok(Self { log, tolerance, unfinished: HashSet::new(), assumed: HashSet::new(), problem: String::new() })
    }

    fn last_problem(&self) -> String {
        let last = self.log.as_ref().map(|log| log.1.borrow());
        last.and_then(|last| Some(format!(" ({}: {})", last.path.display(), last.problem.as_ref()?)))
            .unwrap_or_default()
    }

    /// The wanted rows, and those of which that cannot be decided.
    pub(super) fn choose(
        &mut self,
        page: Page<'_>,
        collector: &mut Collector<'_>,
        versions: Versions,
        counts: &mut Counts,
    ) -> Result<(RowMask, RowMask)> {
        let found = collector.collect(page, self)?;
        let (mut wanted, mut undecided) = (found.visible, found.undecided);
        if versions == Versions::Live && self.unfinished.is_empty() && self.assumed.is_empty() {
            return Ok((wanted, undecided));
        }
        for line in 1..=page.line_count() {
            let Line::Normal { .. } = page.line(line)? else { continue };
            let header = page.tuple(line)?.header();
            if versions != Versions::Live && !wanted.contains(line) && !undecided.contains(line) {
                match self.was_inserted(&header) {
                    Some(true) => wanted.insert(line)?,
                    Some(false) => {}
                    None => undecided.insert(line)?,
                }
            } else if versions == Versions::Deleted {
                remove_line(&mut wanted, line);
            }
            let rests_on =
                |xids: &HashSet<u32>| u64::from(xids.contains(&header.xmin()) || xids.contains(&header.xmax()));
            counts.unfinished += rests_on(&self.unfinished);
            counts.assumed += rests_on(&self.assumed);
        }
        Ok((wanted, undecided))
    }

    /// A row whose insertion was rolled back was never in the table.
    fn was_inserted(&mut self, header: &Header) -> Option<bool> {
        const XMIN_COMMITTED: u16 = 0x0100;
        const XMIN_INVALID: u16 = 0x0200;
        match header.infomask() & (XMIN_COMMITTED | XMIN_INVALID) {
            0 => self.did_commit(header.xmin()),
            hints => Some(hints != XMIN_INVALID),
        }
    }
}

impl Transactions for Fates<'_> {
    fn is_current(&mut self, _xid: u32) -> Option<bool> {
        Some(false)
    }

    fn did_commit(&mut self, xid: u32) -> Option<bool> {
        let no_log = Fate::Unknown(c"the row has no hint bits; name the cluster's pg_xact with --xact");
        let fate = self.log.as_mut().map_or(no_log, |log| log.0.fate(xid));
        let answer = self.tolerance.did_commit(fate);
        match fate {
            Fate::Committed | Fate::NotCommitted => {}
            Fate::Unfinished => drop(self.unfinished.insert(xid)),
            _ if answer.is_some() => drop(self.assumed.insert(xid)),
            Fate::Suspect { cause, .. } => {
                self.problem = format!("transaction {xid}: {}; {REMEDY}", cause.to_string_lossy())
            }
            Fate::Unknown(cause) => {
                self.problem =
                    format!("transaction {xid}: {}{}; {REMEDY}", cause.to_string_lossy(), self.last_problem());
            }
        }
        answer
    }

    fn multixact_updater(&mut self, multixact: u32) -> Option<u32> {
        let updater = self.log.as_mut().and_then(|log| log.0.multixact_updater(multixact));
        if updater.is_some() {
            return updater;
        }
        let cause = if self.log.is_some() { "it cannot be read" } else { "name the cluster's pg_xact with --xact" };
        self.problem = format!("its deleter is in multixact {multixact}: {cause}{}; {REMEDY}", self.last_problem());
        // Transaction 2 always counts as committed, and 0 is no updater at all.
        let committed = self.tolerance.assumed_committed?;
        self.assumed.insert(multixact);
        Some(if committed { 2 } else { 0 })
    }
}
