//! B-tree pages. The extension's tests hold the same kernels against the server's indexes.

use heapscan::ErrorKind;
use heapscan::btree::{BtreePage, Entry, IndexRows, KeyPart, Matches, Step};
use heapscan::expr::{Comparison, NoOperators, Plan};
use heapscan::scan::Scan;
use heapscan::simd::Backend;
use heapscan::tidbitmap::tid;
use heapscan::tuple::Column;
use heapscan::types::Type;

use crate::support::btree::{btree_page, leaf_tuple, pivot};
use crate::support::{arena, layout};

fn key(value: i64) -> [KeyPart; 1] {
    [KeyPart::integer(Type::Int4, value).unwrap()]
}

#[test]
fn a_descent_goes_left_of_a_pivot_only_if_its_key_lies_there_too() {
    let bytes =
        btree_page(&[pivot(90, 0, false), pivot(0, 1, false), pivot(10, 2, false), pivot(20, 3, true)], false, 7);
    let page = BtreePage::new(&bytes).unwrap();
    for (value, wanted) in [(i64::MIN, 1), (9, 1), (10, 2), (20, 2), (21, 3), (89, 3)] {
        assert!(matches!(page.search(&key(value), None), Ok(Step::Down { child, .. }) if child == wanted), "{value}");
    }
    assert_eq!(page.search(&key(15), None), Ok(Step::Down { child: 2, share: Some(u16::MAX / 2) }));
    assert_eq!(page.search(&key(90), None), Ok(Step::Right(7)));
}

#[test]
fn matches_go_on_after_a_full_buffer_and_on_the_next_leaf() {
    let tids = [tid(1, 1), tid(70_000, 2), tid(70_000, 3)];
    let tuples = [pivot(5, 0, true), leaf_tuple(4, &tids[..1]), leaf_tuple(5, &tids[..1]), leaf_tuple(5, &tids[1..])];
    let mut bytes = btree_page(&tuples, true, 9);
    let page = BtreePage::new(&bytes).unwrap();
    let mut found = [Entry::default(); 2];
    assert_eq!(page.search(&key(5), None), Ok(Step::Leaf { first: 3, more: Some(9) }));
    assert_eq!(page.matches(&key(5), 3, true, &mut found), Ok(Matches { count: 1, rest: Some(4) }));
    assert_eq!(page.matches(&key(5), 4, true, &mut found), Ok(Matches { count: 2, rest: None }));
    assert_eq!(found.map(|entry| entry.tid), tids[1..]);

    // Line 4 is marked as dead.
    bytes[24 + 3 * 4 + 2] |= 1;
    let page = BtreePage::new(&bytes).unwrap();
    let counts = [true, false].map(|skips_dead| page.matches(&key(5), 4, skips_dead, &mut found).unwrap().count);
    assert_eq!(counts, [0, 2]);
    assert_eq!(page.root().unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn index_tuples_are_an_input() {
    let tuples: Vec<_> = (0..100).map(|number| leaf_tuple(number - 50, &[tid(0, 1)])).collect();
    let (bytes, positions) = (tuples.concat(), (0..100).map(|row| row * 16).collect::<Vec<_>>());
    let columns = layout(&[Column::INT4]);
    let memory = &mut arena(1 << 16);
    let mut plan = Plan::new(columns, 3, memory).unwrap();
    let (value, bound) = (plan.column(0, Type::Int4).unwrap(), plan.constant(Type::Int4, 47.into()).unwrap());
    let qual = plan.compare(value, Comparison::Greater, bound).unwrap();
    plan.filter(qual).unwrap();
    let (mut scan, mut area) = (Scan::new(&plan, Backend::detect(), memory).unwrap(), [0; 128]);
    let mut rows = scan.input(IndexRows::new(columns, &bytes, &positions).unwrap(), &mut area).unwrap();
    assert_eq!([0, 1].map(|batch| rows.batch(batch, &mut NoOperators).unwrap().rows), [0, 0b11 << 34]);
}
