//! Randomly damaged pages against guard pages: an error or an answer, the same on every backend.

use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use heapscan::aggregate::{Accumulator, Function};
use heapscan::deform::{Deformer, Fields};
use heapscan::expr::NoOperators;
use heapscan::mask::{RowMask, rows};
use heapscan::page::{Line, Page};
use heapscan::tuple::{NumericBuffer, Value};
use heapscan::{ErrorKind, Result};

use crate::support::guarded::{Edge, Guarded};
use crate::support::host::{History, collector, snapshot};
use crate::support::page::{SIZES, TestPage};
use crate::support::random::{RandomPlan, RandomTable, for_seeds, pick};
use crate::support::table::{bind_list, scan};
use crate::support::{arena, on_all_backends};

const SEEDS: u64 = 400;
const PAGES_PER_SEED: usize = 12;

fn random_table(rng: &mut Rng) -> RandomTable {
    let (size, columns) = (pick(rng, &SIZES), pick(rng, &[1, 2, 4, 9, 40]));
    let rows = rng.usize(1..100);
    RandomTable::new(rng, size, columns, rows)
}

/// Aims at the bytes that steer reading, and at the tuple that touches the page's end.
fn damaged(rng: &mut Rng, intact: &TestPage) -> TestPage {
    let (mut page, lines) = (intact.clone(), intact.view().line_count());
    if lines == 0 {
        return page;
    }
    if rng.bool() {
        page.writer().set_all_visible();
    }
    for _ in 0..pick(rng, &[0, 1, 1, 2, 8]) {
        let line = if rng.bool() { 1 } else { rng.u16(1..=lines) };
        let Ok(Line::Normal { position, length }) = intact.view().line(line) else { unreachable!() };
        let (start, length) = (usize::from(position), usize::from(length));
        let at = match rng.u8(..16) {
            0 => rng.usize(10..20),
            1..4 => 20 + 4 * usize::from(line) + rng.usize(..4),
            4..8 => start + rng.usize(18..24),
            _ => start + rng.usize(..length),
        };
        page[at] = match rng.u8(..3) {
            0 => page[at] ^ 1 << rng.u8(..8),
            1 => pick(rng, &[0, 1, 2, 18, 0x80, 0xff]),
            _ => rng.u8(..),
        };
    }
    page
}

/// Counts how often reading succeeds, so that a generator gone wrong cannot make a test empty.
#[derive(Default)]
struct Tally {
    answers: u32,
    errors: u32,
}

impl Tally {
    /// Reads damaged copies of a page at both guards. What lies beside a page must not matter.
    fn read_damaged<T: Debug + PartialEq>(
        &mut self,
        rng: &mut Rng,
        intact: &TestPage,
        mut read: impl FnMut(Page<'_>) -> Result<T>,
    ) {
        let mut memory = Guarded::new();
        for _ in 0..PAGES_PER_SEED {
            let page = damaged(rng, intact);
            let [low, high] =
                [Edge::Start, Edge::End].map(|edge| Page::new(memory.place(&page, edge)).and_then(&mut read));
            assert_eq!(low, high);
            match low {
                Ok(_) => self.answers += 1,
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
                    self.errors += 1;
                }
            }
        }
    }

    fn expect_both_outcomes(&self) {
        assert!(self.answers > 1000 && self.errors > 200, "{} answers, {} errors", self.answers, self.errors);
    }
}

/// Touches every byte that a value claims.
fn digest(value: Value<'_>) -> u64 {
    let mut hasher = DefaultHasher::new();
    match value {
        Value::Varlena(varlena) => varlena.stored().hash(&mut hasher),
        _ => (value.word(), value.bytes()).hash(&mut hasher),
    }
    hasher.finish()
}

fn normal_lines(page: Page<'_>) -> RowMask {
    let mut mask = RowMask::EMPTY;
    let lines = (1..=page.line_count()).filter(|&line| matches!(page.line(line), Ok(Line::Normal { .. })));
    lines.for_each(|line| mask.insert(line).unwrap());
    mask
}

/// One instance for each backend. They live through all pages of a seed, errors included.
fn per_backend<T>(make: impl FnMut(heapscan::simd::Backend) -> T) -> Vec<T> {
    heapscan::simd::Backend::available().map(make).collect()
}

fn agreed<I, T: Debug + PartialEq>(instances: &mut [I], mut run: impl FnMut(&mut I) -> T) -> T {
    let mut instances = instances.iter_mut();
    on_all_backends(|_| run(instances.next().unwrap()))
}

