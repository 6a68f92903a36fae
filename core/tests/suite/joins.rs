//! The join table beside a nested loop. The extension's tests compare whole joins with the server's.

use std::cell::Cell;

use fastrand::Rng;
use heapscan::ErrorKind::{BufferTooSmall, Interrupted, InvalidArgument, LimitExceeded, TypeMismatch, Undecided};
use heapscan::expr::{Comparison, NoOperators};
use heapscan::frame::Joined;
use heapscan::join::{JoinLayout, JoinRows, JoinTable, Matches, NO_ROW, Pairs, Probe, Rules, Unmatched};
use heapscan::mask::{BATCH_ROWS, rows};
use heapscan::prune::fingerprint;
use heapscan::simd::Backend;
use heapscan::tuple::{Column, Value};
use heapscan::types::Type::{self, Bpchar, Date, Float4, Float8, Int2, Int4, Int8, Name, Numeric, Text, Timestamp};

use crate::support::table::{Table, plan, scan};
use crate::support::values::{NULL, bytes, compressed_text, long_numeric, name, numeric, toasted, values};
use crate::support::{arena, failure, layout};

const FULL: Rules = Rules { unmatched: Unmatched::WithoutPartner, keeps_null_keys: true, ..Rules::INNER };
const SEMI: Rules = Rules { matches: Matches::First, ..Rules::INNER };
const ANTI: Rules = Rules { matches: Matches::None, unmatched: Unmatched::WithoutPartner, ..Rules::INNER };

fn layout_of(keys: &[Type], columns: &[Column<'_>], rules: Rules) -> JoinLayout<'static> {
    let columns = layout(columns);
    let arena = &mut arena(JoinLayout::memory_size(keys.len(), &columns));
    JoinLayout::new(keys.iter().copied(), columns, rules, 7, arena).unwrap()
}

/// Each row's only column is its place in `keys`.
fn numbered(types: &[Type], keys: &[Vec<Value<'static>>], rules: Rules) -> &'static JoinRows<'static> {
    let mut rows = JoinRows::new(layout_of(types, &[Column::INT4], rules), vec![0; 16 * keys.len()].leak());
    for (number, key) in keys.iter().enumerate() {
        assert!(rows.add_row(key, &[(number as i32).into()]).unwrap());
    }
    Box::leak(Box::new(rows))
}

fn indexed(rows: &'static JoinRows<'static>) -> JoinTable<'static> {
    rows.index(vec![u64::MAX; rows.index_words()].leak(), &|| false).unwrap()
}

/// Each outer row, and the number of its partner.
fn pairs_of(table: &JoinTable<'_>, probe: &mut Probe) -> Vec<(usize, Option<u64>)> {
    let (mut pairs, mut all) = (Pairs::EMPTY, Vec::<(usize, _)>::new());
    while probe.next_pairs(table, BATCH_ROWS, &mut pairs) {
        for pair in rows(pairs.rows) {
            let outer = pairs.outer[pair].into();
            assert_eq!(pairs.starts >> pair & 1 == 1, all.last().is_none_or(|last| last.0 != outer));
            assert_eq!(pairs.unmatched >> pair & 1 == 1, pairs.build[pair] == NO_ROW);
            all.push((outer, table.records().value(pairs.build[pair], 0).unwrap().word()));
        }
    }
    all
}

/// Probes with a page's rows as a batch, and with each by itself.
fn join(table: &JoinTable<'_>, ty: Type, outer: &[Value<'static>]) -> Vec<(usize, Option<u64>)> {
    let page = Table::of(ty, outer);
    let (plan, [key]) = page.plan();
    let (mut scan, mut probe) = (scan(&plan, Backend::detect()), Probe::EMPTY);
    let mut frame = page.start(&mut scan);
    let wanted = frame.batch(0, &mut NoOperators).unwrap().rows;
    frame.probe(table, &[key], wanted, &mut probe, &mut NoOperators).unwrap();
    let batched = pairs_of(table, &mut probe);
    let singly = outer.iter().enumerate().flat_map(|(row, &value)| {
        table.probe_row(&[(ty, value)], &mut probe).unwrap();
        pairs_of(table, &mut probe).into_iter().map(move |(_, partner)| (row, partner))
    });
    assert_eq!(batched, singly.collect::<Vec<_>>());
    batched
}

fn partners(inner: (Type, &[Value<'static>]), outer: (Type, &[Value<'static>])) -> Vec<(usize, u64)> {
    let keys: Vec<_> = inner.1.iter().map(|&key| vec![key]).collect();
    let pairs = join(&indexed(numbered(&[inner.0], &keys, Rules::INNER)), outer.0, outer.1);
    pairs.into_iter().map(|(row, partner)| (row, partner.unwrap())).collect()
}

#[test]
fn each_kind_of_join_gives_the_pairs_of_a_nested_loop() {
    let candidates = Rules { unmatched: Unmatched::Always, ..Rules::INNER };
    let mut forms = [0; 2];
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let rules = [Rules::INNER, FULL, SEMI, ANTI, candidates][seed as usize % 5];
        let (spread, step) = ([2, 40, 3000][rng.usize(..3)], [1, 1, -3, 1 << 40][rng.usize(..4)]);
        let inner_count = [0, 1, 64, 65, 400][rng.usize(..5)];
        let mut draw =
            |count| -> Vec<_> { (0..count).map(|_| (rng.u8(..9) > 0).then(|| rng.i64(0..spread) * step)).collect() };
        let (inner, outer) = (draw(inner_count), draw(64));

        let mut expected = Vec::new();
        for (row, key) in outer.iter().enumerate() {
            let found: Vec<_> = (0..inner.len()).rev().filter(|&other| key.is_some() && inner[other] == *key).collect();
            let most = match rules.matches {
                Matches::All => usize::MAX,
                Matches::First => 1,
                Matches::None => 0,
            };
            expected.extend(found.iter().take(most).map(|&other| (row, Some(other as u64))));
            if rules.unmatched == Unmatched::Always || (rules.unmatched != Unmatched::Never && found.is_empty()) {
                expected.push((row, None));
            }
        }
        let table = indexed(numbered(&[Int8], &inner.iter().map(|&key| vec![key.into()]).collect::<Vec<_>>(), rules));
        forms[usize::from(table.is_direct())] += 1;
        assert_eq!(
            join(&table, Int8, &outer.into_iter().map(Value::from).collect::<Vec<_>>()),
            expected,
            "seed {seed}"
        );
    }
    assert!(forms.iter().all(|&count| count > 50), "{forms:?}");
}

