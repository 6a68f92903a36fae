//! The HOT-update decision. `ffi/tests/server/test_hot.py` compares it with a server.

use heapscan::ErrorKind::{Damaged, InvalidArgument};
use heapscan::hot::Change::{Changed, NotCompared, SameImage, Unchanged};
use heapscan::hot::Mode::{Expanded, Released};
use heapscan::hot::Question::{self, NewRowMatches, OldRowMatches, SameEntries, SameResults};
use heapscan::hot::{Change, Decider, EXPRESSION, Index, Mode, Options, WHOLE_ROW};
use heapscan::tuple::{Column, Compression, Layout, Origin, Tuple, Value};

use crate::support::guarded::{Edge, Guarded};
use crate::support::random::{RandomTable, for_seeds, pick};
use crate::support::values::{
    LZ4, NULL, PGLZ, bytes, compressed, compressed_text, numeric, toast_pointer, toasted, values,
};
use crate::support::{arena, failure, layout};

const COLUMNS: [Column<'static>; 3] = [Column::INT4, Column::TEXT, Column::INT4];
const YES: Option<bool> = Some(true);
const NO: Option<bool> = Some(false);

fn formed(layout: Layout<'_>, row: &[Value<'_>]) -> &'static [u8] {
    let bytes = vec![0; layout.formed_length(row.iter().copied()).unwrap()].leak();
    layout.form(row.iter().copied(), Origin::FROZEN, bytes).unwrap();
    bytes
}

fn tuple(columns: &[Column<'_>], row: &[Value<'_>]) -> Tuple<'static> {
    Tuple::new(formed(layout(columns), row)).unwrap()
}

fn build(layout: Layout<'static>, indexes: &[Index<'_>], options: Options) -> heapscan::Result<Decider<'static>> {
    let indexes = indexes.iter().copied();
    Decider::new(layout, indexes.clone(), options, &mut arena(Decider::memory_size(&layout, indexes)))
}

#[derive(Debug)]
struct Outcome {
    hot: bool,
    key_changed: bool,
    logs_old_identity: bool,
    columns: Vec<Change>,
    needs_entry: Vec<bool>,
    asked: Vec<Question>,
}

