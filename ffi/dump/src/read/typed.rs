//! Columns that a person has typed may be wrong. This compares them with the rows.

use heapscan::mask::RowMask;
use heapscan::page::Page;
use heapscan::simd::Backend;
use heapscan::tuple::Layout;

use super::{Doubt, Job};
use crate::failure::{Result, failed};
use crate::table::{Missing, Place};

const ADVICE: &str = "Compare --columns with the table, dropped columns included";

pub(super) struct TypedColumns<'a> {
    job: &'a Job<'a>,
    layout: Layout<'a>,
    backend: Backend,
    may_have_more: bool,
    /// Those that are read, and of which older rows' value is not known; ascending.
    without_default: Vec<usize>,
    has_misfit: bool,
}

impl<'a> TypedColumns<'a> {
    pub(super) fn new(job: &'a Job<'a>, layout: Layout<'a>, backend: Backend, may_have_more: bool) -> Self {
        let mut without_default = job.query.columns();
        without_default.retain(|&column| matches!(job.part.columns[column].missing, Missing::Unknown));
        without_default.sort_unstable();
        without_default.dedup();
        Self { job, layout, backend, may_have_more, without_default, has_misfit: false }
    }

    /// Rows that the condition would drop are checked too, as they may be dropped by mistake. Each doubt is told once.
    pub(super) fn doubts(&mut self, page: Page<'_>, rows: &RowMask) -> Result<Vec<Doubt>> {
        let mut doubts = Vec::new();
        let mut doubt = |line, cause, remedy| doubts.push(Doubt { line: Some(line), cause, remedy });
        let count_of = |line| page.tuple(line).map_or(0, |tuple| tuple.header().column_count());
        let typed = self.layout.column_count();
        if !self.may_have_more
            && let Some(line) = rows.lines().find(|&line| count_of(line) > typed)
        {
            self.may_have_more = true;
            let remedy = format!("{ADVICE}, and end it with \"...\" if only the leading ones are meant");
            doubt(line, format!("the row has {} columns, and --columns has {typed}", count_of(line)), remedy);
        }
        loop {
            let fit =
                page.fit(&self.layout, rows, self.without_default.last().map_or(0, |last| last + 1), self.backend)?;
            if let Some(line) = fit.misfit.filter(|_| !self.has_misfit) {
                self.has_misfit = true;
                doubt(line, "the columns' widths do not add up to the tuple's length".to_owned(), ADVICE.to_owned());
            }
            let Some((line, stored)) = fit.short else { break };
            let first_older = self.without_default.partition_point(|&column| column < stored);
            for number in self.without_default.drain(first_older..).map(|column| column + 1) {
                let remedy = format!("Give the default with which it was added, or NULL, as --missing {number}=VALUE");
                doubt(line, format!("the row is older than column {number}, which would be read as NULL"), remedy);
            }
        }
        Ok(doubts)
    }

    pub(super) fn has_misfit(&self) -> bool {
        self.has_misfit
    }

    /// A misfit does no harm if a column that is not printed is to blame. It is certain to if a printed one is misread.
    pub(super) fn refuse_misread(&self, page: Page<'_>, line: u16) -> Result<()> {
        if !self.has_misfit {
            return Ok(());
        }
        let mut row = RowMask::EMPTY;
        row.insert(line)?;
        let is_printed =
            |&column: &usize| self.job.query.fields.iter().any(|field| field.place == Place::Column(column));
        match page.fit(&self.layout, &row, 0, self.backend)?.misread_column.filter(is_printed) {
            Some(column) => {
                Err(failed!("column {} would be misread, as the row goes on behind it. {ADVICE}", column + 1))
            }
            None => Ok(()),
        }
    }
}
