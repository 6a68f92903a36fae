//! Forming tuples and filling pages.

use heapscan::ErrorKind::{BufferTooSmall, Damaged, InvalidArgument, LimitExceeded, PageFull, TypeMismatch};
use heapscan::page::{PageWriter, max_lines};
use heapscan::tuple::{Column, Layout, Origin, Value};

use crate::support::page::{SIZES, TestPage};
use crate::support::values::{NULL, bytes, values};
use crate::support::{arena, failure, layout};

#[test]
fn each_page_size_fills_to_its_line_limit() {
    let layout = layout(&[]);
    for (size, limit) in SIZES.into_iter().zip([35, 72, 145, 291, 584, 1169]) {
        let mut page = TestPage::of(size, &layout, vec![vec![]; limit]);
        assert_eq!((max_lines(size), usize::from(page.view().line_count())), (limit, limit));
        let full = page.clone();
        assert_eq!(failure(page.writer().insert(&layout, [], Origin::FROZEN)), Some(PageFull));
        assert!(page == full);
    }
}

#[test]
fn a_page_has_these_bytes() {
    let mut page = TestPage::zeros(1024);
    page.fill(0xff);
    let layout = layout(&[Column::BOOL, Column::INT2, Column::TEXT, Column::INT4]);
    let mut writer = PageWriter::new(&mut page, 0x0001_0002).unwrap();
    assert_eq!(writer.insert(&layout, values![true, NULL, "a", -2], Origin::new(700, 3).committed()), Ok(1));

    let mut expected = TestPage::zeros(1024);
    expected.put(12, [28, 0, 0xe0, 3, 0, 4, 4, 4]);
    expected.put(24, [0xe0, 0x83, 64, 0]);
    expected.put(992, [0xbc, 2, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0, 1, 0, 2, 0, 1, 0, 4, 0, 3, 9, 24, 0b1101]);
    expected.put(1016, [1, 5, b'a', 0, 0xfe, 0xff, 0xff, 0xff]);
    assert_eq!(page, expected);
    let header = page.view().tuple(1).unwrap().header();
    assert_eq!((header.xmin(), header.xmax(), header.command()), (700, 0, 3));
    assert_eq!((header.ctid(), header.column_count(), header.infomask()), ((0x0001_0002, 1), 4, 0x0903));
}

#[test]
fn the_largest_tuple_has_8160_bytes() {
    let (layout, mut page) = (layout(&[Column::TEXT]), TestPage::zeros(8192));
    let mut insert = |length: usize| page.writer().insert(&layout, [bytes(vec![1; length - 28])], Origin::FROZEN);
    assert_eq!(failure(insert(8161)), Some(LimitExceeded));
    assert_eq!(insert(8160), Ok(1));
    assert_eq!(failure(insert(8160)), Some(PageFull));
}

#[test]
fn a_refused_row_changes_nothing() {
    let layout = layout(&[Column::INT2, Column::UUID, Column::new(-2, 1, false), Column::TEXT]);
    let mut page = TestPage::of(1024, &layout, [vec![NULL; 4]]);
    page.writer().set_all_visible();
    page.writer().set_checksum();
    let before = page.clone();
    for (row, kind) in [
        (&values![1, NULL, NULL][..], InvalidArgument),
        (&[NULL; 5], InvalidArgument),
        (&values![65536, NULL, NULL, NULL], TypeMismatch),
        (&values!["ab", NULL, NULL, NULL], TypeMismatch),
        (&values![1, "too short", NULL, NULL], TypeMismatch),
        (&values![1, NULL, "no terminator", NULL], TypeMismatch),
        (&values![1, NULL, "two\0terminators\0", NULL], TypeMismatch),
        (&values![1, NULL, NULL, 1], TypeMismatch),
        (&values![1, NULL, NULL, Value::Bytes(&[1; 950])], PageFull),
        (&values![1, NULL, NULL, Value::Bytes(&[1; 990])], LimitExceeded),
    ] {
        assert_eq!(failure(page.writer().insert(&layout, row.iter().copied(), Origin::FROZEN)), Some(kind), "{row:?}");
        assert!(page == before);
    }
    assert_eq!(failure(page.writer().add(&[0; 24])), Some(Damaged));
    assert!(page == before);
}

#[test]
fn adding_a_formed_tuple_equals_inserting_and_clears_the_marks() {
    let (layout, row, mut tuple) = (layout(&[Column::TEXT, Column::INT8]), values!["abc", 9i64], [0xee; 40]);
    assert_eq!(layout.formed_length(row), Ok(40));
    assert_eq!(failure(layout.form(row, Origin::FROZEN, &mut tuple[..39])), Some(BufferTooSmall));
    assert_eq!(tuple, [0xee; 40]);
    assert_eq!(layout.form(row, Origin::FROZEN, &mut tuple), Ok(40));

    let mut page = TestPage::of(1024, &layout, [row.to_vec()]);
    page.writer().set_all_visible();
    page.writer().set_checksum();
    assert!(page.view().is_all_visible());
    assert_eq!(page.writer().add(&tuple), Ok(2));
    assert_eq!(page, TestPage::of(1024, &layout, [row.to_vec(), row.to_vec()]));
}

#[test]
fn impossible_columns_are_refused() {
    let refusal = |columns: &[Column<'_>]| failure(Layout::new(columns.iter().copied(), &mut arena(1 << 17)));
    for (length, alignment, by_value) in [
        (0, 1, false),
        (-3, 1, false),
        (3, 1, true),
        (4, 2, true),
        (-1, 4, true),
        (-1, 1, false),
        (-2, 4, false),
        (6, 3, false),
    ] {
        assert_eq!(refusal(&[Column::new(length, alignment, by_value)]), Some(InvalidArgument), "{length} {alignment}");
    }
    assert_eq!(refusal(&[Column::INT4.missing("text".into())]), Some(TypeMismatch));
    assert_eq!(refusal(&[Column::BOOL; 1664]), None);
    assert_eq!(refusal(&[Column::BOOL; 1665]), Some(LimitExceeded));
}
