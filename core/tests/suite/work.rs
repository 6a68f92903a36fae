//! The bound on a call's work.

use heapscan::expr::Comparison::{Equal, Less};
use heapscan::expr::Scalar;
use heapscan::expr::{Expr, NoOperators, Plan, Quantifier};
use heapscan::simd::Backend;
use heapscan::tuple::Value;
use heapscan::types::Type::Text;

use crate::support::table::{Table, bind_list, scan};
use crate::support::values::{bytes, compressed_text};

fn limited(table: &Table, plan: &Plan<'static>, expr: Expr, steps: u64) -> String {
    table.answers_with(plan, expr, |scan| {
        scan.set_work_limit(steps);
        scan.set_decompression_buffer(vec![0; 4096].leak());
    })
}

#[test]
fn a_slow_like_stops_within_a_row() {
    let long = bytes("a".repeat(3999) + "c");
    let table = Table::of(Text, &[long, "b".into(), long]);
    let run = "a".repeat(1000);
    // The first is slow in the matcher, and the second in the search for a literal.
    for pattern in [format!("%{run}_a"), format!("%{run}b{run}%")] {
        let (mut plan, [column]) = table.plan();
        let pattern = plan.constant(Text, bytes(pattern)).unwrap();
        let like = plan.call(Scalar::LIKE, &[column, pattern]).unwrap();
        assert_eq!(limited(&table, &plan, like, 100_000), "?F?");
        assert_eq!(limited(&table, &plan, like, 100_000_000), "FFF");
    }
}

#[test]
fn a_value_is_decompressed_once_for_all_who_read_it() {
    let table = Table::of(Text, &[compressed_text(); 10]);
    let (mut plan, [column]) = table.plan();
    // Comparing with an empty text takes no step, so all ten times twelve go to decompressing.
    let empty = plan.constant(Text, "".into()).unwrap();
    let tests = [(); 3].map(|()| plan.compare(empty, Less, column).unwrap());
    let all = plan.and(tests).unwrap();
    assert_eq!(limited(&table, &plan, all, 120), "TTTTTTTTTT");
    assert_eq!(limited(&table, &plan, all, 119), "TTTTTTTTT?");
}

#[test]
fn long_constants_and_lists_are_charged_too() {
    let long = bytes("a".repeat(3000));
    let table = Table::of(Text, &[long; 3]);
    let (mut plan, [column]) = table.plan();
    let constant = plan.constant(Text, long).unwrap();
    for comparison in [Equal, Less] {
        let compared = plan.compare(column, comparison, constant).unwrap();
        assert!(limited(&table, &plan, compared, 7000).ends_with(['?']));
        assert!(!limited(&table, &plan, compared, 9000).contains('?'));
    }
    let member = plan.quantified(column, Equal, Quantifier::Any, Text).unwrap();
    let items: Vec<Value<'_>> = (2991..=3000).map(|length| bytes("a".repeat(length))).collect();
    for (steps, expected) in [(1000, "???"), (100_000, "TTT")] {
        let answers = table.answers_with(&plan, member, |scan| {
            scan.set_work_limit(steps);
            bind_list(scan, member, &items).unwrap();
        });
        assert_eq!(answers, expected);
    }
}

#[test]
fn each_call_has_the_whole_limit() {
    let table = Table::of(Text, &[compressed_text(); 2]);
    let (mut plan, [column]) = table.plan();
    let empty = plan.constant(Text, "".into()).unwrap();
    let less = plan.compare(empty, Less, column).unwrap();
    let mut scan = scan(&plan, Backend::detect());
    scan.set_work_limit(12);
    scan.set_decompression_buffer(vec![0; 100].leak());
    let mut page = table.start(&mut scan);
    assert_eq!(page.batch(0, &mut NoOperators).unwrap().rows, 0b11);
    for row in [0b01, 0b10] {
        assert_eq!(page.evaluate(less, row, &mut NoOperators).unwrap().truth, row);
    }
}
