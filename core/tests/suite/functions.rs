//! The strict functions. A server checks far more values, in `ffi/tests/extension/test_functions.py`.

use fastrand::Rng;
use heapscan::ErrorKind::TypeMismatch;
use heapscan::expr::{Cases, Comparison, Encoding, NoOperators, Scalar, TextRules};
use heapscan::tuple::{Numeric, Value};
use heapscan::types::Type::{
    self, Bool, Bpchar, Bytea, Date, Float4, Float8, Int2, Int4, Int8, Jsonb, Text, Timestamp,
};
use heapscan::types::ZoneSpan;

use crate::support::json::Json;
use crate::support::table::{Table, scan};
use crate::support::values::{NULL, bytes, compressed_text, numeric, printed, toasted, values};
use crate::support::{failure, on_all_backends};

const HOUR: i64 = 3_600_000_000;
const DAY: i64 = 24 * HOUR;

struct Function(Scalar, TextRules);

impl From<Scalar> for Function {
    fn from(scalar: Scalar) -> Self {
        Self(scalar, TextRules::default())
    }
}

/// Each row's result as text, `NULL`, or `?` for undecided. The column stands at `place` among the constants.
fn results_at(
    function: impl Into<Function>,
    place: usize,
    (ty, column): (Type, &[Value<'_>]),
    constants: &[(Type, Value<'static>)],
    work: u64,
) -> Vec<String> {
    let table = Table::of(ty, column);
    let (mut plan, [column]) = table.plan();
    let mut arguments: Vec<_> = constants.iter().map(|&(ty, value)| plan.constant(ty, value).unwrap()).collect();
    arguments.insert(place, column);
    let Function(function, rules) = function.into();
    let call = plan.call_with(function, rules, &arguments).unwrap();
    on_all_backends(|backend| {
        let mut scan = scan(&plan, backend);
        scan.set_decompression_buffer(vec![0; 1 << 16].leak());
        scan.set_work_limit(work);
        let (mut page, mut results) = (table.start(&mut scan), Vec::new());
        while let Some(found) = page.next_batch(&mut NoOperators).unwrap() {
            let [values] = page.values([call], found.rows, &mut NoOperators).unwrap();
            results.extend(heapscan::mask::rows(found.rows).map(|row| {
                let shown = match values.ty() {
                    Bool => values.get::<bool>(row).map(|it| it.map(|it| it.to_string())),
                    Float4 => values.get::<f32>(row).map(|it| it.map(|it| it.to_string())),
                    Float8 => values.get::<f64>(row).map(|it| it.map(|it| it.to_string())),
                    Text => values.get::<&str>(row).map(|it| it.map(String::from)),
                    Jsonb => values.get::<&[u8]>(row).map(|it| it.map(|it| format!("{it:?}"))),
                    Type::Numeric => values
                        .get::<Numeric>(row)
                        .map(|it| it.map(|it| printed(Value::Bytes(it.encode(&mut Default::default()))))),
                    _ => values.get::<i64>(row).map(|it| it.map(|it| it.to_string())),
                };
                shown.map_or("?".into(), |shown| shown.unwrap_or("NULL".into()))
            }));
        }
        results
    })
}

fn results(
    function: impl Into<Function>,
    ty: Type,
    column: &[Value<'_>],
    constants: &[(Type, Value<'static>)],
) -> String {
    results_at(function, 0, (ty, column), constants, u64::MAX).join(" ")
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_constant_divisor_gives_what_dividing_does() {
    let mut rng = Rng::with_seed(1);
    for (ty, bits) in [(Int2, 16), (Int4, 32), (Int8, 64)] {
        let (min, max) = (i64::MIN >> (64 - bits), i64::MAX >> (64 - bits));
        let powers = (1..bits - 1).flat_map(|power| [(1 << power) - 1, -(1 << power), (1 << power) + 1]);
        for divisor in powers.chain([min, max, 7, 1000]) {
            // A reciprocal that is slightly off shows just below the largest multiples.
            let multiple = max / divisor * divisor;
            let mut dividends = vec![min, min + 1, max, multiple, multiple - 1, 1 - multiple, -1, 0, divisor];
            dividends.extend((0..8).map(|_| rng.i64(min..=max)));
            let column: Vec<_> = dividends.iter().map(|&dividend| dividend.into()).collect();
            let by = &[(ty, divisor.into())];
            assert_eq!(results(Scalar::DIVIDE, ty, &column, by), joined(dividends.iter().map(|it| it / divisor)));
            assert_eq!(results(Scalar::MODULO, ty, &column, by), joined(dividends.iter().map(|it| it % divisor)));
        }
    }
}

#[test]
fn what_would_fail_is_undecided() {
    let ends = values![i32::MIN, 6, NULL];
    assert_eq!(results(Scalar::DIVIDE, Int4, &ends, &[(Int4, 0.into())]), "? ? NULL");
    assert_eq!(results(Scalar::DIVIDE, Int4, &ends, &[(Int2, (-1).into())]), "? -6 NULL");
    assert_eq!(results(Scalar::MODULO, Int8, &values![i64::MIN], &[(Int8, (-1).into())]), "0");
    assert_eq!(results(Scalar::ABS, Int4, &ends, &[]), "? 6 NULL");
    assert_eq!(results(Scalar::TO_INT2, Int4, &ends, &[]), "? 6 NULL");
    assert_eq!(results(Scalar::DIVIDE, Float8, &values![1e-300, 0.0, 1e300], &[(Float8, 1e300.into())]), "? 0 1");
    assert_eq!(results(Scalar::TO_INT4, Float8, &values![2.5, -3.5, 2147483647.5, f64::NAN], &[]), "2 -4 ? ?");
    assert_eq!(results(Scalar::TO_FLOAT4, Float8, &values![1e-60, 1e60, f64::INFINITY], &[]), "? ? inf");
    assert_eq!(results(Scalar::TO_INT2, Text, &values![" -12 ", "1.0", "", "32768"], &[]), "-12 ? ? ?");
    assert_eq!(results(Scalar::TO_BOOL, Text, &values!["Tr", "o", "OFF", "2"], &[]), "true ? false ?");
}

#[test]
fn numerics_have_the_servers_scale() {
    let column = ["1", "-2.50", "30000", "0", "NaN"].map(numeric);
    let of = |function, constants: &[_]| results(function, Type::Numeric, &column, constants);
    assert_eq!(
        of(Scalar::DIVIDE, &[(Type::Numeric, numeric("3"))]),
        "0.33333333333333333333 -0.83333333333333333333 10000.0000000000000000 0.00000000000000000000 ?"
    );
    assert_eq!(of(Scalar::MODULO, &[(Type::Numeric, numeric("0.7"))]), "0.3 -0.40 0.1 0.0 ?");
    assert_eq!(of(Scalar::ROUND, &[]), "1 -3 30000 0 NaN");
    assert_eq!(of(Scalar::CEIL, &[]), "1 -2 30000 0 NaN");
    assert_eq!(of(Scalar::ROUND, &[(Int4, 1.into())]), "1.0 -2.5 30000.0 0.0 NaN");
    assert_eq!(of(Scalar::LIMIT_NUMERIC, &[(Int4, ((5 << 16) + 1 + 4).into())]), "1.0 -2.5 ? 0.0 NaN");
}

#[test]
fn casts_between_floats_and_decimals_round_correctly() {
    let mut rng = Rng::with_seed(2);
    let floats: Vec<_> = (0..800).map(|_| (rng.f64() + 0.1) * 10f64.powi(rng.i32(-3..18))).collect();
    let texts: Vec<_> = floats.iter().map(|float| format!("{float:.*}", rng.usize(..19))).collect();
    for (floats, texts) in floats.chunks(200).zip(texts.chunks(200)) {
        let column: Vec<_> = texts.iter().map(|text| text.as_str().into()).collect();
        assert_eq!(
            results(Scalar::TO_FLOAT8, Text, &column, &[]),
            joined(texts.iter().flat_map(|it| it.parse::<f64>()))
        );
        assert_eq!(
            results(Scalar::TO_FLOAT4, Text, &column, &[]),
            joined(texts.iter().flat_map(|it| it.parse::<f32>()))
        );
        // Fifteen digits survive the way through a double, which then prints without an exponent.
        let rounded = floats.iter().flat_map(|float| format!("{float:.14e}").parse::<f64>());
        let column: Vec<_> = floats.iter().map(|&float| float.into()).collect();
        assert_eq!(results(Scalar::TO_NUMERIC, Float8, &column, &[]), joined(rounded));
    }
}

fn zone(spans: &[(i64, i64)]) -> (Type, Value<'static>) {
    let spans: Vec<_> = spans.iter().map(|&(start, offset)| ZoneSpan { start, offset }).collect();
    (Bytea, bytes(ZoneSpan::bytes_of(&spans)))
}

#[test]
fn a_zone_is_crossed_both_ways() {
    let spans = [(0, 0), (10 * DAY, HOUR), (20 * DAY, 0), (30 * DAY, ZoneSpan::UNKNOWN), (40 * DAY, -HOUR)];
    let many = (5..20).map(|index| (10 * index * DAY, index % 2 * HOUR));
    // With a late row and many spans, each row is searched for.
    for (spans, late) in [(spans.to_vec(), -HOUR), (spans.into_iter().chain(many).collect(), HOUR)] {
        let instants = values![-1i64, 10 * DAY - 1, 10 * DAY, 35 * DAY, 900 * DAY, i64::MAX];
        assert_eq!(
            results(Scalar::TO_TIMESTAMP, Timestamp, &instants, &[zone(&spans)]),
            format!("? {} {} ? {} {}", 10 * DAY - 1, 10 * DAY + HOUR, 900 * DAY + late, i64::MAX)
        );
        // A skipped time is read by the old clocks, and a repeated one by the new.
        let locals = values![10 * DAY + 1, 10 * DAY + HOUR, 20 * DAY - 1, 20 * DAY + 1, 35 * DAY];
        assert_eq!(
            results(Scalar::TO_TIMESTAMPTZ, Timestamp, &locals, &[zone(&spans)]),
            format!("{} ?", joined([10 * DAY + 1, 10 * DAY, 20 * DAY - HOUR - 1, 20 * DAY + 1]))
        );
    }
    assert_eq!(results(Scalar::TO_DATE, Timestamp, &values![0i64], &[(Bytea, "no zone".into())]), "?");
}

#[test]
fn fields_follow_the_calendar() {
    // 1999-12-31, 2000-02-29, 2021-01-03, a day before Christ and infinity.
    let dates = values![-1, 59, 7673, -800_000, i32::MAX];
    let extract = |unit: &'static str| results_at(Scalar::EXTRACT, 1, (Date, &dates), &[(Text, unit.into())], u64::MAX);
    for (unit, expected) in [
        ("YEAR", "1999 2000 2021 ? ?"),
        ("isoyear", "1999 2000 2020 ? ?"),
        ("week", "52 9 53 ? ?"),
        ("doy", "365 60 3 ? ?"),
        ("dow", "5 2 0 ? ?"),
        ("century", "20 20 21 ? ?"),
        ("hour", "? ? ? ? ?"),
        ("fortnight", "? ? ? ? ?"),
    ] {
        assert_eq!(extract(unit).join(" "), expected, "{unit}");
    }
    let column = values![59 * DAY + HOUR, i64::MIN];
    let months = results_at(Scalar::DATE_TRUNC, 1, (Timestamp, &column), &[(Text, "month".into())], u64::MAX);
    assert_eq!(months.join(" "), joined([31 * DAY, i64::MIN]));
    let month = (Type::Interval, bytes(bytemuck::cast_slice(&[0, 0, 0, 1])));
    assert_eq!(results(Scalar::ADD_TO_MOMENT, Date, &values![30], &[month]), joined([59 * DAY]));
}

#[test]
fn texts_are_cut_at_characters() {
    let texts: Vec<String> =
        (0..150).map(|length| "aé€b😀".chars().cycle().skip(length).take(length).collect()).collect();
    let column: Vec<_> = texts.iter().map(|text| text.as_str().into()).collect();
    assert_eq!(results(Scalar::LENGTH, Text, &column, &[]), joined(0..150));
    let part = |text: &String, skipped: usize, count: usize| text.chars().skip(skipped).take(count).collect::<String>();
    let range = [(Int4, 4.into()), (Int4, 70.into())];
    assert_eq!(results(Scalar::SUBSTRING, Text, &column, &range), joined(texts.iter().map(|it| part(it, 3, 70))));
    let ends = texts.iter().enumerate().map(|(length, text)| part(text, length.saturating_sub(6), 6));
    assert_eq!(results(Scalar::RIGHT, Text, &column, &[(Int4, 6.into())]), joined(ends));
    assert_eq!(results(Scalar::LENGTH, Bpchar, &values!["é a  "], &[]), "3");
}

#[test]
fn packed_values_are_unpacked_only_where_that_pays() {
    let column = [compressed_text(), toasted(), "abc".into()];
    assert_eq!(results(Scalar::OCTET_LENGTH, Text, &column, &[]), "12 5000 3");
    assert_eq!(results(Scalar::RIGHT, Text, &column, &[(Int4, 3.into())]), "bab ? abc");
    assert_eq!(results(Scalar::LEFT, Text, &column, &[(Int4, 2.into())]), "? ? ab");
}

#[test]
fn without_a_table_only_ascii_letters_have_known_cases() {
    let column = ["aB@[’".into(), "éAb".into(), compressed_text()];
    let under_c = |scalar, encoding| Function(scalar, TextRules { encoding, cases: Cases::Ascii });
    assert_eq!(results(Scalar::UPPER, Text, &column, &[]), "AB@[’ ? ABABABABABAB");
    assert_eq!(results(under_c(Scalar::LOWER, Encoding::Utf8), Text, &column, &[]), "ab@[’ éab abababababab");
    let like = |function: Function, pattern: &'static str| results(function, Text, &column, &[(Text, pattern.into())]);
    assert_eq!(like(Scalar::ILIKE.into(), "%Ab%"), "true ? true");
    assert_eq!(like(Scalar::ILIKE.into(), "%`{%"), "false ? false");
    assert_eq!(like(Scalar::ILIKE.into(), "%É%"), "? ? ?");
    assert_eq!(like(under_c(Scalar::ILIKE, Encoding::Utf8), "_aB"), "false true false");
    assert_eq!(like(under_c(Scalar::ILIKE, Encoding::SingleByte), "__aB"), "false true false");
}

/// For the characters up to U+017F. It is Rust's own lower case, unless `special` says otherwise.
fn table_of_cases(special: &[(char, &str)]) -> (Type, Value<'static>) {
    let entries = ('\0'..='\u{17f}').flat_map(|character| {
        let own = special.iter().find(|(it, _)| *it == character).map(|(_, changed)| changed.to_string());
        let changed = own.unwrap_or(character.to_lowercase().to_string());
        [changed.len() as u8].into_iter().chain(changed.into_bytes()).chain([0; 7]).take(8)
    });
    (Bytea, bytes(entries.collect::<Vec<_>>()))
}

#[test]
fn a_table_gives_any_character_its_case() {
    let column = values!["ÉI’x", "İ", "Ø", "Σ"];
    let (usual, turkish) = (table_of_cases(&[('Ø', "")]), table_of_cases(&[('I', "ı"), ('İ', "i")]));
    assert_eq!(results(Scalar::LOWER, Text, &column, &[usual]), "éi’x i\u{307} ? ?");
    assert_eq!(results(Scalar::LOWER, Text, &column, &[turkish]), "éı’x i ø ?");
    assert_eq!(results(Scalar::ILIKE, Text, &column, &[(Text, "_i%".into()), usual]), "true ? ? ?");
    assert_eq!(results(Scalar::ILIKE, Text, &column, &[(Text, "_i%".into()), turkish]), "? ? ? ?");
}

#[test]
fn texts_are_joined_and_split() {
    let column = values![" é,b,, ", "", NULL, "aaa"];
    let with = |function: Scalar, constants: &[(Type, Value<'static>)]| {
        results_at(function, 0, (Text, &column), constants, u64::MAX).join("|")
    };
    let text = |text: &'static str| (Text, text.into());
    assert_eq!(with(Scalar::CONCAT, &[text("<"), text(">")]), " é,b,, <>|<>|NULL|aaa<>");
    assert_eq!(with(Scalar::TRIM, &[]), "é,b,,||NULL|aaa");
    assert_eq!(with(Scalar::TRIM_RIGHT, &[text(", a")]), " é,b||NULL|");
    assert_eq!(with(Scalar::TRIM_LEFT, &[text("é")]), "?|?|NULL|?");
    assert_eq!(with(Scalar::POSITION, &[text("b,")]), "4|0|NULL|0");
    assert_eq!(with(Scalar::SPLIT_PART, &[text(","), (Int4, 2.into())]), "b||NULL|");
    assert_eq!(with(Scalar::SPLIT_PART, &[text("aa"), (Int4, (-1).into())]), " é,b,, ||NULL|a");
    assert_eq!(with(Scalar::SPLIT_PART, &[text(","), (Int4, 0.into())]), "?|?|NULL|?");
    assert_eq!(with(Scalar::REPLACE, &[text("aa"), text("é")]), " é,b,, ||NULL|éa");
}

#[test]
fn moments_are_printed_by_numeric_patterns() {
    let column = values![59 * DAY + 13 * HOUR + 5, 59 * DAY, i64::MAX];
    let printed = |pattern: &'static str| results(Scalar::TO_CHAR, Timestamp, &column, &[(Text, pattern.into())]);
    assert_eq!(printed("YYYY-MM-DD"), "2000-02-29 2000-02-29 ?");
    assert_eq!(printed("ddd\"T\"HH12.US"), "060T01.000005 060T12.000000 ?");
    assert_eq!(printed("Mon"), "? ? ?");
    for pattern in ["", "Dd", "SSSS", "DDTH", "YYY", "\\"] {
        assert!(!Scalar::to_char_takes(pattern.as_bytes()), "{pattern}");
    }
}

#[test]
fn jsonb_is_read_in_place() {
    let inner = Json::object([("b", Json::Array(vec![Json::Null, Json::string("x")]))]);
    let documents = [
        Json::object([("a", Json::Number("1.50")), ("z", Json::Null)]),
        // The same lengths of keys as in the row before, and another key in the place of the wanted one.
        Json::object([("Z", Json::Bool(true)), ("a", Json::string("7"))]),
        Json::object([("a", inner.clone())]),
        Json::object([("a", Json::Null)]),
        Json::string("a"),
    ];
    let column: Vec<_> = documents.iter().map(|it| bytes(it.stored())).chain([bytes([9, 0, 0, 0x20])]).collect();
    let of = |function, ty, argument| results(function, Jsonb, &column, &[(ty, argument)]);
    assert_eq!(of(Scalar::JSONB_GET_TEXT, Text, "a".into()), "1.50 7 ? NULL NULL ?");
    assert_eq!(of(Scalar::JSONB_GET_NUMERIC, Text, "a".into()), "1.50 7 ? NULL NULL ?");
    assert_eq!(of(Scalar::JSONB_GET_TEXT, Bytea, "a\0b\0-1\0".into()), "NULL NULL x NULL NULL ?");
    assert_eq!(of(Scalar::JSONB_EXISTS, Text, "a".into()), "true true true true true ?");
    let pattern = Json::object([("a", Json::Number("1.5"))]).stored();
    assert_eq!(of(Scalar::JSONB_CONTAINS, Jsonb, bytes(pattern)), "true false false false false ?");
    let parts = [Json::Number("1.50"), Json::string("7"), inner, Json::Null].map(|it| format!("{:?}", it.stored()));
    assert_eq!(of(Scalar::JSONB_GET, Text, "a".into()), joined(parts) + " NULL ?");
}

#[test]
fn containment_stops_at_the_limit_on_work() {
    let array = Json::Array((0..300).map(|index| Json::String(index.to_string())).collect()).stored();
    let contains =
        |work| results_at(Scalar::JSONB_CONTAINS, 0, (Jsonb, &[bytes(&*array)]), &[(Jsonb, bytes(&*array))], work);
    assert_eq!([contains(100_000), contains(1_000_000)], [["?"], ["true"]]);
}

#[test]
fn wrong_types_are_refused() {
    let table = Table::new(&[(Jsonb, &[NULL]), (Float8, &[NULL]), (Int8, &[NULL])]);
    let (mut plan, [document, float, integer]) = table.plan();
    assert_eq!(failure(plan.compare(document, Comparison::Equal, document)), Some(TypeMismatch));
    assert_eq!(failure(plan.call(Scalar::MODULO, &[float, float])), Some(TypeMismatch));
    assert_eq!(failure(plan.call(Scalar::JSONB_GET, &[document, integer])), Some(TypeMismatch));
    assert_eq!(failure(plan.call(Scalar::TO_DATE, &[integer])), Some(TypeMismatch));
    // This one casts only where no value can fail.
    assert_eq!(failure(plan.cast(integer, Int4)), Some(TypeMismatch));
}
