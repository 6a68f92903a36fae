//! CASE, COALESCE, NULLIF, GREATEST and LEAST.

use heapscan::ErrorKind::{BufferTooSmall, InvalidArgument, TypeMismatch};
use heapscan::expr::{Comparison, Expr, NoOperators, Plan, Quantifier, Scalar, Test};
use heapscan::tuple::Numeric;
use heapscan::types::Type::{self, Bool, Int2, Int4, Text};
use heapscan::vector::Values;

use crate::support::table::{Table, bind_list, scan};
use crate::support::values::{NULL, compressed_text, numeric, toasted, values};
use crate::support::{failure, on_all_backends};

fn shown(values: &Values<'_>, row: usize) -> String {
    let text = match values.ty() {
        Text => values.get::<&str>(row).map(|text| text.map(str::to_owned)),
        Bool => values.get::<bool>(row).map(|truth| truth.map(|truth| truth.to_string())),
        Type::Numeric => values.get::<Numeric>(row).map(|value| value.map(|value| format!("{:?}", value.finite()))),
        _ => values.get::<i64>(row).map(|number| number.map(|number| number.to_string())),
    };
    text.map_or("?".into(), |text| text.unwrap_or("NULL".into()))
}

/// Each row's value. The odd rows are evaluated first, and must survive the others.
fn results(table: &Table, plan: &Plan<'static>, expr: Expr) -> String {
    on_all_backends(|backend| {
        let mut scan = scan(plan, backend);
        scan.set_decompression_buffer(vec![0; 64].leak());
        let mut page = table.start(&mut scan);
        let rows = page.batch(0, &mut NoOperators).unwrap().rows;
        let _ = page.evaluate(expr, rows & 0xaaaa, &mut NoOperators).unwrap();
        let [values] = page.values([expr], rows, &mut NoOperators).unwrap();
        heapscan::mask::rows(rows).map(|row| shown(&values, row)).collect::<Vec<_>>().join(" ")
    })
}

#[test]
fn case_evaluates_only_what_a_row_gets_to() {
    let (yes, no) = (true, false);
    let table = Table::new(&[
        (Bool, &values![yes, no, NULL, no, yes, no]),
        (Int2, &values![1i16, i16::MIN, 2i16, 3i16, i16::MIN, NULL]),
    ]);
    let (mut plan, [flag, number]) = table.plan();
    // This fails for the smallest number.
    let negated = plan.call(Scalar::NEGATE, &[number]).unwrap();
    let guarded = plan.case([(flag, negated)], Some(number)).unwrap();
    assert_eq!(results(&table, &plan, guarded), "-1 -32768 2 3 ? NULL");
    let limit = plan.constant(Int2, (-3i16).into()).unwrap();
    let is_small = plan.call(Scalar::GREATER, &[negated, limit]).unwrap();
    let without_else = plan.case([(flag, number), (is_small, negated)], None).unwrap();
    assert_eq!(results(&table, &plan, without_else), "1 ? -2 NULL -32768 NULL");
    let truths = plan.case([(flag, flag)], Some(is_small)).unwrap();
    assert_eq!(results(&table, &plan, truths), "true ? true false true NULL");
}

#[test]
fn text_is_chosen_from_the_page_the_buffer_and_constants() {
    let table = Table::new(&[
        (Text, &values!["a", NULL, NULL, compressed_text(), toasted(), "b", NULL]),
        (Text, &values![toasted(), "c", NULL, "d", "e", "b", NULL]),
    ]);
    let (mut plan, [first, second]) = table.plan();
    let default = plan.constant(Text, "none".into()).unwrap();
    let some = plan.coalesce([first, second, default]).unwrap();
    assert_eq!(results(&table, &plan, some), "a c none abababababab ? b none");
    let unless_equal = plan.null_if(second, first).unwrap();
    assert_eq!(results(&table, &plan, unless_equal), "? c NULL d e NULL NULL");
}