/// An update of a table of [`COLUMNS`], which must take exactly these answers.
#[track_caller]
fn update(
    mode: Mode,
    indexes: &[Index<'_>],
    old: [Value<'_>; 3],
    new: [Value<'_>; 3],
    answers: &[Option<bool>],
) -> Outcome {
    let mut decider = build(layout(&COLUMNS), indexes, Options::new(mode)).unwrap();
    let mut decision = decider.start(&tuple(&COLUMNS, &old), &tuple(&COLUMNS, &new)).unwrap();
    let mut asked = Vec::new();
    for &answer in answers {
        asked.push(decision.question.expect("a question is open"));
        assert!(!decision.can_be_hot && decision.needs_entry.iter().all(|&needs| needs));
        decision = decider.answer(answer).unwrap();
    }
    assert_eq!(decision.question, None);
    Outcome {
        hot: decision.can_be_hot,
        key_changed: decision.key_changed,
        logs_old_identity: decision.logs_old_identity,
        columns: decision.columns.to_vec(),
        needs_entry: decision.needs_entry.to_vec(),
        asked,
    }
}

/// What becomes of the text column under a plain index.
#[track_caller]
fn text_change(mode: Mode, old: Value<'_>, new: Value<'_>, answers: &[Option<bool>]) -> Change {
    let outcome = update(mode, &[Index::new(&[1])], values![1, old, 2], values![1, new, 2], answers);
    assert_eq!(outcome.hot, outcome.columns[1] != Changed);
    outcome.columns[1]
}

#[test]
fn as_released_every_column_that_an_index_reads_blocks() {
    let key = Index::new(&[0]);
    let readers = [
        Index::new(&[0, 2]),
        key.including(&[2]),
        key.partial(&[2]),
        Index::new(&[EXPRESSION]).expressions_read(&[2]),
        Index::new(&[2]).own_comparison(&[]),
    ];
    for index in readers {
        let blocked = update(Released, &[key, index], values![1, "a", 2], values![1, "a", 3], &[]);
        assert_eq!((blocked.hot, blocked.needs_entry), (false, vec![true, true]), "{index:?}");
        let free = update(Released, &[key, index], values![1, "a", 2], values![1, "longer", 2], &[]);
        assert_eq!((free.hot, free.needs_entry), (true, vec![false, false]), "{index:?}");
        assert_eq!(free.columns, [Unchanged, NotCompared, Unchanged]);
    }
}

#[test]
fn values_are_compared_by_their_bytes() {
    for mode in [Released, Expanded] {
        assert_eq!(text_change(mode, NULL, NULL, &[]), Unchanged);
        assert_eq!(text_change(mode, NULL, "".into(), &[]), Changed);
        assert_eq!(text_change(mode, "".into(), NULL, &[]), Changed);
        assert_eq!(text_change(mode, numeric("1.0"), numeric("1.00"), &[]), Changed);
        assert_eq!(text_change(mode, toasted(), toasted(), &[]), Unchanged);
        assert_eq!(text_change(mode, compressed_text(), compressed_text(), &[]), Unchanged);
        assert!(!update(mode, &[Index::new(&[2])], values![1, "", 0f32], values![1, "", -0f32], &[]).hot);
    }
    assert_eq!(text_change(Released, compressed_text(), "abababababab".into(), &[]), Changed);
    assert_eq!(text_change(Released, toasted(), bytes([0; 5000]), &[]), Changed);
}

#[test]
fn a_hot_update_still_feeds_the_summarizing_indexes_that_it_affects() {
    let indexes = [Index::new(&[1]).summarizing(), Index::new(&[0]), Index::new(&[2]).summarizing()];
    for mode in [Released, Expanded] {
        let mut decider = build(layout(&COLUMNS), &indexes, Options::new(mode)).unwrap();
        let old = tuple(&COLUMNS, &values![1, "a", 2]);
        let cases = [
            (values![1, "a", 3], true, [false, false, true]),
            (values![1, "b", 2], true, [true, false, false]),
            (values![1, "a", 2], true, [false, false, false]),
            (values![9, "a", 2], false, [true, true, true]),
        ];
        for (new, hot, needs_entry) in cases {
            let decision = decider.start(&old, &tuple(&COLUMNS, &new)).unwrap();
            assert_eq!((decision.can_be_hot, decision.needs_entry), (hot, &needs_entry[..]));
        }
    }
}

#[test]
fn key_columns_are_the_keys_of_plain_unique_indexes() {
    let cases = [
        (Index::new(&[2, 0]).unique(), true),
        (Index::new(&[0]), false),
        (Index::new(&[2]).including(&[0]).unique(), false),
        (Index::new(&[0]).partial(&[]).unique(), false),
        (Index::new(&[0, EXPRESSION]).unique(), false),
    ];
    for (index, key_changed) in cases {
        let outcome = update(Released, &[index], values![1, "a", 2], values![9, "a", 2], &[]);
        assert_eq!((outcome.key_changed, outcome.logs_old_identity), (key_changed, false), "{index:?}");
    }
}

#[test]
fn the_old_identity_is_logged_if_it_changed_or_is_out_of_line_or_is_the_whole_row() {
    let identity = [Index::new(&[1]).including(&[2]).unique().replica_identity()];
    for mode in [Released, Expanded] {
        assert!(update(mode, &identity, values![1, "a", 2], values![1, "b", 2], &[]).logs_old_identity);
        assert!(!update(mode, &identity, values![1, "a", 2], values![9, "a", 9], &[]).logs_old_identity);
        let same = values![1, toasted(), 2];
        let outcome = update(mode, &identity, same, same, &[]);
        assert!(outcome.logs_old_identity && outcome.hot && !outcome.key_changed);
        assert!(!update(mode, &[Index::new(&[1]).unique()], same, same, &[]).logs_old_identity);

        let mut full = build(layout(&COLUMNS), &[], Options::new(mode).full_identity()).unwrap();
        let row = tuple(&COLUMNS, &values![1, "a", 2]);
        assert!(full.start(&row, &row).unwrap().logs_old_identity);
    }
}

#[test]
fn only_values_of_one_size_that_need_fetching_go_to_the_host() {
    let plain = Value::from("abababababab");
    let in_lz4 = Value::Varlena(compressed(LZ4, 12, b"\xc0abababababab"));
    assert_eq!(text_change(Expanded, compressed_text(), plain, &[]), SameImage);
    assert_eq!(text_change(Expanded, plain, in_lz4, &[]), SameImage);
    assert_eq!(text_change(Expanded, compressed_text(), "abababababaB".into(), &[]), Changed);
    assert_eq!(text_change(Expanded, toasted(), bytes([0; 4999]), &[]), Changed);
    assert_eq!(text_change(Expanded, toasted(), compressed_text(), &[]), Changed);
    let other_pointer = Value::Varlena(toast_pointer(300));
    for (old, new) in [(toasted(), bytes([0; 5000])), (toasted(), other_pointer), (compressed_text(), in_lz4)] {
        for (answer, change) in [(YES, SameImage), (NO, Changed), (None, Changed)] {
            assert_eq!(text_change(Expanded, old, new, &[answer]), change);
        }
    }
}

#[test]
fn a_missing_value_has_another_header_than_its_stored_copy() {
    let added = [Column::INT4, Column::TEXT.missing("default".into()), Column::INT4.missing((-7).into())];
    let (old, new) = (tuple(&COLUMNS[..1], &values![1]), tuple(&COLUMNS, &values![1, "default", -7]));
    for (mode, change) in [(Released, Changed), (Expanded, SameImage)] {
        let mut decider = build(layout(&added), &[], Options::new(mode).all_columns()).unwrap();
        assert_eq!(decider.start(&old, &new).unwrap().columns, [Unchanged, change, Unchanged]);
        assert_eq!(decider.start(&new, &old).unwrap().columns, [Unchanged, change, Unchanged]);
    }
}

#[test]
fn an_image_is_settled_once_for_all_indexes_but_never_for_a_key() {
    let (old, new) = (values![1, toasted(), 2], values![1, bytes([0; 5000]), 2]);
    let expression = Index::new(&[EXPRESSION]).expressions_read(&[1]);
    let mut indexes = vec![Index::new(&[1]), expression, Index::new(&[0]).partial(&[1])];
    let outcome = update(Expanded, &indexes, old, new, &[YES]);
    assert!(outcome.hot && matches!(outcome.asked[..], [Question::SameImage { column: 1, .. }]));

    indexes.push(Index::new(&[1]).unique().own_comparison(&[]));
    let outcome = update(Expanded, &indexes, old, new, &[]);
    assert!(!outcome.hot && outcome.key_changed);
}

#[test]
fn an_expression_counts_only_if_its_result_changes() {
    let index = [Index::new(&[0, EXPRESSION]).expressions_read(&[1])];
    for answer in [YES, NO, None] {
        let outcome = update(Expanded, &index, values![1, "a", 2], values![1, "A", 2], &[answer]);
        assert_eq!((outcome.hot, outcome.asked), (answer == YES, vec![SameResults { index: 0 }]));
    }
    assert!(update(Expanded, &index, values![1, "a", 2], values![1, "a", 3], &[]).hot);
    assert!(!update(Expanded, &index, values![1, "a", 2], values![2, "A", 2], &[]).hot);
}

#[test]
fn the_whole_row_always_counts_as_changed() {
    let row = values![1, "a", 2];
    for index in [Index::new(&[EXPRESSION]).expressions_read(&[WHOLE_ROW]), Index::new(&[0]).partial(&[WHOLE_ROW])] {
        assert!(!update(Released, &[index], row, row, &[]).hot);
        assert!(!update(Expanded, &[index], row, row, &[None]).hot);
        assert_eq!(update(Released, &[index.summarizing()], row, row, &[]).needs_entry, [true]);
    }
}

#[test]
fn a_partial_index_counts_only_for_rows_in_it() {
    let index = [Index::new(&[0, EXPRESSION]).expressions_read(&[1]).partial(&[2])];
    let [new_row, old_row, results] =
        [NewRowMatches { index: 0 }, OldRowMatches { index: 0 }, SameResults { index: 0 }];
    let cases: [(_, &[_], &[_], _); 13] = [
        (values![1, "a", 2], &[], &[], true),
        // The predicate's columns stay, so one evaluation tells about both rows.
        (values![9, "a", 2], &[new_row], &[NO], true),
        (values![9, "a", 2], &[new_row], &[YES], false),
        (values![9, "a", 2], &[new_row], &[None], false),
        (values![1, "b", 2], &[new_row], &[NO], true),
        (values![1, "b", 2], &[new_row, results], &[YES, YES], true),
        (values![9, "b", 9], &[new_row, old_row], &[NO, NO], true),
        (values![1, "a", 9], &[new_row, old_row], &[YES, YES], true),
        (values![9, "a", 9], &[new_row, old_row], &[YES, YES], false),
        (values![1, "b", 9], &[new_row, old_row], &[YES, NO], false),
        (values![1, "b", 9], &[new_row, old_row], &[NO, YES], false),
        (values![1, "a", 9], &[new_row, old_row], &[NO, None], false),
        (values![1, "b", 9], &[new_row, old_row, results], &[YES, YES, NO], false),
    ];
    for (new, asked, answers, hot) in cases {
        let outcome = update(Expanded, &index, values![1, "a", 2], new, answers);
        assert_eq!((&outcome.asked[..], outcome.hot), (asked, hot), "{new:?} with {answers:?}");
    }
}

#[test]
fn a_method_is_asked_only_about_what_the_index_cannot_return() {
    let (old, new) = (values![1, "a", 2], values![1, "b", 3]);
    let index = Index::new(&[2, 0, 1]);
    let outcome = update(Expanded, &[index.own_comparison(&[0])], old, new, &[YES, YES]);
    assert!(outcome.hot);
    assert_eq!(
        outcome.asked,
        [SameEntries { index: 0, key: 0, column: 2 }, SameEntries { index: 0, key: 2, column: 1 }]
    );
    for answers in [&[NO][..], &[None], &[YES, NO]] {
        assert!(!update(Expanded, &[index.own_comparison(&[0])], old, new, answers).hot);
    }
    for never_asked in [index, index.own_comparison(&[1]), Index::new(&[2]).including(&[1]).own_comparison(&[])] {
        assert!(!update(Expanded, &[never_asked], old, new, &[]).hot);
        assert!(!update(Expanded, &[never_asked.partial(&[])], old, new, &[YES]).hot);
    }
}

#[test]
fn questions_about_indexes_end_when_hot_is_lost() {
    let (old, new) = (values![1, "a", 2], values![1, "b", 2]);
    let expression = Index::new(&[EXPRESSION]).expressions_read(&[1]);
    assert!(!update(Expanded, &[expression, Index::new(&[1])], old, new, &[]).hot);
    assert!(!update(Expanded, &[expression; 3], old, new, &[YES, NO]).hot);
    let outcome = update(Expanded, &[expression.summarizing(), expression], old, new, &[None, YES]);
    assert_eq!((outcome.hot, outcome.needs_entry), (true, vec![true, false]));
}

#[test]
fn a_new_update_drops_the_open_question() {
    let mut decider = build(layout(&COLUMNS), &[Index::new(&[1])], Options::new(Expanded)).unwrap();
    assert_eq!(failure(decider.answer(YES)), Some(InvalidArgument));
    let (old, new) =
        (tuple(&COLUMNS, &values![1, toasted(), 2]), formed(layout(&COLUMNS), &values![1, bytes([0; 5000]), 2]));
    assert!(decider.start(&old, &Tuple::new(new).unwrap()).unwrap().question.is_some());
    assert_eq!(failure(decider.start(&old, &Tuple::new(&new[..100]).unwrap())), Some(Damaged));
    assert_eq!(failure(decider.answer(YES)), Some(InvalidArgument));
    assert!(decider.decide(&old, &Tuple::new(new).unwrap(), |_| YES).unwrap().can_be_hot);
}

#[test]
fn impossible_indexes_are_refused() {
    let table = layout(&[Column::INT4, Column::INT4.dropped()]);
    let (index, options) = (Index::new(&[0]), Options::new(Released));
    let identity = index.unique().replica_identity();
    let impossible = [
        Index::new(&[]),
        Index::new(&[1]),
        Index::new(&[2]),
        Index::new(&[WHOLE_ROW]),
        index.including(&[EXPRESSION]),
        index.partial(&[2]),
        index.own_comparison(&[2]),
        index.expressions_read(&[0]),
        index.unique().summarizing(),
        index.replica_identity(),
        identity.partial(&[0]),
    ];
    for index in impossible {
        assert_eq!(failure(build(table, &[index], options)), Some(InvalidArgument), "{index:?}");
    }
    assert_eq!(failure(build(table, &[identity, identity], options)), Some(InvalidArgument));
    assert_eq!(failure(build(table, &[identity], options.full_identity())), Some(InvalidArgument));
}

/// The stored form is free, as a missing value has another header than a formed one.
fn same_value(old: Value<'_>, new: Value<'_>) -> bool {
    old == new || old.bytes().is_some_and(|bytes| Some(bytes) == new.bytes())
}

#[test]
fn any_two_rows_of_random_tables() {
    let mut met = [0; 4];
    for_seeds(300, |rng| {
        let width = pick(rng, &[1, 3, 9, 20, 70]);
        let table = RandomTable::new(rng, 32768, width, 12);
        let usable = |&column: &u32| build(table.layout, &[Index::new(&[column])], Options::new(Released)).is_ok();
        let share = rng.f32();
        let keys: Vec<u32> = (0..width as u32).filter(usable).filter(|_| rng.f32() < share).collect();
        let indexes: Vec<_> = keys.chunks(3).map(Index::new).collect();
        let mut decider = build(table.layout, &indexes, Options::new(Expanded)).unwrap();
        for (line, old) in (1..).zip(&table.rows) {
            let other = &table.rows[rng.usize(..table.rows.len())];
            let share = pick(rng, &[0.0, 0.05, 1.0]);
            let new: Vec<_> =
                old.iter().zip(other).map(|(&old, &other)| if rng.f32() < share { other } else { old }).collect();
            let tuples = (table.page.view().tuple(line).unwrap(), Tuple::new(formed(table.layout, &new)).unwrap());
            let decision = decider.decide(&tuples.0, &tuples.1, |_| NO).unwrap();
            for (column, &change) in decision.columns.iter().enumerate() {
                assert_eq!(change != NotCompared, keys.contains(&(column as u32)));
                assert!(change == NotCompared || (change != Changed) == same_value(old[column], new[column]));
                met[change as usize] += 1;
            }
            assert_eq!(decision.can_be_hot, !decision.columns.contains(&Changed));
        }
    });
    assert!(met.iter().all(|&count| count > 100), "{met:?}");
}

#[test]
fn a_stream_is_the_same_image_exactly_if_it_decompresses_to_the_value() {
    let contents = b"abcabcabcXXXXXXXXXXXXXXXXXXXXX12345";
    let streams: [(_, _, &[u8]); 2] = [
        (Compression::Pglz, PGLZ, b"\x28abc\x03\x03X\x0f\x01\x0212\x00345"),
        (Compression::Lz4, LZ4, b"\x32abc\x03\x00\x1fX\x01\x00\x01\x5012345"),
    ];
    let mut decider = build(layout(&COLUMNS), &[Index::new(&[1])], Options::new(Expanded)).unwrap();
    let (table, mut same) = (layout(&COLUMNS), 0);
    for_seeds(10_000, |rng| {
        let (method, number, stream) = pick(rng, &streams);
        let (mut stream, mut plain, mut output) = (stream.to_vec(), *contents, [0; 35]);
        let at = rng.usize(..stream.len());
        match rng.u8(..4) {
            0 => stream.truncate(at),
            1 => stream.push(rng.u8(..2)),
            _ => stream[at] = rng.u8(..) >> rng.u8(..8),
        }
        let sound = method.decompress(&stream, &mut output).is_ok();
        if sound {
            plain = output;
        }
        if rng.bool() {
            plain[rng.usize(..35)] ^= 1;
        }
        let rows = [Value::Varlena(compressed(number, 35, &stream)), Value::Bytes(&plain)];
        let [old, new] = rows.map(|text| Tuple::new(formed(table, &values![1, text, 2])).unwrap());
        let hot = decider.start(&old, &new).map(|decision| decision.can_be_hot);
        assert_eq!(hot.is_err(), stream.is_empty(), "only the size of an empty stream is impossible");
        let hot = hot == Ok(true);
        assert_eq!(hot, sound && plain == output);
        same += usize::from(hot);
    });
    assert!(same > 500);
}

#[test]
fn damaged_tuples_are_read_only_within_their_bytes() {
    let (mut guarded, mut damaged) = (Guarded::new(), 0);
    let columns = [Column::INT2, Column::TEXT, Column::INT8, Column::new(-2, 1, false), Column::TEXT, Column::UUID];
    let table = layout(&columns);
    let mut decider = build(table, &[], Options::new(Expanded).all_columns()).unwrap();
    let long = bytes([7; 130]);
    for_seeds(10_000, |rng| {
        let text = pick(rng, &[NULL, "a".into(), long, toasted(), compressed_text()]);
        let sound = formed(table, &values![1i16, text, 2i64, "c\0", text, bytes([3; 16])]);
        let mut bytes = sound[..pick(&mut rng.fork(), &[sound.len(), rng.usize(24..sound.len())])].to_vec();
        let at = rng.usize(18..bytes.len());
        bytes[at] = rng.u8(..) >> rng.u8(..8);
        if let Ok(tuple) = Tuple::new(guarded.place(&bytes, Edge::End)) {
            let sound = Tuple::new(sound).unwrap();
            let [forward, backward] = [(&tuple, &sound), (&sound, &tuple)].map(|(old, new)| {
                decider
                    .decide(old, new, |_| None)
                    .map(|decision| decision.columns.to_vec())
                    .map_err(|error| error.kind())
            });
            assert_eq!(forward, backward);
            damaged += usize::from(forward == Err(Damaged));
        }
    });
    assert!(damaged > 1000);
}
