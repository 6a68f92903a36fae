//! The functions of `jsonb`, against a tree. For a damaged value any answer will do, if all backends give it.

use bumpalo::Bump;
use heapscan::expr::{NoOperators, Plan, Scalar};
use heapscan::mask::RowMask;
use heapscan::page::Page;
use heapscan::scan::Scan;
use heapscan::tuple::{Column, Numeric, Value};
use heapscan::types::Type;

use crate::input::Input;
use crate::memory::{arena, layout, read_guarded};
use crate::support::json::Json;
use crate::support::page::TestPage;
use crate::tables::compressed;

const KEYS: [&str; 7] = ["a", "b", "", "ab", "k33", "a longer key", "a longer kez"];
/// No two are equal.
const NUMBERS: [&str; 4] = ["0", "1.50", "-12345.678", "100000000000000000000"];

/// A result as bytes. `Err` is an undecided one.
type Answer = Result<Option<Vec<u8>>, ()>;

pub fn check(bytes: &[u8]) {
    let (input, memory) = (&mut Input::new(bytes), &Bump::new());
    let (key, pattern) = (input.pick(&KEYS), tree(input, 2));
    let filler = if input.one_in(16) { input.pick(&[15, 40, 140]) } else { 0 };
    let documents = input.some(5, |input| match tree(input, 2) {
        Json::Object(pairs) => {
            Json::Object((40..40 + filler).map(|it| (format!("k{it}"), Json::Null)).chain(pairs).collect())
        }
        _ if input.one_in(3) => pattern.clone(),
        other => other,
    });
    let intact: Vec<_> = documents.iter().chain([&pattern]).map(Json::stored).collect();
    let mut stored = intact.clone();
    for contents in &mut stored {
        if input.one_in(6) {
            let at = input.below(contents.len());
            input.damage(&mut contents[at]);
        }
    }
    let (stored_pattern, stored_documents) = stored.split_last().unwrap();
    if stored_documents.iter().map(Vec::len).sum::<usize>() > 7000 {
        return;
    }

    let layout = layout(memory, &[Column::TEXT]);
    let values =
        stored_documents.iter().map(|it| if input.one_in(8) { compressed(memory, it) } else { Value::Bytes(it) });
    let page = TestPage::of(8192, &layout, values.map(|value| vec![value]));
    let path = format!("{key}\0");
    let mut plan = Plan::new(layout, 24, &mut arena(memory, Plan::memory_size(&layout, 24))).unwrap();
    let column = plan.column(0, Type::Jsonb).unwrap();
    let calls = [
        (Scalar::JSONB_GET, Type::Text, key.into()),
        (Scalar::JSONB_GET_TEXT, Type::Text, key.into()),
        (Scalar::JSONB_GET_NUMERIC, Type::Text, key.into()),
        (Scalar::JSONB_GET, Type::Bytea, path.as_str().into()),
        (Scalar::JSONB_GET, Type::Int4, (-1).into()),
        (Scalar::JSONB_EXISTS, Type::Text, key.into()),
        (Scalar::JSONB_CONTAINS, Type::Jsonb, Value::Bytes(stored_pattern)),
    ]
    .map(|(function, ty, value)| {
        let constant = plan.constant(ty, value).unwrap();
        plan.call(function, &[column, constant]).unwrap()
    });

    let mut all = RowMask::EMPTY;
    all.0[0] = (1 << documents.len()) - 1;
    let answers = read_guarded(&page, |backend, bytes| {
        let mut scan = Scan::new(&plan, backend, &mut arena(memory, Scan::memory_size(&plan))).unwrap();
        scan.set_decompression_buffer(memory.alloc_slice_fill_copy(1 << 15, 0));
        let mut scan = scan.rows(Page::new(bytes).unwrap(), &all);
        let found = scan.batch(0, &mut NoOperators).unwrap();
        calls.map(|call| {
            let [values] = scan.values([call], found.rows, &mut NoOperators).unwrap();
            let answer = |row| match values.ty() {
                Type::Bool => values.get::<bool>(row).map(|it| it.map(|it| vec![it.into()])),
                Type::Numeric => values.get::<Numeric>(row).map(|it| it.map(printed)),
                _ => values.get::<&[u8]>(row).map(|it| it.map(Vec::from)),
            };
            (0..documents.len()).map(|row| answer(row).map_err(drop)).collect::<Vec<Answer>>()
        })
    });

    // A damaged neighbour with the same entries may have its keys out of order, but it cannot mislead the search.
    for (row, document) in documents.iter().enumerate().filter(|&(row, _)| stored[row] == intact[row]) {
        let [part, text, number, by_path, last, exists, contained] = answers.each_ref().map(|it| it[row].clone());
        let found = field(document, key);
        assert_eq!([&part, &by_path], [&Ok(found.map(Json::stored)); 2]);
        assert_eq!(text, found.map_or(Ok(None), as_text));
        if !matches!(found, Some(Json::String(_) | Json::Bool(_))) {
            assert_eq!(number, text);
        }
        assert_eq!(last, Ok(elements(document).last().map(Json::stored)));
        assert_eq!(exists, Ok(Some(vec![(found.is_some() || elements(document).contains(&Json::string(key))).into()])));
        if stored.last() == intact.last() {
            let is_among =
                matches!(document, Json::Array(items) if !is_container(&pattern) && items.contains(&pattern));
            assert_eq!(contained, Ok(Some(vec![(is_among || contains(document, &pattern)).into()])));
        }
    }
}