/// With no buffer and no steps, a row that had to be unpacked would be undecided.
#[test]
fn a_value_that_is_only_passed_on_stays_packed() {
    let table = Table::of(Text, &values![compressed_text(), toasted(), NULL]);
    let (mut plan, [text]) = table.plan();
    let empty = plan.constant(Text, "".into()).unwrap();
    let yes = plan.constant(Bool, true.into()).unwrap();
    let filled = plan.coalesce([text, empty]).unwrap();
    let nested = plan.null_if(filled, empty).unwrap();
    let chosen = plan.case([(yes, text)], None).unwrap();
    let is_blank = plan.call(Scalar::EQUAL, &[filled, empty]).unwrap();
    let are_null = [nested, chosen].map(|choice| plan.is(choice, Test::Null).unwrap());
    for test in [is_blank, are_null[0], are_null[1]] {
        assert_eq!(table.answers_with(&plan, test, |scan| scan.set_work_limit(0)), "FFT");
    }
}

#[test]
fn a_value_that_was_passed_on_is_unpacked_from_its_own_origin_once() {
    let table = Table::new(&[
        (Text, &values![compressed_text(), NULL, NULL, "a"]),
        (Text, &values!["b", compressed_text(), NULL, compressed_text()]),
    ]);
    let (mut plan, [first, second]) = table.plan();
    let packed = plan.constant(Text, compressed_text()).unwrap();
    let inner = plan.coalesce([second, packed]).unwrap();
    let outer = plan.coalesce([first, inner]).unwrap();
    assert_eq!(results(&table, &plan, outer), "abababababab abababababab abababababab a");

    // Comparing with an empty text takes no step, so 12 for each of the three values are all.
    let empty = plan.constant(Text, "".into()).unwrap();
    let again = plan.coalesce([outer]).unwrap();
    let tests = [outer, again].map(|text| plan.call(Scalar::LESS, &[empty, text]).unwrap());
    let both = plan.and(tests).unwrap();
    let within = |steps| {
        table.answers_with(&plan, both, |scan| {
            scan.set_work_limit(steps);
            scan.set_decompression_buffer(vec![0; 64].leak());
        })
    };
    assert_eq!([within(36), within(35)], ["TTTT", "TT?T"]);
}

#[test]
fn extremes_ignore_nulls_and_keep_the_first_of_a_tie() {
    let table = Table::new(&[
        (Type::Numeric, &[numeric("1.0"), numeric("2.5"), NULL, numeric("-7"), NULL, numeric("NaN")]),
        (Type::Numeric, &[numeric("1.00"), numeric("3"), numeric("4"), NULL, NULL, numeric("5")]),
    ]);
    let (mut plan, [left, right]) = table.plan();
    let (greatest, least) = (plan.greatest(left, right).unwrap(), plan.least(left, right).unwrap());
    assert_eq!(results(&table, &plan, greatest), "Some((10, 1)) Some((3, 0)) Some((4, 0)) Some((-7, 0)) NULL None");
    assert_eq!(
        results(&table, &plan, least),
        "Some((10, 1)) Some((25, 1)) Some((4, 0)) Some((-7, 0)) NULL Some((5, 0))"
    );
}

#[test]
fn a_refused_choice_changes_nothing() {
    let table = Table::new(&[(Int4, &values![1]), (Text, &values!["a"])]);
    let (mut plan, [number, text]) = table.plan();
    assert_eq!(failure(plan.coalesce([number, text])), Some(TypeMismatch));
    assert_eq!(failure(plan.case([(number, text)], None)), Some(TypeMismatch));
    assert_eq!(failure(plan.null_if(number, text)), Some(TypeMismatch));
    assert_eq!(failure(plan.coalesce([])), Some(InvalidArgument));
    // All but one of the plan's 16 nodes.
    (2..15).for_each(|_| _ = plan.parameter(Int4).unwrap());
    assert_eq!(failure(plan.greatest(number, number)), Some(BufferTooSmall));
    let last = plan.coalesce([number]).unwrap();
    assert_eq!(results(&table, &plan, last), "1");
}

#[test]
fn a_null_choice_meets_a_list_that_cannot_be_read() {
    let table = Table::of(Text, &values!["a", NULL]);
    let (mut plan, [text]) = table.plan();
    let chosen = plan.coalesce([text]).unwrap();
    let listed = plan.quantified(chosen, Comparison::Equal, Quantifier::Any, Text).unwrap();
    assert_eq!(table.answers_with(&plan, listed, |scan| bind_list(scan, listed, &[toasted()]).unwrap()), "?N");
}