#[test]
fn keys_meet_across_their_family() {
    let wide = values![-1i64, 65535i64, i64::MIN, i64::MAX, 1i64 << 32];
    assert_eq!(partners((Int2, &values![-1i16, 0i16]), (Int8, &wide)), [(0, 0)]);
    assert_eq!(partners((Int8, &wide), (Int4, &values![65535, 0, -1])), [(0, 1), (2, 0)]);
    assert_eq!(partners((Int8, &wide), (Int8, &values![i64::MAX, i64::MIN])), [(0, 3), (1, 2)]);
    let floats = values![-0.0f64, -f64::NAN, 0.1f64, 0.5f64];
    assert_eq!(
        partners((Float4, &values![0.0f32, f32::NAN, 0.1f32, 0.5f32]), (Float8, &floats)),
        [(0, 0), (1, 1), (3, 3)]
    );
    assert_eq!(partners((Name, &[name("oak"), name("")]), (Text, &values!["", "oak ", "oak", NULL])), [(0, 1), (2, 0)]);
    assert_eq!(partners((Bpchar, &values!["a  "]), (Bpchar, &values!["a", " a"])), [(0, 0)]);
    let numerics = [numeric("1.50"), numeric("15"), numeric("0")];
    assert_eq!(partners((Numeric, &numerics), (Numeric, &[numeric("0.00"), numeric("1.5")])), [(0, 2), (1, 0)]);

    let table = indexed(numbered(&[Date], &[vec![0.into()]], Rules::INNER));
    for other in [Timestamp, Int8] {
        assert_eq!(failure(table.probe_row(&[(other, 0i64.into())], &mut { Probe::EMPTY })), Some(TypeMismatch));
    }
}

#[test]
fn keys_of_one_signature_stay_apart() {
    // Among so many, some have the same 32 bits.
    let keys: Vec<_> = (0..200_000).map(|number| vec![(number / 500).into(), (number % 500).into()]).collect();
    let (table, mut probe) = (indexed(numbered(&[Int4, Int4], &keys, Rules::INNER)), Probe::EMPTY);
    assert!(!table.has_repeats());
    for (number, key) in keys.iter().enumerate() {
        table.probe_row(&[(Int4, key[0]), (Int4, key[1])], &mut probe).unwrap();
        assert_eq!(pairs_of(&table, &mut probe), [(0, Some(number as u64))]);
    }
}

