//! What a plan refuses, and its limits.

use heapscan::ErrorKind::{BufferTooSmall, Damaged, InvalidArgument, LimitExceeded, TypeMismatch};
use heapscan::expr::Comparison::Equal;
use heapscan::expr::{Expr, MAX_DEPTH, MAX_LIST_LENGTH, MAX_NODES, Plan, Quantifier, Scalar, Test};
use heapscan::simd::Backend;
use heapscan::tuple::Column;
use heapscan::types::Type::*;

use crate::support::table::{Table, bind_list, plan, scan};
use crate::support::values::{NULL, values};
use crate::support::{arena, failure, layout};

#[test]
fn mistakes_are_refused_and_take_no_room() {
    let mut plan = plan(layout(&[Column::INT4, Column::TEXT, Column::INT4.dropped()]), 3);
    let (number, text) = (plan.column(0, Int4).unwrap(), plan.column(1, Text).unwrap());
    let mismatches = [
        plan.column(0, Int8),
        plan.column(1, Uuid),
        plan.column(2, Int4),
        plan.constant(Int2, 40_000.into()),
        plan.constant(Bool, 2.into()),
        plan.constant(Text, 1.into()),
        plan.constant(Uuid, "short".into()),
        plan.compare(number, Equal, text),
        plan.distinct(number, text),
        plan.quantified(number, Equal, Quantifier::Any, Float4),
        plan.call(Scalar::LIKE, &[number, text]),
        plan.call(Scalar::ADD, &[text, text]),
        plan.cast(number, Int2),
        plan.is(number, Test::True),
        plan.not(number),
        plan.and([number]),
    ];
    assert_eq!(mismatches.map(failure), [Some(TypeMismatch); 16]);
    assert_eq!(failure(plan.filter(number)), Some(TypeMismatch));
    assert_eq!([plan.column(3, Int4), plan.not(Expr::from_number(2))].map(failure), [Some(InvalidArgument); 2]);
    assert_eq!(failure(plan.constant(Numeric, "odd".into())), Some(Damaged));
    assert_eq!(plan.column(0, Int4), Ok(number));
    assert_eq!(plan.is(text, Test::Null), Ok(Expr::from_number(2)));
    assert_eq!(failure(plan.parameter(Int4)), Some(BufferTooSmall));
}

/// Each level uses the one below twice, so this also ends only if a node is evaluated once.
#[test]
fn the_deepest_expression_runs_and_a_deeper_one_is_refused() {
    let mut plan = plan(layout(&[Column::BOOL]), 200);
    let mut expr = plan.column(0, Bool).unwrap();
    for _ in 1..MAX_DEPTH {
        expr = plan.and([expr, expr]).unwrap();
    }
    assert_eq!(failure(plan.not(expr)), Some(LimitExceeded));
    assert_eq!(Table::of(Bool, &values![true, false, NULL]).answers(&plan, expr), "TFN");
}

#[test]
fn the_largest_plan_runs_and_a_larger_one_is_refused() {
    let layout = layout(&[Column::INT4]);
    assert_eq!(failure(Plan::new(layout, MAX_NODES + 1, &mut arena(0))), Some(LimitExceeded));
    let mut plan = plan(layout, MAX_NODES);
    let column = plan.column(0, Int4).unwrap();
    let tests: Vec<_> = (0..4095)
        .map(|number| {
            plan.constant(Int4, number.into()).and_then(|number| plan.compare(column, Equal, number)).unwrap()
        })
        .collect();
    let any = plan.or(tests).unwrap();
    assert_eq!(any.number() as usize, MAX_NODES - 1);
    assert_eq!(Table::of(Int4, &values![0, 4094, 4095]).answers(&plan, any), "TTF");
}

#[test]
fn a_refused_binding_keeps_the_old_one() {
    let table = Table::of(Int4, &values![1, 2]);
    let (mut plan, [column]) = table.plan();
    let list = plan.quantified(column, Equal, Quantifier::Any, Int4).unwrap();
    let mut scan = scan(&plan, Backend::detect());
    bind_list(&mut scan, list, &values![2]).unwrap();
    let too_many = std::iter::repeat_n(NULL, MAX_LIST_LENGTH + 1);
    assert_eq!(failure(scan.bind_list(list, too_many, &mut arena(0))), Some(LimitExceeded));
    assert_eq!(failure(bind_list(&mut scan, list, &values![1, "text"])), Some(TypeMismatch));
    let misdirected = [bind_list(&mut scan, column, &[]), scan.bind(column, 1.into()), scan.bind(list, 1.into())];
    assert_eq!(misdirected.map(failure), [Some(InvalidArgument); 3]);
    assert_eq!(table.letters(&mut scan, list), "FT");
}
