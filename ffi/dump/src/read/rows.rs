//! From a batch to rows of the output.

use bumpalo::Bump;
use heapscan::export::{self, Exporter};
use heapscan::expr::NoOperators;
use heapscan::input::ColumnValues;
use heapscan::mask::rows;
use heapscan::tuple::Value;

use super::filter::Filter;
use super::toast::Fetcher;
use super::typed::TypedColumns;
use super::worker::{Listener, arena};
use super::{Batch, Counts, Doubt, Event, Job};
use crate::arguments::Format;
use crate::failure::{Failure, Result};
use crate::output::{Cell, Rows};
use crate::report::Lost;
use crate::table::{Field, Missing, Place};
use crate::types::Kind;

/// The exporter decompresses values up to this size itself.
const LARGEST_USUAL_VALUE: usize = 64 << 10;

/// All that a worker needs while it holds a page's scan.
pub(super) struct Output<'a> {
    job: &'a Job<'a>,
    fetcher: Fetcher<'a>,
    /// If the library can print all fields, which is quicker than one at a time.
    exporter: Option<Exporter<'a>>,
    unpacked: Vec<u8>,
    pub(super) rows: Rows,
    pub(super) rows_left: u64,
    pub(super) counts: Counts,
}

fn exporter<'a>(job: &Job<'_>, memory: &'a Bump) -> Result<Option<Exporter<'a>>> {
    let of_library = |field: &Field| match (field.place, &field.data_type.kind) {
        (Place::Column(column), Kind::Library(ty)) if !field.is_text => {
            Some(export::Field::new(job.part.places[column], *ty))
        }
        _ => None,
    };
    let fields = job.query.fields.iter().map(of_library).collect::<Option<Vec<_>>>();
    let Some(fields) = fields.filter(|_| matches!(job.rows, Rows::Lines(_))) else { return Ok(None) };
    let memory = &mut arena(memory, Exporter::memory_size(fields.len(), LARGEST_USUAL_VALUE));
    let mut exporter = Exporter::new(fields, LARGEST_USUAL_VALUE, memory)?;
    if job.arguments.format == Format::Csv {
        exporter.set_csv();
    }
    Ok(Some(exporter))
}

impl<'a> Output<'a> {
    pub(super) fn new(job: &'a Job<'a>, memory: &'a Bump) -> Result<Self> {
        Ok(Self {
            job,
            fetcher: Fetcher::new(&job.toast),
            exporter: exporter(job, memory)?,
            unpacked: Vec::new(),
            rows: job.rows.empty(),
            rows_left: job.limit,
            counts: Counts::default(),
        })
    }

    /// Applies the condition, and fetches the output's columns for the rows that pass.
    pub(super) fn fetch(&mut self, batch: &mut Batch<'_, '_>, filter: Option<&mut Filter<'_>>) -> Result<u64> {
        let mut kept = batch.frame.batch(batch.number, &mut NoOperators)?.rows;
        if let Some(filter) = filter {
            kept = filter.keep(batch, kept, &mut self.fetcher)?;
            batch.frame.retain(kept);
        }
        for field in self.job.query.fields.iter().filter(|_| kept != 0) {
            if let Place::Column(column) = field.place {
                batch.frame.column(self.job.part.places[column])?;
            }
        }
        Ok(kept)
    }

