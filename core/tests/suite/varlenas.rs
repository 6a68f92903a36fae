//! The stored forms of variable-length values.

use heapscan::ErrorKind::Damaged;
use heapscan::deform::{Deformer, Fields};
use heapscan::tuple::{Column, Compression, Form, Value, Varlena};

use crate::support::page::TestPage;
use crate::support::values::{LZ4, PGLZ, bytes, compressed, compressed_text, toast_pointer, toasted};
use crate::support::{arena, blame, failure, layout, on_all_backends};

/// A page with `value` behind one byte, where any padding shows.
fn behind_a_byte(column: Column<'_>, value: Value<'_>) -> TestPage {
    TestPage::of(1024, &layout(&[Column::BOOL, column]), [vec![true.into(), value]])
}

#[test]
fn forming_chooses_the_header_and_the_padding() {
    let long_header = Value::Varlena(Varlena::new(b"\x14\0\0\0x").unwrap());
    for (column, value, start) in [
        (Column::TEXT, bytes(""), &[1, 3][..]),
        (Column::TEXT, bytes([b'x'; 126]), &[1, 0xff, b'x']),
        (Column::TEXT, bytes([b'x'; 127]), &[1, 0, 0, 0, 0x0c, 2, 0, 0, b'x']),
        (Column::TEXT, bytes([b'x'; 188]), &[1, 0, 0, 0, 0, 3, 0, 0, b'x']),
        (Column::TEXT, long_header, &[1, 5, b'x']),
        (Column::TEXT.plain(), bytes("x"), &[1, 0, 0, 0, 0x14, 0, 0, 0, b'x']),
        (Column::new(-1, 8, false).plain(), bytes(""), &[1, 0, 0, 0, 0, 0, 0, 0, 0x10, 0, 0, 0]),
        (Column::TEXT, compressed_text(), &[1, 0, 0, 0, 0x36, 0, 0, 0, 12]),
        (Column::TEXT, toasted(), &[1, 1, 18, 0x8c, 0x13]),
    ] {
        let page = behind_a_byte(column, value);
        let tuple = page.view().tuple(1).unwrap();
        assert_eq!(&tuple.data()[..start.len()], start);
        assert_eq!(tuple.header().infomask() & 7, if value == toasted() { 6 } else { 2 });
    }
}

#[test]
fn each_form_says_what_it_holds() {
    assert_eq!(Varlena::new(b"\x07ab and more").unwrap().form(), Ok(Form::Plain(b"ab")));
    assert_eq!(Varlena::new(b"\x18\0\0\0ab and more").unwrap().form(), Ok(Form::Plain(b"ab")));
    for (number, method) in [(PGLZ, Compression::Pglz), (LZ4, Compression::Lz4)] {
        assert_eq!(compressed(number, 300, b"xy").form(), Ok(Form::Compressed { method, size: 300, stream: b"xy" }));
    }
    for (word, stored_size, compression) in
        [(5000, 5000, None), (4999, 4999, Some(Compression::Pglz)), (LZ4 << 30 | 70, 70, Some(Compression::Lz4))]
    {
        let Ok(Form::External(pointer)) = toast_pointer(word).form() else { panic!("not external") };
        assert_eq!((pointer.size, pointer.stored_size, pointer.compression), (5000, stored_size, compression));
        assert_eq!((pointer.value_id, pointer.relation), (77, 88));
    }
    assert_eq!(failure(compressed(2, 300, b"xy").form()), Some(Damaged));
}

#[test]
fn impossible_headers_are_damage_to_every_deformer() {
    let layout = layout(&[Column::BOOL, Column::TEXT]);
    for (what, stored) in [
        ("short, past the end", [0xff, 0, 0, 0, 0, 0, 0]),
        ("pointer into memory", [1, 1, 0, 0, 0, 0, 0]),
        ("long, shorter than its header", [0, 0, 0, 0x0c, 0, 0, 0]),
        ("compressed, shorter than its header", [0, 0, 0, 0x1e, 0, 0, 0]),
        ("long, past the end", [0, 0, 0, 0xfc, 0xff, 0xff, 0xff]),
        ("long, not aligned", [0x10, 0, 0, 0x10, 0, 0, 0]),
        ("short, after padding", [0, 0, 0, 3, 0, 0, 0]),
    ] {
        let mut page = behind_a_byte(Column::TEXT, bytes([0; 30]));
        page.put(page.position(1) + 25, stored);
        assert_eq!(failure(Fields::new(layout, &page.view().tuple(1).unwrap()).get(1)), Some(Damaged), "{what}");
        let batch = on_all_backends(|backend| {
            Deformer::new(layout, [1], backend, &mut arena(8192))?.batch(page.view(), 0, 1)?.column(1).map(drop)
        });
        assert_eq!(blame(batch), Some((Damaged, 1)), "{what}");
    }
    for cut_short in [&b""[..], b"\x01", b"\x01\x12abc", b"\x10\0\0", b"\x07a"] {
        assert_eq!(failure(Varlena::new(cut_short)), Some(Damaged));
    }
}