fn tree(input: &mut Input<'_>, depth: u32) -> Json {
    match input.below(if depth == 0 { 4 } else { 10 }) {
        0 => Json::Null,
        1 => Json::Bool(input.one_in(2)),
        2 => Json::Number(input.pick(&NUMBERS)),
        3 => Json::string(input.pick(&KEYS)),
        4 | 5 => {
            let limit = if depth == 1 && input.one_in(16) { 40 } else { 4 };
            Json::Array(input.some(limit, |input| tree(input, depth - 1)))
        }
        _ => {
            let keys: Vec<_> = KEYS.into_iter().filter(|_| input.one_in(3)).collect();
            Json::Object(keys.into_iter().map(|key| (key.into(), tree(input, depth - 1))).collect())
        }
    }
}

fn printed(number: Numeric) -> Vec<u8> {
    let mut text = Vec::new();
    Numeric::print(number.encode(&mut Default::default()), |byte| text.push(byte)).unwrap();
    text
}

fn is_container(json: &Json) -> bool {
    matches!(json, Json::Array(_) | Json::Object(_))
}

fn field<'j>(json: &'j Json, key: &str) -> Option<&'j Json> {
    let Json::Object(pairs) = json else { return None };
    pairs.iter().find(|pair| pair.0 == key).map(|pair| &pair.1)
}

fn elements(json: &Json) -> &[Json] {
    match json {
        Json::Array(items) => items,
        Json::Object(_) => &[],
        scalar => std::slice::from_ref(scalar),
    }
}

fn as_text(json: &Json) -> Answer {
    match json {
        Json::Null => Ok(None),
        Json::Bool(truth) => Ok(Some(truth.to_string().into())),
        Json::Number(text) => Ok(Some((*text).into())),
        Json::String(text) => Ok(Some(text.clone().into())),
        Json::Array(_) | Json::Object(_) => Err(()),
    }
}

fn contains(json: &Json, pattern: &Json) -> bool {
    match (json, pattern) {
        (Json::Array(items), Json::Array(wanted)) => {
            wanted.iter().all(|it| items.iter().any(|item| contains(item, it)))
        }
        (Json::Object(_), Json::Object(pairs)) => {
            pairs.iter().all(|(key, wanted)| field(json, key).is_some_and(|value| contains(value, wanted)))
        }
        _ => json == pattern,
    }
}
