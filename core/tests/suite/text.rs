//! Text comparisons and LIKE.

use heapscan::expr::Comparison::{Equal, Less, NotEqual};
use heapscan::expr::{Encoding, Scalar, TextRules};
use heapscan::tuple::Value;
use heapscan::types::Type::{Bpchar, Name, Text};

use crate::support::table::Table;
use crate::support::values::{NULL, bytes, compressed_text, name, toasted, values};

fn like_in(encoding: Encoding, table: &Table, pattern: &str) -> String {
    let (mut plan, [column]) = table.plan();
    let pattern = plan.constant(Text, bytes(pattern)).unwrap();
    let like =
        plan.call_with(Scalar::LIKE, TextRules { encoding, ..TextRules::default() }, &[column, pattern]).unwrap();
    table.answers(&plan, like)
}

fn like(table: &Table, pattern: &str) -> String {
    like_in(Encoding::Utf8, table, pattern)
}

#[test]
fn equality_sees_every_byte_at_every_length() {
    for length in (1..20).chain([125, 126, 127, 188]) {
        let text = vec![b'a'; length];
        let mut rows = vec![bytes(&*text), bytes(&text[1..]), bytes([&text[..], b"\0"].concat())];
        rows.extend(
            (0..length).step_by(1 + length / 20).map(|at| bytes([&text[..at], b"b", &text[at + 1..]].concat())),
        );
        assert_eq!(Table::of(Text, &rows).compared(Equal, Text, rows[0]), format!("T{}", "F".repeat(rows.len() - 1)));
    }
    assert_eq!(Table::of(Text, &values!["", " "]).compared(Equal, Text, ""), "TF");
}

#[test]
fn only_bpchar_ignores_trailing_spaces() {
    let rows = values!["a", "a           ", " a", "a\t"];
    assert_eq!(Table::of(Text, &rows).compared(Equal, Text, "a"), "TFFF");
    assert_eq!(Table::of(Text, &rows).compared(Equal, Bpchar, "a "), "TFFF");
    assert_eq!(Table::of(Bpchar, &rows).compared(Equal, Bpchar, "a "), "TTFF");
    assert_eq!(Table::of(Bpchar, &rows).compared(Equal, Text, "a "), "FFFF");
    assert_eq!(Table::of(Bpchar, &rows).compared(Less, Bpchar, "a\t"), "TTTF");
    assert_eq!(like(&Table::of(Bpchar, &rows), "a"), "TFFF");
    assert_eq!(like(&Table::of(Bpchar, &rows), "% "), "FTFF");
}

#[test]
fn a_name_ends_at_its_nul() {
    let table = Table::of(Name, &["ab", "ab\0junk", "abc"].map(name));
    assert_eq!(table.compared(Equal, Text, "ab"), "TTF");
    assert_eq!(like(&table, "%b"), "TTF");
}

#[test]
fn a_compressed_value_needs_a_buffer_and_a_toasted_one_the_host() {
    let table = Table::of(Text, &values!["abababababab", compressed_text(), toasted(), "b"]);
    assert_eq!(table.compared(Less, Text, "b"), "T??F");
    let (mut plan, [column]) = table.plan();
    let constant = plan.constant(Text, "abababababab".into()).unwrap();
    let (to_constant, to_itself) =
        (plan.compare(column, Equal, constant).unwrap(), plan.compare(column, Equal, column).unwrap());
    let like = plan.call(Scalar::LIKE, &[column, constant]).unwrap();
    for (expr, size, expected) in [
        (to_constant, 11, "T?FF"),
        (to_constant, 12, "TTFF"),
        (like, 12, "TTFF"),
        (to_itself, 11, "T??T"),
        (to_itself, 12, "TT?T"),
    ] {
        assert_eq!(
            table.answers_with(&plan, expr, |scan| scan.set_decompression_buffer(vec![0; size].leak())),
            expected
        );
    }
}

#[test]
fn like_patterns() {
    let table = Table::of(Text, &values!["", "a", "ab", "ba", "aab", "a%b", "a\\b", "abab", NULL]);
    for (pattern, expected) in [
        ("", "TFFFFFFFN"),
        ("%", "TTTTTTTTN"),
        ("%%", "TTTTTTTTN"),
        ("%%%", "TTTTTTTTN"),
        ("ab", "FFTFFFFFN"),
        ("a%", "FTTFTTTTN"),
        ("%a", "FTFTFFFFN"),
        ("%ab%", "FFTFTFFTN"),
        ("_", "FTFFFFFFN"),
        ("%__", "FFTTTTTTN"),
        ("_%_%_", "FFFFTTTTN"),
        ("a_b", "FFFFTTTFN"),
        ("a%ab", "FFFFTFFTN"),
        ("%b%b", "FFFFFFFTN"),
        ("%\\%%", "FFFFFTFFN"),
        ("a\\\\b", "FFFFFFTFN"),
        ("a\\_b", "FFFFFFFFN"),
        ("\\a\\b", "FFTFFFFFN"),
        // The server raises an error if it gets to the end of this one.
        ("a\\", "????????N"),
    ] {
        assert_eq!(like(&table, pattern), expected, "{pattern}");
    }
}