#[test]
fn the_collector() {
    let mut tally = Tally::default();
    for_seeds(SEEDS, |rng| {
        let mut table = random_table(rng);
        for line in 1..=table.page.view().line_count() {
            let at = table.page.position(line);
            table.page.put(at, [rng.u8(85..130), 0, 0, 0, rng.u8(85..130), 0, 0, 0, rng.u8(..)]);
            table.page.put(at + 21, [rng.u8(..)]);
        }
        let mut collectors = per_backend(|backend| collector(snapshot(), 4, backend));
        tally.read_damaged(rng, &table.page, |page| {
            agreed(&mut collectors, |collector| {
                let (host, mut checked) = (&mut History::default(), RowMask::EMPTY);
                let found =
                    *collector.collect_serializable(page, host, &mut |line, _| checked.insert(line).unwrap())?;
                assert_eq!(checked, normal_lines(page));
                assert_eq!(collector.collect(page, host), Ok(&found));
                Ok(found)
            })
        });
    });
    tally.expect_both_outcomes();
}

#[test]
fn the_deformers_fail_together_or_give_the_same_values() {
    let mut tally = Tally::default();
    for_seeds(SEEDS, |rng| {
        let table = random_table(rng);
        let (layout, count) = (table.layout, table.columns.len());
        let size = Deformer::memory_size(&layout, count);
        let mut deformers = per_backend(|backend| Deformer::new(layout, 0..count, backend, &mut arena(size)).unwrap());
        tally.read_damaged(rng, &table.page, |page| {
            let (lines, mut datums, mut nulls) = (normal_lines(page), vec![0; count], vec![false; count]);
            let by_fields = lines.lines().try_fold(0u64, |sum, line| {
                let mut fields = Fields::new(layout, &page.tuple(line)?);
                (0..count).try_fold(sum, |sum, column| Result::Ok(sum.wrapping_add(digest(fields.get(column)?))))
            });
            agreed(&mut deformers, |deformer| {
                let by_tuples =
                    lines.lines().try_for_each(|line| deformer.tuple(&page.tuple(line)?, &mut datums, &mut nulls));
                assert_eq!(by_tuples.is_ok(), by_fields.is_ok());
                let by_batches = (0..page.batch_count()).try_fold(0u64, |sum, index| {
                    let mut batch = deformer.batch(page, index, lines.batch(index))?;
                    (0..count).rev().try_fold(sum, |sum, column| {
                        let values = batch.column(column)?;
                        Ok(rows(lines.batch(index)).fold(sum, |sum, row| sum.wrapping_add(digest(values.value(row)))))
                    })
                });
                assert_eq!(by_batches.ok(), by_fields.ok());
                by_batches
            })
        });
    });
    tally.expect_both_outcomes();
}

#[test]
fn whole_scans_with_random_plans() {
    let mut tally = Tally::default();
    for_seeds(SEEDS, |rng| {
        let table = random_table(rng);
        let RandomPlan { plan, exprs, lists } = RandomPlan::new(rng, &table);
        let function = pick(rng, &[Function::Count, Function::Sum, Function::Average, Function::Min, Function::Max]);
        let mut scans = per_backend(|backend| {
            let mut scan = scan(&plan, backend);
            scan.set_decompression_buffer(vec![0; 64].leak());
            lists.iter().for_each(|(list, items)| bind_list(&mut scan, *list, items).unwrap());
            (scan, collector(snapshot(), 16, backend))
        });
        tally.read_damaged(rng, &table.page, |page| {
            agreed(&mut scans, |(scan, collector)| {
                let (mut scan, mut trace) = (scan.page(page, collector, &mut History::default())?, Vec::new());
                scan.prefetch(page);
                while let Some(found) = scan.next_batch(&mut NoOperators)? {
                    assert_eq!(found.rows & found.undecided, 0);
                    for &expr in exprs.iter().rev() {
                        let outcome = scan.evaluate(expr, found.rows, &mut NoOperators)?;
                        let masks = [outcome.truth, outcome.nulls, outcome.undecided];
                        assert_eq!(masks.map(|mask| (mask & found.rows).count_ones()), masks.map(u64::count_ones));
                        assert_eq!(masks[0] & masks[1] | (masks[0] | masks[1]) & masks[2], 0);
                        let aggregate = Accumulator::new(function, plan.type_of(expr)?).and_then(|mut accumulator| {
                            scan.fold(&mut accumulator, Some(expr), found.rows & !outcome.undecided, &mut NoOperators)?;
                            Ok(digest(accumulator.result(&mut NumericBuffer::default())))
                        });
                        trace.push((found, outcome, aggregate));
                    }
                }
                Ok(trace)
            })
        });
    });
    tally.expect_both_outcomes();
}