#[test]
fn pairs_are_an_input_with_the_columns_of_both_sides() {
    let notes = values!["oak", NULL, compressed_text(), toasted(), "x".repeat(300).leak() as &str];
    let build = Table::new(&[(Int4, &values![1, 2, 2, NULL, 4]), (Text, &notes)]);
    let (build_plan, [id, _]) = build.plan();
    let mut build_scan = scan(&build_plan, Backend::detect());
    let mut frame = build.start(&mut build_scan);
    let mut left = frame.batch(0, &mut NoOperators).unwrap().rows;
    let join_layout = layout_of(&[Int4], &[Column::TEXT], FULL);
    let mut gathered = JoinRows::new(join_layout, &mut []);
    for size in 1.. {
        let mut words = gathered.records().words().to_vec();
        words.resize(size, u64::MAX);
        gathered.resume_in(words.leak()).unwrap();
        left = frame.build(&mut gathered, &[id], &[1], left, &mut NoOperators).unwrap();
        if left == 0 {
            break;
        }
    }
    let table = indexed(Box::leak(Box::new(gathered)));
    let records = table.records();
    assert_eq!(
        records.rows_after(NO_ROW).map(|row| records.value(row, 0).unwrap().bytes()).collect::<Vec<_>>(),
        notes.map(Value::bytes)
    );

    let outer = Table::of(Int4, &values![2, 9, 1]);
    let (outer_plan, [key]) = outer.plan();
    let (mut outer_scan, mut probe, mut pairs) = (scan(&outer_plan, Backend::detect()), Probe::EMPTY, Pairs::EMPTY);
    let mut frame = outer.start(&mut outer_scan);
    let wanted = frame.batch(0, &mut NoOperators).unwrap().rows;
    frame.probe(&table, &[key], wanted, &mut probe, &mut NoOperators).unwrap();
    assert!(probe.next_pairs(&table, BATCH_ROWS, &mut pairs));

    let mut plan = plan(layout(&[Column::INT4, Column::TEXT]), 3);
    let (key, nine) = (plan.column(0, Int4).unwrap(), plan.constant(Int4, 9.into()).unwrap());
    let qual = plan.compare(key, Comparison::Less, nine).unwrap();
    plan.filter(qual).unwrap();
    plan.select(1).unwrap();
    let (mut scan, mut area) = (scan(&plan, Backend::detect()), [0; 128]);
    let mut joined = scan.input(Joined::new(&mut frame, records, &pairs), &mut area).unwrap();
    assert_eq!(joined.batch(0, &mut NoOperators).unwrap().rows, 0b1011);
    let column = joined.column(1).unwrap();
    assert_eq!(
        (column.value(0), column.value(1), column.value(3).bytes()),
        (compressed_text(), NULL, Some(&b"oak"[..]))
    );

    let (mut marks, mut after) = (vec![0; records.id_count()], NO_ROW);
    rows(pairs.rows).for_each(|pair| marks[(pairs.build[pair] >> join_layout.id_shift()) as usize] = 1);
    assert_eq!(failure(records.unmarked(&marks[1..], &mut after, &mut pairs)), Some(BufferTooSmall));
    assert!(records.unmarked(&marks, &mut after, &mut pairs).unwrap());
    assert_eq!((pairs.rows, records.value(pairs.build[0], 0).unwrap()), (0b11, toasted()));
    assert!(!records.unmarked(&marks, &mut after, &mut pairs).unwrap());
}

#[test]
fn a_skipped_row_gives_no_more_pairs() {
    let table = indexed(numbered(&[Int4], &vec![vec![5.into()]; 200], Rules::INNER));
    let (mut probe, mut pairs) = (Probe::EMPTY, Pairs::EMPTY);
    table.probe_row(&[(Int4, 5.into())], &mut probe).unwrap();
    assert!(probe.next_pairs(&table, BATCH_ROWS, &mut pairs));
    assert_eq!(pairs.rows, u64::MAX);
    assert!(probe.next_pairs(&table, 3, &mut pairs));
    assert_eq!((pairs.rows, pairs.starts), (0b111, 0));
    probe.skip(0);
    assert!(!probe.next_pairs(&table, BATCH_ROWS, &mut pairs));
}