#[test]
fn an_underscore_is_one_character_of_the_encoding() {
    let table = Table::of(Text, &values!["é", "€", "ab", "x🐘y"]);
    assert_eq!(like_in(Encoding::Utf8, &table, "_"), "TTFF");
    assert_eq!(like_in(Encoding::Utf8, &table, "%__"), "FFTT");
    assert_eq!(like_in(Encoding::Utf8, &table, "%x_y"), "FFFT");
    assert_eq!(like_in(Encoding::SingleByte, &table, "__"), "TFTF");
}

#[test]
fn a_literal_is_found_at_every_position_and_not_in_a_neighbour() {
    for needle in ["n", "ne", "needle in a stack"] {
        for length in [needle.len(), 31, 32, 33, 70, 126, 127] {
            let gap = length - needle.len();
            let rows: Vec<_> =
                (0..=gap).map(|at| bytes([&".".repeat(at), needle, &".".repeat(gap - at)].concat())).collect();
            let table = Table::of(Text, &rows);
            assert_eq!(like(&table, &format!("%{needle}%")), "T".repeat(gap + 1));
            assert_eq!(like(&table, &format!("{needle}%")), format!("T{}", "F".repeat(gap)));
            assert_eq!(like(&table, &format!("%{needle}")), format!("{}T", "F".repeat(gap)));
        }
    }
    let table = Table::new(&[(Text, &values!["..ab", "a.c"]), (Text, &[bytes([b'c'; 48]); 2])]);
    // The second column's header byte is a `c`.
    assert_eq!([like(&table, "%abc%"), like(&table, "..abc%"), like(&table, "%c%")], ["FF", "FF", "FT"]);
}

#[test]
fn a_pattern_may_be_a_column() {
    let table = Table::new(&[(Text, &values!["abc", "abc", "abc"]), (Text, &values!["a%", "b%", NULL])]);
    let (mut plan, [text, pattern]) = table.plan();
    let like = plan.call(Scalar::LIKE, &[text, pattern]).unwrap();
    assert_eq!(table.answers(&plan, like), "TFN");
}

/// A matcher that tried every split would not finish.
#[test]
fn many_wildcards_do_not_multiply_the_work() {
    let table = Table::of(Text, &[Value::Bytes(&[b'a'; 2000]), bytes("a".repeat(2000) + "b")]);
    assert_eq!(like(&table, &("%a".repeat(200) + "b")), "FT");
    assert_eq!(like(&table, &("%_a".repeat(200) + "%c%")), "FF");
}

#[test]
fn lengths_decide_equality_without_the_contents() {
    let table = Table::new(&[(Text, &values![compressed_text(), toasted(), "b"]), (Text, &values!["b", "b", "b"])]);
    assert_eq!(table.compared(Equal, Text, "b"), "FFT");
    assert_eq!(table.compared(NotEqual, Text, "b"), "TTF");
    assert_eq!(table.compared(Equal, Text, bytes([b'x'; 5000])), "F?F");
    let (mut plan, [left, right]) = table.plan();
    let equal = plan.compare(left, Equal, right).unwrap();
    assert_eq!(table.answers(&plan, equal), "FFT");
    // Trailing spaces could make up the difference.
    assert_eq!(Table::of(Bpchar, &values![compressed_text()]).compared(Equal, Text, "b"), "?");
}

#[test]
fn values_that_do_not_fit_the_buffer_together_take_turns() {
    let table = Table::of(Text, &[compressed_text(); 64]);
    let (mut plan, [column]) = table.plan();
    let patterns = ["%ba%", "a%b_b", "%c"].map(|pattern| plan.constant(Text, pattern.into()).unwrap());
    let [first, second, third] = patterns.map(|pattern| plan.call(Scalar::LIKE, &[column, pattern]).unwrap());
    let not_third = plan.not(third).unwrap();
    let all = plan.and([first, second, not_third]).unwrap();
    for size in [12, 30, 12 * 63, 12 * 64] {
        let answers = table.answers_with(&plan, all, |scan| scan.set_decompression_buffer(vec![0; size].leak()));
        assert_eq!(answers, "T".repeat(64), "{size}");
    }
}
