//! Quals and aggregates. They run only within a scan, so each includes fetching its columns.

use std::hint::black_box;

use heapscan::Result;
use heapscan::aggregate::{Accumulator, Function};
use heapscan::expr::{Comparison, Expr, NoOperators, Plan, Quantifier, Scalar};
use heapscan::scan::{PageScan, Scan};
use heapscan::simd::Backend;
use heapscan::tuple::{Numeric, Value};
use heapscan::types::Type;

use crate::kernels::{AllCommitted, collector};
use crate::tables::events::{ACCOUNT, AMOUNT, KIND, LATENCY, URL};
use crate::{Pass, Table, arena};

pub(crate) fn qual_int(table: &Table, backend: Backend) -> Pass<'_> {
    filter(table, backend, |plan| compare(plan, 1, Type::Int4, Comparison::Less, 100.into()))
}

pub(crate) fn qual_float(table: &Table, backend: Backend) -> Pass<'_> {
    filter(table, backend, |plan| compare(plan, LATENCY, Type::Float8, Comparison::Greater, 450f64.into()))
}

pub(crate) fn qual_short_list(table: &Table, backend: Backend) -> Pass<'_> {
    in_list(table, backend, 8)
}

pub(crate) fn qual_long_list(table: &Table, backend: Backend) -> Pass<'_> {
    in_list(table, backend, 200)
}

pub(crate) fn qual_text_equal(table: &Table, backend: Backend) -> Pass<'_> {
    filter(table, backend, is_purchase)
}

pub(crate) fn qual_like_substring(table: &Table, backend: Backend) -> Pass<'_> {
    filter(table, backend, |plan| url_like(plan, "%ab%"))
}

pub(crate) fn qual_like_general(table: &Table, backend: Backend) -> Pass<'_> {
    filter(table, backend, |plan| url_like(plan, "/shop/%a_b%"))
}

pub(crate) fn qual_like_two_words(table: &Table, backend: Backend) -> Pass<'_> {
    filter(table, backend, |plan| url_like(plan, "%ab%c%"))
}

pub(crate) fn qual_numeric(table: &Table, backend: Backend) -> Pass<'_> {
    let limit = Value::Bytes(Numeric::from(900).encode(Box::leak(Box::default())));
    filter(table, backend, |plan| compare(plan, AMOUNT, Type::Numeric, Comparison::Greater, limit))
}

pub(crate) fn qual_arithmetic(table: &Table, backend: Backend) -> Pass<'_> {
    filter(table, backend, |plan| {
        let (b, c, d) = (plan.column(1, Type::Int4)?, plan.column(2, Type::Int4)?, plan.column(3, Type::Int4)?);
        let product = plan.call(Scalar::MULTIPLY, &[b, c])?;
        plan.compare(product, Comparison::Less, d)
    })
}

pub(crate) fn qual_either(table: &Table, backend: Backend) -> Pass<'_> {
    filter(table, backend, |plan| {
        let low = compare(plan, 1, Type::Int4, Comparison::Less, 100.into())?;
        let high = compare(plan, 3, Type::Int4, Comparison::Greater, 900_000.into())?;
        plan.or([low, high])
    })
}

/// `CASE WHEN kind = 'purchase' THEN amount + amount ELSE amount END`
pub(crate) fn case_of_numerics(table: &Table, backend: Backend) -> Pass<'_> {
    let mut plan = plan(table);
    let (kind, amount) = (plan.column(KIND, Type::Text).unwrap(), plan.column(AMOUNT, Type::Numeric).unwrap());
    let purchase = plan.constant(Type::Text, "purchase".into()).unwrap();
    let is_purchase = plan.compare(kind, Comparison::Equal, purchase).unwrap();
    let doubled = plan.call(Scalar::ADD, &[amount, amount]).unwrap();
    let chosen = plan.case([(is_purchase, doubled)], Some(amount)).unwrap();
    run(table, backend, scan(&plan, backend), move |page, rows| {
        let _ = black_box(page.evaluate(chosen, rows, &mut NoOperators).unwrap());
    })
}

pub(crate) fn count_column(table: &Table, backend: Backend) -> Pass<'_> {
    aggregate(table, backend, plan(table), Function::Count, URL, Type::Text)
}

pub(crate) fn sum_int(table: &Table, backend: Backend) -> Pass<'_> {
    aggregate(table, backend, plan(table), Function::Sum, 3, Type::Int4)
}

pub(crate) fn max_int(table: &Table, backend: Backend) -> Pass<'_> {
    aggregate(table, backend, plan(table), Function::Max, 3, Type::Int4)
}

pub(crate) fn average_float(table: &Table, backend: Backend) -> Pass<'_> {
    aggregate(table, backend, plan(table), Function::Average, LATENCY, Type::Float8)
}

pub(crate) fn sum_numeric(table: &Table, backend: Backend) -> Pass<'_> {
    aggregate(table, backend, plan(table), Function::Sum, AMOUNT, Type::Numeric)
}

