//! What the writer was given comes back from every deformer.

use fastrand::Rng;
use heapscan::ErrorKind::{BufferTooSmall, Damaged, InvalidArgument};
use heapscan::deform::{Deformer, Fields};
use heapscan::mask::rows;
use heapscan::simd::Backend;
use heapscan::tuple::{Column, Layout, Origin, Value};

use crate::support::page::{NORMAL, TestPage};
use crate::support::random::{RandomTable, for_seeds, pick};
use crate::support::values::{NULL, values};
use crate::support::{arena, blame, failure, layout};

fn deformer(layout: Layout<'static>, columns: &[usize], backend: Backend) -> Deformer<'static> {
    let arena = &mut arena(Deformer::memory_size(&layout, columns.len()));
    Deformer::new(layout, columns.iter().copied(), backend, arena).unwrap()
}

/// Takes off the header that forming put on.
fn as_given(value: Value<'_>) -> Value<'_> {
    value.bytes().map_or(value, Value::Bytes)
}

/// Reads the `chosen` columns in every way, and in random orders.
fn check(rng: &mut Rng, layout: Layout<'static>, page: &TestPage, expected: &[Vec<Value<'_>>], mut chosen: Vec<usize>) {
    let page = page.view();
    for backend in Backend::available() {
        let mut deformer = deformer(layout, &chosen, backend);
        for (line, expected) in (1..).zip(expected) {
            let (tuple, mut datums, mut nulls) =
                (page.tuple(line).unwrap(), vec![7; expected.len()], vec![true; expected.len()]);
            deformer.tuple(&tuple, &mut datums, &mut nulls).unwrap();
            let mut fields = Fields::new(layout, &tuple);
            rng.shuffle(&mut chosen);
            for &column in &chosen {
                let value = fields.get(column).unwrap();
                assert_eq!(as_given(value), expected[column], "line {line}, column {column}");
                assert_eq!(
                    (datums[column], nulls[column]),
                    (value.datum(), value == NULL),
                    "line {line}, column {column}"
                );
            }
        }
        for (index, expected) in expected.chunks(64).enumerate() {
            let some = rng.u64(..);
            let mut wanted = u64::MAX >> (64 - expected.len()) & pick(rng, &[u64::MAX, some]);
            let mut batch = deformer.batch(page, index, wanted).unwrap();
            if rng.bool() {
                batch.fetch_all().unwrap();
            }
            rng.shuffle(&mut chosen);
            for &column in chosen.iter().chain(chosen.first()) {
                let nulls: u64 = rows(wanted).filter(|&row| expected[row][column] == NULL).map(|row| 1 << row).sum();
                if rng.bool() {
                    assert_eq!(batch.nulls(column), Ok(nulls), "batch {index}, column {column}");
                }
                let values = batch.column(column).unwrap();
                assert_eq!(values.nulls(), nulls, "batch {index}, column {column}");
                for row in rows(wanted & !nulls) {
                    assert_eq!(as_given(values.value(row)), expected[row][column], "row {row}, column {column}");
                    assert_eq!(values.datums()[row], values.value(row).datum());
                }
                assert!(rows(!wanted | nulls).all(|row| values.value(row) == NULL));
                if rng.usize(..chosen.len()) == 0 {
                    wanted &= rng.u64(..);
                    batch.retain(wanted);
                }
            }
        }
    }
}

fn some_columns(rng: &mut Rng, count: usize) -> Vec<usize> {
    let share = pick(rng, &[0.05, 0.3, 1.0]);
    let one = rng.usize(..count);
    (0..count).filter(|&column| column == one || rng.f32() < share).collect()
}

#[test]
fn random_tables_of_any_width() {
    for_seeds(600, |rng| {
        let (columns, size) = (pick(rng, &[1, 2, 5, 8, 9, 20, 32, 33, 64, 65, 130]), pick(rng, &[1024, 8192, 32768]));
        let table = RandomTable::new(rng, size, columns, 80);
        let chosen = some_columns(rng, columns);
        check(rng, table.layout, &table.page, &table.rows, chosen);
    });
}

#[test]
fn random_tables_at_the_edges_of_batches() {
    for count in [0, 1, 63, 64, 65, 291] {
        for_seeds(30, |rng| {
            let table = RandomTable::new(rng, 32768, 2, count);
            assert_eq!(table.rows.len(), count);
            let chosen = some_columns(rng, 2);
            check(rng, table.layout, &table.page, &table.rows, chosen);
        });
    }
}

#[test]
fn a_null_in_every_position() {
    let fixed: [(_, Value<'_>); 4] =
        [(Column::INT2, (-2).into()), (Column::INT8, 8.into()), (Column::BOOL, true.into()), (Column::INT4, 4.into())];
    let mixed = [fixed[0], fixed[3], (Column::TEXT, "ab".into()), fixed[1], fixed[2]];
    let rng = &mut Rng::with_seed(0);
    for pattern in [&fixed[..], &mixed] {
        let (columns, full): (Vec<_>, Vec<Value<'_>>) = pattern.iter().copied().cycle().take(70).unzip();
        let layout = layout(&columns);
        for position in 0..70 {
            let mut rows = vec![full.clone(); 10];
            rows[position % 10][position] = NULL;
            let page = TestPage::of(8192, &layout, rows.clone());
            for chosen in [(0..70).collect(), vec![69], vec![position], vec![position.saturating_sub(1), 69]] {
                check(rng, layout, &page, &rows, chosen);
            }
        }
    }
}

#[test]
fn the_widest_tuple() {
    let layout = layout(&[Column::INT2; 1664]);
    let row = |gap| (0..1664).map(|column| (column % gap != gap - 1).then_some(column).into()).collect();
    let rows = [row(2000), row(1663), row(7)];
    check(&mut Rng::with_seed(0), layout, &TestPage::of(32768, &layout, rows.clone()), &rows, (0..1664).collect());
}

#[test]
fn added_and_dropped_columns() {
    let now = layout(&[Column::TEXT.dropped(), Column::INT4.missing((-1).into()), Column::TEXT.missing("none".into())]);
    let mut page = TestPage::of(1024, &layout(&[Column::TEXT]), [vec!["old".into()]]);
    page.writer().insert(&now, values!["ignored", NULL, NULL], Origin::FROZEN).unwrap();
    // A tuple may also have more columns than the layout knows.
    let later = layout(&[Column::TEXT, Column::INT4, Column::TEXT, Column::INT8]);
    page.writer().insert(&later, values![NULL, 3, "new", 4], Origin::FROZEN).unwrap();
    let expected = [values!["old", -1, "none"], [NULL; 3], values![NULL, 3, "new"]].map(Vec::from);
    check(&mut Rng::with_seed(0), now, &page, &expected, vec![0, 1, 2]);
}

#[test]
fn datums_are_sign_extended_whatever_the_type() {
    let layout = layout(&[Column::INT4, Column::INT4, Column::INT2]);
    let page = TestPage::of(1024, &layout, [vec![Value::Word(4_000_000_000), (-1f32).into(), Value::Word(0x8000)]]);
    let expected = [0xffff_ffff_ee6b_2800, 0xffff_ffff_bf80_0000, 0xffff_ffff_ffff_8000].map(Value::Word);
    check(&mut Rng::with_seed(0), layout, &page, &[expected.to_vec()], vec![0, 1, 2]);
}

#[test]
fn a_tuple_that_is_cut_short_fails_only_where_it_is_read() {
    for (first, value) in [(Column::INT4, 1.into()), (Column::TEXT, "abc".into())] {
        let layout = layout(&[first, Column::INT4]);
        let mut page = TestPage::of(1024, &layout, vec![vec![value, 2.into()]; 3]);
        page.set_line(2, NORMAL, page.position(2), 31);
        for backend in Backend::available() {
            let mut deformer = deformer(layout, &[0, 1], backend);
            assert_eq!(
                failure(deformer.tuple(&page.view().tuple(2).unwrap(), &mut [0; 2], &mut [false; 2])),
                Some(Damaged)
            );
            let mut batch = deformer.batch(page.view(), 0, 0b111).unwrap();
            assert_eq!(blame(batch.column(1)), Some((Damaged, 2)));
            assert_eq!(as_given(batch.column(0).unwrap().value(1)), value);
            batch.retain(0b101);
            assert_eq!(batch.column(1).unwrap().value(2), 2.into());
        }
    }
}

#[test]
fn wrong_requests_are_refused() {
    let layout = layout(&[Column::INT4; 3]);
    let page = TestPage::of(1024, &layout, [values![1, 2, 3].to_vec()]);
    let (page, mut deformer) = (page.view(), deformer(layout, &[1, 1], Backend::detect()));
    assert!(deformer.columns().eq([1]));
    assert_eq!(failure(Deformer::new(layout, [3], Backend::detect(), &mut arena(8192))), Some(InvalidArgument));
    assert_eq!(failure(Fields::new(layout, &page.tuple(1).unwrap()).get(3)), Some(InvalidArgument));
    assert_eq!(failure(deformer.tuple(&page.tuple(1).unwrap(), &mut [0; 2], &mut [false; 1])), Some(BufferTooSmall));
    assert_eq!(blame(deformer.batch(page, 0, 0b11)), Some((InvalidArgument, 2)));
    assert_eq!(blame(deformer.batch(page, usize::MAX, 1)), Some((InvalidArgument, 0)));
    let mut batch = deformer.batch(page, 0, 1).unwrap();
    assert!(batch.fetched(1).is_none());
    assert_eq!(
        [0, 1, 2].map(|column| failure(batch.column(column))),
        [Some(InvalidArgument), None, Some(InvalidArgument)]
    );
}

#[test]
fn long_runs_of_equal_columns_come_back_whole_or_in_part() {
    let runs = [(Column::INT2, 9), (Column::INT4, 20), (Column::INT8, 12), (Column::TEXT, 1), (Column::INT4, 9)];
    let columns: Vec<_> = runs.into_iter().flat_map(|(column, count)| vec![column; count]).collect();
    let layout = layout(&columns);
    for_seeds(60, |rng| {
        // A NULL in the middle of a run ends the cached offsets there.
        let (null_column, left_out) = (rng.usize(..2 * columns.len()), rng.usize(..2 * columns.len()));
        let mut value = |column: usize| match column {
            _ if column == null_column && rng.u8(..8) == 0 => NULL,
            41 => "text".into(),
            _ => rng.i16(..).into(),
        };
        let expected: Vec<Vec<_>> = (0..80).map(|_| (0..columns.len()).map(&mut value).collect()).collect();
        let page = TestPage::of(32768, &layout, expected.clone());
        check(rng, layout, &page, &expected, (0..columns.len()).filter(|&column| column != left_out).collect());
    });
}