#[test]
fn rows_that_were_gathered_apart_make_one_table() {
    let parts =
        [["oak", "elm"], ["ash", "oak"]].map(|part| numbered(&[Text], &part.map(|key| vec![key.into()]), Rules::INNER));
    let words = parts.map(|part| part.records().words()).concat();
    let own = layout_of(&[Text], &[Column::INT4], Rules::INNER);
    let mut all = JoinRows::new(own, &mut []);
    assert_eq!(failure(all.adopt(words.clone().leak(), words.len() - 1, &|| false)), Some(InvalidArgument));
    all.adopt(words.clone().leak(), words.len(), &|| false).unwrap();
    let mut index = vec![0; all.index_words()];
    all.index(&mut index, &|| false).unwrap();

    let table = JoinTable::open(&own, &words, &index).unwrap();
    assert_eq!(join(&table, Text, &values!["oak"]), [(0, Some(1)), (0, Some(0))]);
    assert_eq!(failure(JoinTable::open(&own, &words[1..], &index)), Some(TypeMismatch));
    let mut fingerprints = [0; 9];
    assert_eq!(table.records().fingerprints(&[0], &mut { NO_ROW }, &mut fingerprints), Ok(4));
    assert_eq!(fingerprint([(Name, name("elm"))]), Ok(Some(fingerprints[1])));
}

#[test]
fn an_index_makes_do_with_less_memory_and_can_be_stopped() {
    let keys: Vec<_> = (0..5000i64).map(|number| vec![(number / 2 * 1_000_003).into()]).collect();
    let rows = numbered(&[Int8], &keys, Rules::INNER);
    let mut words = vec![0; rows.index_words() / 2];
    let table = rows.index(&mut words, &|| false).unwrap();
    assert_eq!(join(&table, Int8, &values![1_000_003i64]), [(0, Some(3)), (0, Some(2))]);
    assert_eq!(failure(rows.index(&mut words[..5000], &|| false)), Some(BufferTooSmall));
    let polls = Cell::new(0);
    assert_eq!(failure(rows.index(&mut words, &|| polls.replace(polls.get() + 1) == 3)), Some(Interrupted));
}

#[test]
fn a_row_that_cannot_be_stored_is_refused_and_leaves_no_trace() {
    let mut rows = JoinRows::new(layout_of(&[Numeric, Text], &[Column::TEXT], Rules::INNER), vec![0; 20_000].leak());
    for (keys, column, expected) in [
        ([long_numeric(), "a".into()], NULL, Undecided),
        ([numeric("1"), toasted()], NULL, Undecided),
        ([numeric("1"), "a".into()], 1.into(), TypeMismatch),
        ([numeric("1"), "a".into()], bytes(vec![b'x'; 65_536]), LimitExceeded),
    ] {
        assert_eq!(failure(rows.add_row(&keys, &[column])), Some(expected));
    }
    assert!(rows.is_empty() && rows.records().words().is_empty());
}

#[test]
fn a_key_that_is_a_column_too_is_stored_once() {
    let text = bytes("k".repeat(100));
    let mut rows = JoinRows::new(layout_of(&[Text], &[Column::TEXT], Rules::INNER), vec![0; 16].leak());
    assert_eq!(rows.add_row(&[text], &[text]), Ok(true));
}

#[test]
fn a_column_that_is_the_key_takes_no_room_if_that_is_stored_as_given() {
    let cases = [
        (Int8, Column::INT8, Value::from(-5i64), Rules::INNER, 1),
        (Int4, Column::INT4, (-5i32).into(), ANTI, 1),
        (Int8, Column::INT8, (-5i64).into(), FULL, 3),
        (Float8, Column::INT8, Value::Word((-0.0f64).to_bits()), Rules::INNER, 3),
    ];
    for (ty, column, value, rules, words) in cases {
        let layout = layout_of(&[ty], &[column], Rules { last_column_is_key: true, ..rules });
        let mut rows = JoinRows::new(layout, vec![0; 8].leak());
        assert!(rows.add_row(&[value], &[value]).unwrap());
        let records = rows.records();
        assert_eq!(records.words().len(), words);
        assert_eq!(records.value(records.rows_after(NO_ROW).next().unwrap(), 0).unwrap().word(), value.word());
    }
}
