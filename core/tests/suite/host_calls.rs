//! Functions that the host computes between calls.

use heapscan::ErrorKind::{InvalidArgument, TypeMismatch};
use heapscan::expr::{NoOperators, Scalar};
use heapscan::simd::Backend;
use heapscan::tuple::Value;
use heapscan::types::Type::{self, Bool, Int4, Text};

use crate::support::failure;
use crate::support::table::{Table, scan};
use crate::support::values::{NULL, long_numeric, numeric, toasted, values};

#[test]
fn a_call_is_wanted_only_by_the_rows_that_reach_it() {
    let table = Table::new(&[(Bool, &values![true, false, false, false, false]), (Int4, &values![1, 2, NULL, 4, 5])]);
    let (mut plan, [flag, number]) = table.plan();
    // flag OR outer(inner(number)) = 'yes'
    let inner = plan.host_call(Int4, &[number]).unwrap();
    let outer = plan.host_call(Text, &[inner]).unwrap();
    let yes = plan.constant(Text, "yes".into()).unwrap();
    let is_yes = plan.call(Scalar::EQUAL, &[outer, yes]).unwrap();
    let either = plan.or([flag, is_yes]).unwrap();
    let mut scan = scan(&plan, Backend::detect());
    scan.set_decompression_buffer(vec![0; 8].leak());
    let mut page = table.start(&mut scan);
    // The second round must not see what the first was given.
    for _ in 0..2 {
        let rows = page.batch(0, &mut NoOperators).unwrap().rows;
        assert_eq!(page.evaluate(either, rows, &mut NoOperators).unwrap().undecided, 0b11010);
        assert_eq!((page.wanted(inner), page.wanted(outer)), (Ok(0b11010), Ok(0)));
        assert_eq!(failure(page.supply(inner, 0b1, |_| NULL)), Some(InvalidArgument));
        assert_eq!(failure(page.supply(inner, 0b10, |_| "text".into())), Some(TypeMismatch));
        page.supply(inner, 0b11010, |row| if row == 3 { NULL } else { Value::from(row as i32) }).unwrap();

        assert_eq!(page.evaluate(either, rows, &mut NoOperators).unwrap().undecided, 0b10010);
        assert_eq!((page.wanted(inner), page.wanted(outer)), (Ok(0), Ok(0b10010)));
        let [arguments] = page.values([inner], 0b10010, &mut NoOperators).unwrap();
        assert_eq!((arguments.get(1), arguments.get(4)), (Ok(Some(1)), Ok(Some(4))));
        page.supply(outer, 0b10010, |row| if row == 1 { "no" } else { "yes" }.into()).unwrap();

        let outcome = page.evaluate(either, rows, &mut NoOperators).unwrap();
        assert_eq!((outcome.truth, outcome.nulls, outcome.undecided), (0b10001, 0b01100, 0));
    }
    assert_eq!(failure(page.wanted(either)), Some(InvalidArgument));
}

#[test]
fn a_value_that_cannot_be_held_leaves_its_row_undecided() {
    let table = Table::of(Int4, &values![1, 2, 3, 4]);
    let texts = values!["fits", "is too long", toasted(), NULL];
    let numerics = [numeric("1.5"), long_numeric(), toasted(), NULL];
    for (ty, given) in [(Text, texts), (Type::Numeric, numerics)] {
        let (mut plan, [number]) = table.plan();
        let call = plan.host_call(ty, &[number]).unwrap();
        let mut scan = scan(&plan, Backend::detect());
        scan.set_decompression_buffer(vec![0; 8].leak());
        let mut page = table.start(&mut scan);
        let rows = page.batch(0, &mut NoOperators).unwrap().rows;
        let _ = page.evaluate(call, rows, &mut NoOperators).unwrap();
        page.supply(call, 0b0111, |row| given[row]).unwrap();
        assert_eq!(page.evaluate(call, rows, &mut NoOperators).unwrap().undecided, 0b1110);
        assert_eq!(page.wanted(call), Ok(0), "a host's loop must end");
    }
}