/// Snapshot tests, two quals, and three columns of the rows that are left.
pub(crate) fn scan_fixed(table: &Table, backend: Backend) -> Pass<'_> {
    const RETURNED: [usize; 3] = [0, 13, 14];
    let mut plan = plan(table);
    for (column, limit) in [(1, 500), (3, 200_000)] {
        let qual = compare(&mut plan, column, Type::Int4, Comparison::Less, limit.into()).unwrap();
        plan.filter(qual).unwrap();
    }
    RETURNED.into_iter().try_for_each(|column| plan.select(column)).unwrap();
    run(table, backend, scan(&plan, backend), |page, _| {
        for column in RETURNED {
            black_box(page.column(column).unwrap().datums());
        }
    })
}

/// `sum(amount) WHERE kind = 'purchase' AND account < 25000`
pub(crate) fn scan_mixed(table: &Table, backend: Backend) -> Pass<'_> {
    let mut plan = plan(table);
    for qual in [is_purchase(&mut plan), compare(&mut plan, ACCOUNT, Type::Int4, Comparison::Less, 25_000.into())] {
        plan.filter(qual.unwrap()).unwrap();
    }
    aggregate(table, backend, plan, Function::Sum, AMOUNT, Type::Numeric)
}

pub(crate) fn plan(table: &Table) -> Plan<'static> {
    Plan::new(table.layout, 16, &mut arena(Plan::memory_size(&table.layout, 16))).unwrap()
}

pub(crate) fn scan(plan: &Plan<'static>, backend: Backend) -> Scan<'static> {
    let mut scan = Scan::new(plan, backend, &mut arena(Scan::memory_size(plan))).unwrap();
    // As in the extension, rows that a kernel cannot decide are set aside.
    scan.hand_back_undecided();
    // A function that makes text, such as `upper`, would leave every row undecided without this.
    scan.set_decompression_buffer(vec![0; 64 * 1024].leak());
    scan
}

fn compare<'a>(plan: &mut Plan<'a>, column: usize, ty: Type, comparison: Comparison, value: Value<'a>) -> Result<Expr> {
    let (column, constant) = (plan.column(column, ty)?, plan.constant(ty, value)?);
    plan.compare(column, comparison, constant)
}

fn is_purchase(plan: &mut Plan<'_>) -> Result<Expr> {
    compare(plan, KIND, Type::Text, Comparison::Equal, "purchase".into())
}

fn url_like<'a>(plan: &mut Plan<'a>, pattern: &'a str) -> Result<Expr> {
    let (url, pattern) = (plan.column(URL, Type::Text)?, plan.constant(Type::Text, pattern.into())?);
    plan.call(Scalar::LIKE, &[url, pattern])
}

pub(crate) fn in_list(table: &Table, backend: Backend, length: i32) -> Pass<'_> {
    let mut plan = plan(table);
    let column = plan.column(1, Type::Int4).unwrap();
    let qual = plan.quantified(column, Comparison::Equal, Quantifier::Any, Type::Int4).unwrap();
    plan.filter(qual).unwrap();
    let (mut scan, items) = (scan(&plan, backend), (0..length).map(|item| (item * 5).into()));
    scan.bind_list(qual, items, &mut arena(Scan::list_memory_size(length as usize))).unwrap();
    run(table, backend, scan, |_, _| ())
}

pub(crate) fn filter(
    table: &Table,
    backend: Backend,
    qual: impl FnOnce(&mut Plan<'static>) -> Result<Expr>,
) -> Pass<'_> {
    let mut plan = plan(table);
    qual(&mut plan).and_then(|qual| plan.filter(qual)).unwrap();
    run(table, backend, scan(&plan, backend), |_, _| ())
}

fn aggregate<'t>(
    table: &'t Table,
    backend: Backend,
    mut plan: Plan<'static>,
    function: Function,
    column: usize,
    ty: Type,
) -> Pass<'t> {
    let (argument, mut accumulator) = (plan.column(column, ty).unwrap(), Accumulator::new(function, ty).unwrap());
    run(table, backend, scan(&plan, backend), move |page, rows| {
        page.fold(&mut accumulator, Some(argument), rows, &mut NoOperators).unwrap();
    })
}

/// Scans as a host would, prefetching each next page, and counts the rows that pass.
pub(crate) fn run<'t>(
    table: &'t Table,
    backend: Backend,
    mut scan: Scan<'static>,
    mut consume: impl FnMut(&mut PageScan<'_>, u64) + 't,
) -> Pass<'t> {
    let mut collector = collector(backend);
    Box::new(move || {
        let (mut pages, mut passed) = (table.pages().peekable(), 0);
        while let Some(page) = pages.next() {
            let mut page = scan.page(page, &mut collector, &mut AllCommitted).unwrap();
            if let Some(&next) = pages.peek() {
                page.prefetch(next);
            }
            while let Some(found) = page.next_batch(&mut NoOperators).unwrap() {
                consume(&mut page, found.rows);
                passed += u64::from(found.rows.count_ones());
            }
        }
        passed
    })
}
