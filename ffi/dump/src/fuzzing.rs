//! What the fuzz targets call. Any input may be refused, and none may end in a panic or take long.

use std::sync::Arc;

use heapscan::tuple::Value;

use crate::condition::Condition;
use crate::cursor::Cursor;
use crate::print::{Text, contrib};
use crate::table::{Column, Constant, Table};
use crate::types::{DataType, Kind, Member, Storage, built_in};

/// The first two bytes choose a type, and the others are a value of it.
pub fn print(bytes: &[u8]) {
    let [choice, shape, contents @ ..] = bytes else { return };
    let printers = [contrib::cube, contrib::hstore, contrib::ltree];
    let mut types: Vec<_> = built_in::names().filter_map(|name| built_in::find(name, 18)).collect();
    types.extend(printers.map(|printer| DataType::new("", Storage::VARLENA, Kind::Own(printer))));
    types.push(DataType::new("", Storage::new(16, 8, false), Kind::Grant(Arc::default())));
    let chosen = Arc::new(types.swap_remove(usize::from(*choice) % types.len()));
    let data_type = match shape % 6 {
        0 => DataType::array_of(chosen),
        1 => DataType::new("", Storage::VARLENA, Kind::Range(chosen)),
        2 => DataType::new("", Storage::VARLENA, Kind::Multirange(chosen)),
        3 => DataType::new(
            "",
            Storage::VARLENA,
            Kind::Composite(vec![
                Member { storage: chosen.storage, data_type: Some(chosen), missing: Constant::Null };
                3
            ]),
        ),
        _ => Arc::unwrap_or_clone(chosen),
    };
    let value = match contents.first_chunk() {
        Some(&word) if data_type.storage.by_value => Value::Word(u64::from_le_bytes(word)),
        _ => Value::Bytes(contents),
    };
    let _ = data_type.print(value, &mut Text::default());
}

/// The text is taken as `--columns`, and as `--where` on a table that has a column of each type.
pub fn parse(text: &str) {
    let _ = crate::types::spelling::parse(&mut Cursor::new(text));
    let column = |name| Some(Column::typed(Some(name), built_in::find(name, 18)?));
    let mut table = Table::of_file(built_in::names().filter_map(column).collect());
    for has_numbers in [false, true] {
        table.has_numbers = has_numbers;
        let _ = Condition::parse(&[text.to_owned()], &table);
    }
}
