//! Whole scans: batches, undecided rows, and constants that change.

use heapscan::ErrorKind::{InvalidArgument, Undecided};
use heapscan::expr::Comparison::{Equal, GreaterOrEqual, Less};
use heapscan::expr::{NoOperators, Quantifier};
use heapscan::mask::rows;
use heapscan::simd::Backend;
use heapscan::tuple::Value;
use heapscan::types::Type::{Bool, Int4, Text};
use heapscan::visibility::HintsOnly;

use crate::support::host::{XMAX_INVALID, XMIN_INVALID, collector, snapshot};
use crate::support::table::{Table, bind_list, scan};
use crate::support::values::{NULL, bytes, values};
use crate::support::{blame, failure};

#[test]
fn a_scan_returns_the_visible_rows_that_pass() {
    let (numbers, names): (Vec<_>, Vec<_>) =
        (0..200).map(|row| (Value::from(row), bytes(format!("row {row}")))).unzip();
    let mut table = Table::new(&[(Int4, &numbers), (Text, &names)]);
    // Row 128 is aborted, and its text is not even well formed.
    let aborted = table.page.position(129);
    table.page.put(aborted + 20, (XMIN_INVALID | XMAX_INVALID).to_le_bytes());
    table.page.put(aborted + 28, [0xff]);
    let (mut plan, [number]) = table.plan();
    for (comparison, limit) in [(GreaterOrEqual, 126), (Less, 130)] {
        let limit = plan.constant(Int4, limit.into()).unwrap();
        plan.compare(number, comparison, limit).and_then(|qual| plan.filter(qual)).unwrap();
    }
    plan.select(1).unwrap();
    for backend in Backend::available() {
        let (mut scan, mut returned) = (scan(&plan, backend), Vec::new());
        let mut page = scan.page(table.page.view(), &mut collector(snapshot(), 4, backend), &mut HintsOnly).unwrap();
        page.prefetch(table.page.view());
        while let Some(found) = page.next_batch(&mut NoOperators).unwrap() {
            let names = page.column(1).unwrap();
            returned.extend(rows(found.rows).map(|row| (found.batch, bytes(names.value(row).bytes().unwrap()))));
        }
        assert_eq!(returned, [(1, names[126]), (1, names[127]), (2, names[129])]);
        let backward = [19, 3, 2, 1, 0].map(|batch| page.batch(batch, &mut NoOperators).unwrap().rows);
        assert_eq!(backward, [0, 0, 0b10, 0b11 << 62, 0]);
        assert_eq!(failure(page.evaluate(number, 1, &mut NoOperators)), Some(InvalidArgument));
    }
}

#[test]
fn listed_lines_lie_side_by_side_in_their_order() {
    let numbers: Vec<_> = (1..=200).map(|line| if line % 9 == 0 { NULL } else { Value::from(line) }).collect();
    let mut table = Table::of(Int4, &numbers);
    table.page.put(table.page.position(100) + 22, [9]);
    let (mut plan, [number]) = table.plan();
    let limit = plan.constant(Int4, 150.into()).unwrap();
    plan.compare(number, Less, limit).and_then(|qual| plan.filter(qual)).unwrap();
    let lines: Vec<u16> = (1..200).rev().step_by(2).collect();
    let expected: Vec<_> = lines.iter().copied().filter(|&line| line < 150 && line % 9 != 0).collect();
    for backend in Backend::available() {
        let (mut scan, mut returned) = (scan(&plan, backend), Vec::new());
        let mut page = scan.lines(table.page.view(), &lines).unwrap();
        while let Some(found) = page.next_batch(&mut NoOperators).unwrap() {
            for row in rows(found.rows) {
                returned.push(lines[64 * found.batch + row]);
                assert_eq!(page.column(0).unwrap().datums()[row], lines[64 * found.batch + row].into());
            }
        }
        assert_eq!(returned, expected);
        page.move_to_lines(table.page.view(), &[7, 100]).unwrap();
        assert_eq!(blame(page.next_batch(&mut NoOperators)), Some((heapscan::ErrorKind::Damaged, 2)));
        for wrong in [&[1, 0][..], &[201], &[1; 201]] {
            assert_eq!(failure(page.move_to_lines(table.page.view(), wrong)), Some(InvalidArgument));
            assert_eq!(page.next_batch(&mut NoOperators), Ok(None));
        }
    }
}

#[test]
fn undecided_visibility_is_an_error_that_names_the_line() {
    let mut table = Table::of(Int4, &values![1, 2]);
    table.page.put(table.page.position(2), [90]);
    table.page.put(table.page.position(2) + 20, XMAX_INVALID.to_le_bytes());
    let ((plan, []), backend) = (table.plan(), Backend::detect());
    let mut collector = collector(snapshot(), 4, backend);
    assert_eq!(
        blame(scan(&plan, backend).page(table.page.view(), &mut collector, &mut HintsOnly)),
        Some((Undecided, 2))
    );
}

#[test]
fn each_scan_rebinds_its_own_constants() {
    let table = Table::of(Int4, &values![1, 2, 3]);
    let (mut plan, [column]) = table.plan();
    let limit = plan.constant(Int4, 2.into()).unwrap();
    let below = plan.compare(column, Less, limit).unwrap();
    for backend in Backend::available() {
        let mut scan = scan(&plan, backend);
        assert_eq!(table.letters(&mut scan, below), "TFF");
        for (value, expected) in [(3.into(), "TTF"), (NULL, "NNN"), (0.into(), "FFF")] {
            scan.bind(limit, value).unwrap();
            assert_eq!(table.letters(&mut scan, below), expected);
        }
        scan.unbind(limit).unwrap();
        assert_eq!(table.letters(&mut scan, below), "???");
    }
}

#[test]
fn a_parameter_is_awaited_only_once_a_row_reaches_it() {
    let table = Table::new(&[(Bool, &values![false, true]), (Int4, &values![1, 2])]);
    let (mut plan, [flag, number]) = table.plan();
    let parameter = plan.parameter(Int4).unwrap();
    let equal = plan.compare(number, Equal, parameter).unwrap();
    let list = plan.quantified(number, Equal, Quantifier::Any, Int4).unwrap();
    let all = plan.and([flag, equal, list]).unwrap();
    for backend in Backend::available() {
        let mut scan = scan(&plan, backend);
        let step =
            |scan: &mut heapscan::scan::Scan<'_>| (table.letters(scan, all), scan.awaits(parameter), scan.awaits(list));
        assert!(!scan.awaits(parameter));
        assert_eq!(step(&mut scan), ("F?".into(), true, false));
        scan.bind(parameter, 1.into()).unwrap();
        assert_eq!(step(&mut scan), ("FF".into(), false, false));
        scan.bind(parameter, 2.into()).unwrap();
        assert_eq!(step(&mut scan), ("F?".into(), false, true));
        bind_list(&mut scan, list, &values![2]).unwrap();
        assert_eq!(step(&mut scan), ("FT".into(), false, false));
    }
}
