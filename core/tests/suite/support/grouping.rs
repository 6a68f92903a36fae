//! A group table beside a `BTreeMap`. The tests and the fuzz target differ in where their choices come from.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;

use heapscan::aggregate::{Aggregate, Function, Unfolded};
use heapscan::chunk::Chunk;
use heapscan::group::GroupTable;
use heapscan::memory::Arena;
use heapscan::tuple::{Numeric, NumericBuffer, Value};
use heapscan::types::Type::{self, Bool, Bpchar, Bytea, Char, Float4, Float8, Int2, Int4, Int8, Text, Uuid};

/// Gives a number below its argument.
pub(crate) type Choose<'c> = &'c mut dyn FnMut(usize) -> usize;

/// A value, and a text that equal values share.
#[derive(Clone, Debug)]
struct Cell {
    word: Option<u64>,
    bytes: Option<Vec<u8>>,
    meaning: String,
}

impl Cell {
    fn value(&self) -> Value<'_> {
        self.word.map(Value::Word).or(self.bytes.as_deref().map(Value::Bytes)).unwrap_or(Value::Null)
    }

    fn new(value: Value<'_>, meaning: impl std::fmt::Debug) -> Self {
        Self { word: value.word(), bytes: value.bytes().map(<[u8]>::to_vec), meaning: format!("{meaning:?}") }
    }

    fn choose(ty: Type, variety: usize, choose: Choose<'_>) -> Self {
        let number = choose(variety) as i64 - 2;
        let float = [0.0, -0.0, f64::NAN, -f64::NAN, number as f64, number as f64][choose(6)];
        let text = format!("{}{number}", "a shared prefix of some length".get(..choose(4) * 7).unwrap());
        let exact = |value: Value<'_>| Self::new(value, value);
        match ty {
            _ if choose(8) == 0 => exact(Value::Null),
            Bool => exact((number & 1 == 0).into()),
            Char => exact(i16::from(number as i8).into()),
            Int2 => exact(((number << 9) as i16).into()),
            Int4 => exact(((number << 20) as i32).into()),
            Int8 => exact((number << 50).into()),
            Float4 => Self::new((float as f32).into(), float + 0.0),
            Float8 => Self::new(float.into(), float + 0.0),
            Uuid => exact(Value::Bytes(&i128::from(number).to_be_bytes())),
            Bpchar => Self::new((text.clone() + &" ".repeat(choose(3) * 5)).as_str().into(), text),
            Text | Bytea => exact((text + ["", "\0", " "][choose(3)]).as_str().into()),
            _ if number == 7 => exact(Value::Bytes(Numeric::NAN.encode(&mut NumericBuffer::default()))),
            _ => {
                let zeros = [0, 1, 2, 25][choose(4)];
                let spelled = Numeric::new(i128::from(number) * 10i128.pow(zeros.into()), 1 + zeros).unwrap();
                Self::new(Value::Bytes(spelled.encode(&mut NumericBuffer::default())), number)
            }
        }
    }
}

/// A group's place in the order of first rows, that row, and the sum of its rows' numbers.
type Model = BTreeMap<Vec<String>, (usize, Vec<Cell>, u64)>;

fn grow<'a>(table: &mut GroupTable<'a>, spare: &mut &'a mut [u64]) {
    let words = spare.split_off_mut(..2 * table.words_used() + 64).unwrap();
    table.move_to(words).unwrap().fill(u64::MAX);
}

fn assert_holds(table: &GroupTable<'_>, model: &Model) {
    let mut expected: Vec<_> = model.values().collect();
    expected.sort_by_key(|(order, ..)| order);
    assert_eq!((table.len(), table.groups().count()), (expected.len(), expected.len()));
    for (group, (_, row, sum)) in table.groups().zip(expected) {
        for (key, cell) in row.iter().enumerate() {
            let buffer = &mut vec![0; table.key_size(group, key).unwrap()];
            assert_eq!(table.key(group, key, buffer), Ok(cell.value()));
        }
        assert_eq!(table.state(group).unwrap()[1], *sum);
    }
}

/// Fills two tables from chunks and single rows, in memory that is often full, and then merges them.
pub(crate) fn check_groups(choose: Choose<'_>) {
    let all = [Bool, Char, Int2, Int4, Int8, Float4, Float8, Type::Numeric, Text, Bpchar, Bytea, Uuid];
    let types: Vec<_> = (0..[0, 1, 1, 2, 3, 7][choose(6)]).map(|_| all[choose(all.len())]).collect();
    let (variety, seed) = ([3, 12, 250][choose(3)], choose(256) as u64);
    let sum = Aggregate::new(Function::Sum, Int4).unwrap();
    let mut memory = vec![MaybeUninit::uninit(); 1 << 17];
    let arena = &mut Arena::new(&mut memory);
    let mut words = vec![0; 1 << 19];
    let mut spare = &mut words[..];
    let columns: Vec<_> = types.iter().copied().chain([Int4]).collect();
    let mut chunk = Chunk::new(columns, 64, 1 << 15, arena).unwrap();
    let mut whole = Model::new();
    let mut number = 0;

    let [mut first, second] = [(); 2].map(|()| {
        let start = spare.split_off_mut(..16 + choose(200)).unwrap();
        let mut table = GroupTable::new(types.clone(), sum.state_words(), seed, start, arena).unwrap();
        let mut model = Model::new();
        for _ in 0..choose(12) {
            let mut batch = Vec::new();
            let mut new = 0;
            chunk.clear();
            for place in 0..=choose(64) {
                number += 1;
                let row: Vec<_> = types.iter().map(|&ty| Cell::choose(ty, variety, choose)).collect();
                assert_eq!(chunk.push(row.iter().map(Cell::value).chain([Value::Word(number)])), Ok(()));
                let meaning: Vec<_> = row.iter().map(|cell| cell.meaning.clone()).collect();
                new |= u64::from(!model.contains_key(&meaning)) << place;
                for model in [&mut model, &mut whole] {
                    let order = model.len();
                    model.entry(meaning.clone()).or_insert((order, row.clone(), 0)).2 += number;
                }
                batch.push(row);
            }
            let wanted = u64::MAX >> (64 - batch.len());
            let mut groups = [0; 64];
            let mut missing = wanted;
            if choose(3) == 0
                && let Some((group, is_new)) = table.place_row(batch[0].iter().map(Cell::value)).unwrap()
            {
                groups[0] = group;
                missing ^= 1;
                new ^= u64::from(is_new);
            }
            while missing != 0 {
                let placed = table.place(None, |key| chunk.values(key, 0), missing, &mut groups).unwrap();
                new ^= placed.new;
                missing = placed.missing;
                if missing != 0 {
                    grow(&mut table, &mut spare);
                }
            }
            assert_eq!(new, 0, "the rows that are new");
            let numbers = chunk.values(types.len(), 0).unwrap();
            assert_eq!(sum.fold_rows(table.states(0), Some(&groups), &numbers, wanted), Ok(Unfolded::NONE));
        }
        assert_holds(&table, &model);
        table
    });

    let mut from = second.next_group(None);
    while from.is_some() {
        if first.merge(&second, [&sum], &mut from, 50).unwrap() < 50 && from.is_some() {
            grow(&mut first, &mut spare);
        }
    }
    assert_holds(&first, &whole);
}
