//! A page of any layout, intact and damaged, through the collector, the deformers, quals, values and aggregates.

use bumpalo::Bump;
use heapscan::aggregate::{Accumulator, Function};
use heapscan::deform::{Deformer, Fields};
use heapscan::expr::NoOperators;
use heapscan::mask::{RowMask, rows};
use heapscan::page::{Fit, Line, Page};
use heapscan::scan::{Found, Scan};
use heapscan::simd::Backend;
use heapscan::tuple::{Layout, NumericBuffer, Value};
use heapscan::vector::Outcome;
use heapscan::visibility::{Collector, Snapshot, Visibility};
use heapscan::{ErrorKind, Result};

use crate::input::Input;
use crate::memory::{arena, read_guarded};
use crate::pages::{damaged, stamp};
use crate::plans::Query;
use crate::support::host::{History, snapshot};
use crate::tables::Table;
use crate::values::{Gathering, Row};

pub fn check(bytes: &[u8]) {
    let (input, memory) = (&mut Input::new(bytes), &Bump::new());
    let mut table = Table::new(input, memory);
    for _ in 0..input.pick(&[0, 0, 1, 4]).min(table.rows.len()) {
        let line = 1 + input.below(table.rows.len()) as u16;
        stamp(input, &mut table.page, line);
    }
    if input.one_in(2) {
        table.page.writer().set_all_visible();
    }
    let damaged = damaged(input, &table.page);
    let case = Case::new(input, memory, &table);
    check_fit(input, &case.layout, &table, &damaged);

    // The same objects go on after the damaged page, so nothing of it may linger in them.
    let mut readers: Vec<_> = Backend::available().map(|backend| case.reader(memory, backend)).collect();
    let mut read = |backend: Backend, bytes: &[u8]| {
        let reader = readers.iter_mut().find(|reader| reader.backend == backend).unwrap();
        Page::new(bytes).map(|page| (case.deform(reader, page), case.scan(reader, page)))
    };
    let errors = match read_guarded(&damaged, &mut read) {
        Ok((values, trace)) => [values.err(), trace.err()],
        Err(error) => [Some(error), None],
    };
    errors.iter().flatten().for_each(|error| assert_eq!(error.kind(), ErrorKind::Damaged, "{error}"));

    let (values, trace) = read(Backend::detect(), &table.page).unwrap();
    let written = table.rows.iter().flat_map(|row| case.columns.iter().map(|&column| digest(row[column])));
    assert_eq!(values, Ok(written.collect()));
    assert_eq!(Ok(trace.unwrap()), case.scan(&mut case.reader(memory, Backend::PORTABLE), table.page.view()));
}

/// A table fits its own layout, but for a line whose length is changed. Damage gives the same on every backend.
fn check_fit(input: &mut Input<'_>, layout: &Layout<'_>, table: &Table<'_>, damaged: &[u8]) {
    let mut all = RowMask::EMPTY;
    (1..=table.rows.len() as u16).for_each(|line| all.insert(line).unwrap());
    let fit = |backend, bytes: &[u8]| Page::new(bytes).and_then(|page| page.fit(layout, &all, 0, backend));
    let _ = read_guarded(damaged, &mut |backend, bytes: &[u8]| fit(backend, bytes));
    assert_eq!(read_guarded(&table.page, &mut |backend, bytes: &[u8]| fit(backend, bytes)), Ok(Fit::default()));

    let Some(line) = all.lines().nth(input.below(table.rows.len() + 1)) else { return };
    let tuple = table.page.view().tuple(line).unwrap();
    if tuple.data().is_empty() || tuple.header().column_count() > layout.column_count() {
        return;
    }
    // The length is in the top 15 bits of the line pointer.
    let mut shortened = table.page.to_vec();
    let pointer = shortened[20 + 4 * usize::from(line)..].first_chunk_mut().unwrap();
    *pointer = (u32::from_le_bytes(*pointer) - (1 << 17)).to_le_bytes();
    let found = read_guarded(&shortened, &mut |backend, bytes: &[u8]| fit(backend, bytes));
    assert_eq!(found.map(|fit| fit.misfit), Ok(Some(line)));
}

/// Touches every byte that a value claims. Plain contents give the same behind any header.
fn digest(value: Value<'_>) -> Option<u64> {
    let bytes = match value {
        Value::Varlena(varlena) => varlena.contents().unwrap_or(varlena.stored()),
        Value::Bytes(bytes) => bytes,
        _ => return value.word(),
    };
    Some(bytes.iter().fold(1, |hash, &byte| hash.wrapping_mul(257).wrapping_add(byte.into())))
}

struct Case<'m> {
    layout: Layout<'m>,
    /// Those that are deformed, in the order in which they are asked for.
    columns: Vec<usize>,
    snapshot: Snapshot<'static>,
    query: Query<'m>,
    function: Function,
    /// The rows for which expressions are evaluated first; the others follow.
    early_rows: u64,
    gathering: Gathering,
}

struct Reader<'m> {
    backend: Backend,
    collector: Collector<'m>,
    deformer: Deformer<'m>,
    scan: Scan<'m>,
}

