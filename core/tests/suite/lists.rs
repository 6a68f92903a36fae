//! IN, ANY and ALL.

use heapscan::ErrorKind;
use heapscan::expr::Comparison::{self, Equal, Greater, Less, NotEqual};
use heapscan::expr::List;
use heapscan::expr::Quantifier::{self, All, Any};
use heapscan::simd::Backend;
use heapscan::tuple::Value;
use heapscan::types::Type::{self, *};

use crate::support::table::{COMPARISONS, Table, bind_list, scan};
use crate::support::values::{NULL, bytes, long_numeric, numeric, toasted, values};
use crate::support::{arena, failure};

fn listed(table: &Table, comparison: Comparison, quantifier: Quantifier, ty: Type, items: &[Value<'static>]) -> String {
    let (mut plan, [column]) = table.plan();
    let list = plan.quantified(column, comparison, quantifier, ty).unwrap();
    table.answers_with(&plan, list, |scan| bind_list(scan, list, items).unwrap())
}

#[test]
fn every_comparison_with_both_quantifiers() {
    let table = Table::of(Int4, &values![1, 2, 3, 4, 5]);
    let answers =
        |quantifier| COMPARISONS.map(|comparison| listed(&table, comparison, quantifier, Int4, &values![4, 2]));
    assert_eq!(answers(Any), ["TTTFF", "TTTTF", "FTFTF", "TTTTT", "FTTTT", "FFTTT"]);
    assert_eq!(answers(All), ["TFFFF", "TTFFF", "FFFFF", "TFTFT", "FFFTT", "FFFFT"]);
    assert_eq!(listed(&table, Equal, All, Int4, &values![2, 2]), "FTFFF");
}

#[test]
fn nulls_and_empty_lists() {
    let table = Table::of(Int4, &values![1, 2, NULL]);
    for (items, is_in, not_in) in [
        (&values![1][..], "TFN", "FTN"),
        (&values![NULL, 1], "TNN", "FNN"),
        (&[NULL], "NNN", "NNN"),
        (&[], "FFF", "TTT"),
    ] {
        assert_eq!(listed(&table, Equal, Any, Int4, items), is_in);
        assert_eq!(listed(&table, NotEqual, All, Int4, items), not_in);
    }
    let (mut plan, [column]) = table.plan();
    let list = plan.quantified(column, Equal, Any, Int4).unwrap();
    assert_eq!(table.answers_with(&plan, list, |scan| scan.bind(list, NULL).unwrap()), "NNN");
}

#[test]
fn short_and_long_lists_in_any_order() {
    let value = |ty, number: i32| match ty {
        Int4 => number.into(),
        Numeric => numeric(&format!("{number}.5")),
        _ => bytes(format!("item number {number}")),
    };
    for ty in [Int4, Numeric, Text] {
        let table = Table::of(ty, &(-70..70).map(|number| value(ty, number)).collect::<Vec<_>>());
        for length in [1, 2, 4, 5, 16, 17, 1000] {
            let mut numbers: Vec<_> = (0..length).map(|index| 3 * index - 30).collect();
            fastrand::Rng::with_seed(0).shuffle(&mut numbers);
            let items: Vec<_> = numbers.iter().map(|&number| value(ty, number)).collect();
            let expected: String = (-70..70).map(|number| if numbers.contains(&number) { 'T' } else { 'F' }).collect();
            assert_eq!(listed(&table, Equal, Any, ty, &items), expected, "{ty:?} {length}");
        }
    }
}

#[test]
fn items_compare_as_their_type_does() {
    let floats = Table::of(Float4, &values![f32::NAN, -0f32, 0.1f32]);
    assert_eq!(listed(&floats, Equal, Any, Float8, &values![-f64::NAN, 0.0, 0.1]), "TTF");
    assert_eq!(listed(&Table::of(Int2, &values![-31072, 1]), Equal, Any, Int8, &values![100_000, 1]), "FT");
    assert_eq!(listed(&Table::of(Oid, &values![5, u32::MAX]), Greater, All, Oid, &values![1u32 << 31, 1]), "FT");
    assert_eq!(listed(&Table::of(Date, &values![0, 1]), Equal, Any, Timestamp, &values![86_400_000_000i64]), "FT");
    assert_eq!(listed(&Table::of(Bool, &values![false, true]), Less, Any, Bool, &values![true]), "TF");
    assert_eq!(listed(&Table::of(Bpchar, &values!["a  ", "b"]), Equal, Any, Bpchar, &values!["a "]), "TF");
    assert_eq!(listed(&Table::of(Numeric, &["1.0", "2"].map(numeric)), Equal, Any, Numeric, &[numeric("1.00")]), "TF");
}

#[test]
fn what_only_the_host_can_read_is_undecided() {
    let texts = Table::of(Text, &values!["a", toasted(), "b"]);
    assert_eq!(listed(&texts, NotEqual, All, Text, &values!["a", bytes([b'x'; 5000]), NULL]), "F?N");
    assert_eq!(listed(&texts, Less, Any, Text, &values!["b"]), "T?F");
    assert_eq!(listed(&texts, Equal, Any, Text, &values!["c", toasted()]), "???");
    assert_eq!(listed(&Table::of(Numeric, &[numeric("1")]), Equal, Any, Numeric, &[long_numeric()]), "?");
}

#[test]
fn lengths_decide_membership_without_the_contents() {
    let texts = Table::of(Text, &values!["0", toasted()]);
    for count in [2, 10, 100] {
        let mut items: Vec<_> = (0..count).map(|number| bytes(number.to_string())).collect();
        assert_eq!(listed(&texts, Equal, Any, Text, &items), "TF");
        items.push(bytes([b'x'; 5000]));
        assert_eq!(listed(&texts, Equal, Any, Text, &items), "T?");
    }
}

#[test]
fn a_list_is_filled_in_pieces_and_shared_by_scans() {
    let table = Table::of(Int4, &values![0, 1, 4096, 4097, -8192, NULL]);
    let (mut plan, [column]) = table.plan();
    let member = plan.quantified(column, Equal, Any, Int8).unwrap();
    let mut list = List::new(Int4, Int8, 1000, &mut arena(List::memory_size(1000))).unwrap();
    // Items that are there already take no room.
    for number in (-500..500).chain(-500..500) {
        list.add((number * 4096i64).into()).unwrap();
    }
    assert_eq!(failure(list.add(1i64.into())), Some(ErrorKind::BufferTooSmall));
    let list = &*Box::leak(Box::new(list));
    assert_eq!(table.answers_with(&plan, member, |scan| scan.use_list(member, list).unwrap()), "TFTFTN");

    let other = Box::leak(Box::new(List::new(Int4, Int4, 0, &mut arena(List::memory_size(0))).unwrap()));
    assert_eq!(failure(scan(&plan, Backend::PORTABLE).use_list(member, other)), Some(ErrorKind::TypeMismatch));
}