    /// Adds the first few of the `pending` rows, and takes them out of those.
    pub(super) fn add_some(
        &mut self,
        batch: &mut Batch<'_, '_>,
        pending: &mut u64,
        typed: Option<&TypedColumns<'_>>,
    ) -> Result<()> {
        let mut singles = usize::MAX;
        let takes_all = self.rows_left >= pending.count_ones().into() && !typed.is_some_and(TypedColumns::has_misfit);
        if let (true, Some(exporter), Rows::Lines(lines)) = (takes_all, &mut self.exporter, &mut self.rows) {
            let done = lines.add_rows(batch.frame, exporter, *pending);
            self.count(done, pending);
            if done != 0 {
                return Ok(());
            }
            singles = 1;
        }
        let columns = self.columns(batch);
        for row in rows(*pending).take(singles) {
            let checked = typed.map_or(Ok(()), |typed| typed.refuse_misread(batch.page, batch.line(row)));
            checked
                .and_then(|()| self.add_row(batch, &columns, row))
                .map_err(|failure| failure.at_line(batch.line(row)))?;
            self.count(1 << row, pending);
            if self.rows_left == 0 || self.rows.is_full() {
                break;
            }
        }
        Ok(())
    }

    fn count(&mut self, done: u64, pending: &mut u64) {
        *pending &= !done;
        self.rows_left -= u64::from(done.count_ones());
        self.counts.rows += u64::from(done.count_ones());
    }

    /// One for each field. A system column has none.
    fn columns<'b>(&self, batch: &'b Batch<'_, '_>) -> Vec<Option<ColumnValues<'b>>> {
        let fetched = |place| {
            if let Place::Column(column) = place { batch.frame.fetched(self.job.part.places[column]) } else { None }
        };
        self.job.query.fields.iter().map(|field| fetched(field.place)).collect()
    }

    /// A row that fails leaves nothing of itself behind.
    #[inline]
    fn add_row(&mut self, batch: &Batch<'_, '_>, columns: &[Option<ColumnValues<'_>>], row: usize) -> Result<()> {
        for (index, (field, column)) in self.job.query.fields.iter().zip(columns).enumerate() {
            let added = match column {
                Some(column) if !field.is_text => self.add_value(index, column.value(row)),
                _ => self.add_odd_value(index, batch, column.as_ref(), row),
            };
            if let Err(failure) = added {
                self.rows.abandon_row();
                return Err(failure.within(format_args!("cannot print column {}", field.spelled())));
            }
        }
        self.rows.end_row();
        Ok(())
    }

    #[inline]
    fn add_value(&mut self, index: usize, value: Value<'_>) -> Result<()> {
        let value = self.fetcher.contents(value, &mut self.unpacked)?;
        self.rows.add(index, &self.job.query.fields[index], Cell::Value(value))
    }

    /// That of a system column, or of one whose default may be known only as text.
    #[inline(never)]
    fn add_odd_value(
        &mut self,
        index: usize,
        batch: &Batch<'_, '_>,
        column: Option<&ColumnValues<'_>>,
        row: usize,
    ) -> Result<()> {
        let field = &self.job.query.fields[index];
        match (field.place, column) {
            (Place::Column(place), Some(values)) => match &self.job.part.columns[self.job.part.places[place]].missing {
                Missing::Printed(text) if batch.header(row)?.column_count() <= place => {
                    self.rows.add(index, field, Cell::Printed(text))
                }
                _ => self.add_value(index, values.value(row)),
            },
            (Place::Ctid, _) => {
                // As it is stored: the block's upper half first.
                let stored = u64::from((batch.block as u32).rotate_left(16)) | u64::from(batch.line(row)) << 32;
                self.add_value(index, Value::Bytes(&stored.to_le_bytes()[..6]))
            }
            (place, _) => self.add_value(index, Value::Word(batch.xid(place, row)?.into())),
        }
    }

    pub(super) fn flush(&mut self, listener: Listener<'_>) -> Result<()> {
        self.rows.take()?.map_or(Ok(()), |piece| listener(Event::Rows(piece)))
    }

    pub(super) fn lose(&mut self, lost: Lost, block: u64, failure: Failure, listener: Listener<'_>) -> Result<()> {
        self.flush(listener)?;
        listener(Event::Loss(lost, block, failure))
    }

    pub(super) fn doubt(&mut self, block: u64, doubt: Doubt, listener: Listener<'_>) -> Result<()> {
        self.flush(listener)?;
        listener(Event::Doubt(block, doubt))
    }
}