type Trace = (Visibility, Vec<(Found, Outcome, Result<Option<u64>>)>, Vec<Row>);

impl<'m> Case<'m> {
    fn new(input: &mut Input<'_>, memory: &'m Bump, table: &Table<'m>) -> Self {
        let (count, overflowed) = (table.types.len(), snapshot().with_subtransactions(&[], true));
        let query = Query::new(input, memory, table);
        Self {
            layout: table.layout,
            columns: if input.one_in(4) { (0..count).collect() } else { input.some(5, |input| input.below(count)) },
            snapshot: input.pick(&[snapshot(), Snapshot::LATEST, overflowed, overflowed.during_recovery()]),
            function: input.pick(&[Function::Count, Function::Sum, Function::Average, Function::Min, Function::Max]),
            early_rows: u64::from_le_bytes([input.byte(); 8]),
            gathering: Gathering::new(input, &query),
            query,
        }
    }

    fn reader(&self, memory: &'m Bump, backend: Backend) -> Reader<'m> {
        let room = &mut arena(memory, Deformer::memory_size(&self.layout, self.columns.len()));
        Reader {
            backend,
            collector: Collector::new(self.snapshot, 1, backend, &mut arena(memory, Collector::memory_size(1)))
                .unwrap(),
            deformer: Deformer::new(self.layout, self.columns.iter().copied(), backend, room).unwrap(),
            scan: self.query.scan(memory, backend),
        }
    }

    /// The chosen columns of every tuple, row by row. Where batches can be read, single tuples give the same.
    fn deform(&self, reader: &mut Reader<'_>, page: Page<'_>) -> Result<Vec<Option<u64>>> {
        let (mut tuples, mut digests) = (RowMask::EMPTY, Vec::new());
        for line in (1..=page.line_count()).filter(|&line| matches!(page.line(line), Ok(Line::Normal { .. }))) {
            tuples.insert(line)?;
        }
        let (mut datums, mut nulls) = (vec![0; self.layout.column_count()], vec![false; self.layout.column_count()]);
        let singly = tuples.lines().try_fold(Vec::new(), |mut digests, line| {
            let tuple = page.tuple(line)?;
            let mut fields = Fields::new(self.layout, &tuple);
            reader.deformer.tuple(&tuple, &mut datums, &mut nulls)?;
            for &column in &self.columns {
                let value = fields.get(column)?;
                assert_eq!((value.datum(), value == Value::Null), (datums[column], nulls[column]));
                digests.push(digest(value));
            }
            Result::Ok(digests)
        });
        for index in 0..page.batch_count() {
            let mut batch = reader.deformer.batch(page, index, tuples.batch(index))?;
            if self.early_rows & 1 == 0 {
                batch.fetch_all()?;
            }
            self.columns.iter().try_for_each(|&column| batch.column(column).map(drop))?;
            for row in rows(batch.rows()) {
                digests.extend(self.columns.iter().map(|&column| digest(batch.fetched(column).unwrap().value(row))));
            }
        }
        // A single tuple's deformer may also read columns that were not chosen, and find damage there.
        assert!(singly.is_err() || singly.as_ref() == Ok(&digests), "{singly:?} differs from {digests:?}");
        Ok(digests)
    }

    fn scan(&self, reader: &mut Reader<'_>, page: Page<'_>) -> Result<Trace> {
        let host = &mut NoOperators;
        let visibility = *reader.collector.collect(page, &mut History::default())?;
        let (mut scan, mut trace) = (reader.scan.rows(page, &visibility.visible), Vec::new());
        let backward: Vec<_> =
            (1..=page.line_count()).rev().filter(|&line| visibility.visible.contains(line)).collect();
        let mut offered = visibility.visible;
        if self.early_rows & 6 == 0 {
            scan.move_to_lines(page, &backward)?;
            offered = RowMask::EMPTY;
            (1..=backward.len() as u16).try_for_each(|place| offered.insert(place))?;
        }
        let memory = Bump::new();
        let mut gatherer = self.gathering.start(&memory);
        scan.prefetch(page);
        while let Some(found) = scan.next_batch(host)? {
            assert_eq!(found.rows & found.undecided, 0);
            assert_eq!((found.rows | found.undecided) & !offered.batch(found.batch), 0);
            for &expr in self.query.exprs.iter().rev() {
                let early = scan.evaluate(expr, found.rows & self.early_rows, host)?;
                let outcome @ Outcome { truth, nulls, undecided } = scan.evaluate(expr, found.rows, host)?;
                assert_eq!(outcome & self.early_rows, early);
                assert_eq!(outcome & found.rows, outcome);
                assert_eq!(truth & nulls | (truth | nulls) & undecided, 0);
                let aggregate =
                    Accumulator::new(self.function, self.query.plan.type_of(expr)?).and_then(|mut total| {
                        scan.fold(&mut total, Some(expr), found.rows & !undecided, host)?;
                        Ok(digest(total.result(&mut NumericBuffer::default())))
                    });
                trace.push((found, outcome, aggregate));
            }
            gatherer.take(&mut scan, found.rows, host)?;
        }
        Ok((visibility, trace, gatherer.finish()))
    }
}
