//! The checked view of a page, and its checksum.

use heapscan::ErrorKind::{ChecksumMismatch, Damaged, InvalidArgument, Misaligned};
use heapscan::deform::Deformer;
use heapscan::page::{Line, Page, checksum, verify_checksum};
use heapscan::tuple::{Column, Tuple};
use heapscan::visibility::{HintsOnly, Snapshot};

use crate::support::host::collector;
use crate::support::page::{DEAD, NORMAL, REDIRECT, SIZES, TestPage, UNUSED};
use crate::support::{arena, blame, failure, layout, on_all_backends};

/// Five tuples of 28 bytes, at 992, 960, 928, 896 and 864.
fn five_rows() -> TestPage {
    TestPage::of(1024, &layout(&[Column::INT4]), (1..=5).map(|number| vec![number.into()]))
}

fn visible_lines(page: &TestPage) -> heapscan::Result<Vec<u16>> {
    on_all_backends(|backend| {
        Ok(collector(Snapshot::LATEST, 1, backend).collect(page.view(), &mut HintsOnly)?.visible.lines().collect())
    })
}

fn deform_all(page: &TestPage) -> heapscan::Result<()> {
    on_all_backends(|backend| {
        let mut deformer = Deformer::new(layout(&[Column::INT4]), [0], backend, &mut arena(8192))?;
        deformer.batch(page.view(), 0, 0b11111)?.column(0).map(drop)
    })
}

#[test]
fn a_page_of_zeros_is_empty_until_any_byte_is_set() {
    for size in SIZES {
        let mut page = TestPage::zeros(size);
        assert_eq!((page.view().size(), page.view().line_count(), page.view().batch_count()), (size, 0, 0));
        assert_eq!(visible_lines(&page), Ok(vec![]));
        assert_eq!(verify_checksum(&page, 9), Ok(()));
        page[size - 1] = 1;
        assert_eq!(failure(Page::new(&page)), Some(Damaged));
        assert_eq!(failure(verify_checksum(&page, 9)), Some(Damaged));
    }
}

#[test]
fn other_sizes_and_alignments_are_refused() {
    let zeros = TestPage::zeros(65536);
    for size in [0, 512, 1023, 3072, 65536] {
        assert_eq!(failure(Page::new(&zeros[..size])), Some(InvalidArgument), "{size}");
    }
    for start in 1..8 {
        assert_eq!(failure(Page::new(&zeros[start..start + 1024])), Some(Misaligned));
    }
}

#[test]
fn impossible_page_headers_are_damage() {
    for (what, at, value) in [
        ("unknown flag", 10, 8u16),
        ("lower above upper", 12, 868),
        ("36 lines", 12, 24 + 4 * 36),
        ("new but used", 14, 0),
        ("upper above special", 14, 1032),
        ("special past the end", 16, 1032),
        ("misaligned special", 16, 1020),
        ("another size", 18, 2048 | 4),
        ("another version", 18, 1024 | 5),
    ] {
        let mut page = five_rows();
        page.put(at, value.to_le_bytes());
        assert_eq!(blame(Page::new(&page)), Some((Damaged, 0)), "{what}");
    }
}

#[test]
fn a_lower_bound_inside_the_header_means_no_lines() {
    let mut page = five_rows();
    page.put(12, [8, 0]);
    assert_eq!(page.view().line_count(), 0);
}

#[test]
fn only_normal_lines_have_tuples() {
    let mut page = five_rows();
    page.set_line(1, UNUSED, 0, 0);
    page.set_line(2, REDIRECT, 5, 0);
    page.set_line(3, DEAD, 0, 0);
    page.set_line(4, DEAD, 896, 28);
    let lines = [Line::Unused, Line::Redirect(5), Line::Dead, Line::Dead, Line::Normal { position: 864, length: 28 }];
    assert_eq!([1, 2, 3, 4, 5].map(|line| page.view().line(line).unwrap()), lines);
    for line in [0, 1, 2, 3, 4, 6] {
        assert_eq!(blame(page.view().tuple(line)), Some((InvalidArgument, line)));
    }
    assert_eq!(blame(deform_all(&page)), Some((InvalidArgument, 1)));
    assert_eq!(visible_lines(&page), Ok(vec![5]));
    page.writer().set_all_visible();
    assert_eq!(visible_lines(&page), Ok(vec![5]));
}

#[test]
fn impossible_line_pointers_are_named() {
    for (position, length) in [(0, 28), (856, 28), (932, 28), (928, 23), (1000, 28), (32760, 32767)] {
        let mut page = five_rows();
        page.set_line(3, NORMAL, position, length);
        assert_eq!(blame(page.view().line(3)), Some((Damaged, 3)), "{position} {length}");
        assert_eq!(blame(visible_lines(&page)), Some((Damaged, 3)));
        assert_eq!(blame(deform_all(&page)), Some((Damaged, 3)));
    }
    for target in [0, 6] {
        let mut page = five_rows();
        page.set_line(3, REDIRECT, target, 0);
        assert_eq!(
            page.view().line(3).unwrap_err().to_string(),
            "line 3: the line pointer's position or length is impossible"
        );
    }
}

#[test]
fn impossible_tuple_headers_are_named() {
    // The last has a bitmap of nine columns, and room for eight.
    for (columns, has_nulls, data_offset) in [(1, 0, 0), (1, 0, 16), (1, 0, 25), (1, 0, 32), (9, 1, 24)] {
        let mut page = five_rows();
        page.put(960 + 18, [columns, 0, has_nulls, 0x0b, data_offset]);
        assert_eq!(blame(page.view().tuple(2)), Some((Damaged, 2)), "{data_offset}");
        assert_eq!(blame(deform_all(&page)), Some((Damaged, 2)));
        assert_eq!(failure(Tuple::new(&page[960..988])), Some(Damaged));
    }
    assert_eq!(failure(Tuple::new(&five_rows()[960..983])), Some(Damaged));
}

#[test]
fn the_checksum_covers_the_contents_and_the_block() {
    for size in SIZES {
        let mut page = TestPage::of(size, &layout(&[Column::INT4]), [vec![7.into()]]);
        page.writer().set_checksum();
        assert_eq!(page[8..10], checksum(&page, 0).unwrap().to_le_bytes());
        assert_eq!(verify_checksum(&page, 0), Ok(()));
        assert_eq!(failure(verify_checksum(&page, 1)), Some(ChecksumMismatch));
        page[size - 1] ^= 1;
        assert_eq!(failure(verify_checksum(&page, 0)), Some(ChecksumMismatch));
    }
}
