//! Three-valued logic, and undecided rows within it.

use heapscan::expr::Comparison::Equal;
use heapscan::expr::Test;
use heapscan::types::Type::{Bool, Int4, Int8, Other, Text};

use crate::support::table::Table;
use crate::support::values::{NULL, toasted, values};

#[test]
fn truth_tables() {
    let left = values![true, true, true, false, false, false, NULL, NULL, NULL];
    let table = Table::new(&[(Bool, &left), (Bool, &values![true, false, NULL].repeat(3))]);
    let (mut plan, [a, b]) = table.plan();
    for (expr, expected) in [
        (Ok(a), "TTTFFFNNN"),
        (plan.not(a), "FFFTTTNNN"),
        (plan.and([a, b]), "TFNFFFNFN"),
        (plan.or([a, b]), "TTTTFNTNN"),
        (plan.and([]), "TTTTTTTTT"),
        (plan.or([]), "FFFFFFFFF"),
        (plan.is(a, Test::True), "TTTFFFFFF"),
        (plan.is(a, Test::False), "FFFTTTFFF"),
        (plan.is(a, Test::Null), "FFFFFFTTT"),
        (plan.distinct(a, b), "FTTTFTTTF"),
        (plan.or([a, b]).and_then(|either| plan.not(either)), "FFFFTNFNN"),
        (plan.and([a, b]).and_then(|both| plan.is(both, Test::Null)), "FFTFFFTFT"),
    ] {
        assert_eq!(table.answers(&plan, expr.unwrap()), expected, "{expr:?}");
    }
}

#[test]
fn distinct_treats_null_as_a_value() {
    let table = Table::new(&[(Int4, &values![1, 1, 1, NULL, NULL]), (Int8, &values![1, 2, NULL, 1, NULL])]);
    let (mut plan, [a, b]) = table.plan();
    let distinct = plan.distinct(a, b).unwrap();
    assert_eq!(table.answers(&plan, distinct), "FTTTF");
}

#[test]
fn a_null_test_needs_no_contents() {
    for ty in [Text, Other] {
        let table = Table::of(ty, &[toasted(), NULL]);
        let (mut plan, [column]) = table.plan();
        let is_null = plan.is(column, Test::Null).unwrap();
        assert_eq!(table.answers(&plan, is_null), "FT");
    }
}

#[test]
fn a_row_is_undecided_only_if_evaluation_reaches_the_cause() {
    let table = Table::new(&[(Bool, &values![true, false, NULL]), (Text, &[toasted(); 3])]);
    let (mut plan, [flag, text]) = table.plan();
    let unknown = plan.compare(text, Equal, text).unwrap();
    for (expr, expected) in [
        (plan.and([flag, unknown]), "?F?"),
        (plan.or([flag, unknown]), "T??"),
        (plan.and([unknown, flag]), "???"),
        (plan.not(unknown), "???"),
        (plan.is(unknown, Test::Null), "???"),
        (plan.compare(flag, Equal, unknown), "???"),
    ] {
        assert_eq!(table.answers(&plan, expr.unwrap()), expected, "{expr:?}");
    }
}

#[test]
fn a_shared_operand_is_right_for_rows_that_it_first_skipped() {
    let table = Table::new(&[(Bool, &values![true, true, false, false]), (Int4, &values![1, 2, 1, 2])]);
    let (mut plan, [flag, number]) = table.plan();
    let one = plan.constant(Int4, 1.into()).unwrap();
    let is_one = plan.compare(number, Equal, one).unwrap();
    let both = plan.and([flag, is_one]).unwrap();
    let either = plan.or([both, is_one]).unwrap();
    assert_eq!(table.answers(&plan, either), "TFTF");
}
