//! A table's columns, and what is asked of them.

use std::sync::Arc;

use heapscan::tuple::{self, Value};

use crate::condition::Condition;
use crate::cursor::Cursor;
use crate::encoding::Encoding;
use crate::failure::{Result, usage};
use crate::names::{spell, spell_all};
use crate::types::{DataType, Storage, built_in};

/// A value that owns its bytes.
#[derive(Clone, Debug)]
pub(crate) enum Constant {
    Null,
    Word(u64),
    Float4(f32),
    Float8(f64),
    Bytes(Vec<u8>),
}

impl Constant {
    /// Of a value that is neither compressed nor out of line.
    pub(crate) fn of(value: Value<'_>) -> Self {
        value.word().map(Self::Word).or(value.bytes().map(|bytes| Self::Bytes(bytes.to_vec()))).unwrap_or(Self::Null)
    }

    pub(crate) fn value(&self) -> Value<'_> {
        match self {
            Self::Null => Value::Null,
            Self::Word(word) => Value::Word(*word),
            Self::Float4(number) => (*number).into(),
            Self::Float8(number) => (*number).into(),
            Self::Bytes(bytes) => Value::Bytes(bytes),
        }
    }
}

/// A column's value in rows that are older than the column.
#[derive(Clone, Debug)]
pub(crate) enum Missing {
    Known(Constant),
    /// Only its text is known, for a type whose constants cannot be read.
    Printed(String),
    Unknown,
}

/// As much of a collation as a condition needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Collation {
    /// It orders by bytes, and only ASCII letters have cases.
    C,
    ByteOrder,
    /// Only equal bytes are equal.
    Deterministic,
    Nondeterministic,
}

#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub(crate) name: Option<String>,
    pub(crate) data_type: Arc<DataType>,
    pub(crate) storage: Storage,
    pub(crate) collation: Collation,
    pub(crate) missing: Missing,
    pub(crate) is_dropped: bool,
    pub(crate) is_generated: bool,
    pub(crate) is_virtual: bool,
}

impl Column {
    /// One that a person has described.
    pub(crate) fn typed(name: Option<&str>, data_type: DataType) -> Self {
        Self {
            name: name.map(str::to_owned),
            storage: data_type.storage,
            data_type: Arc::new(data_type),
            collation: Collation::C,
            missing: Missing::Unknown,
            is_dropped: false,
            is_generated: false,
            is_virtual: false,
        }
    }

    pub(crate) fn stored(&self) -> tuple::Column<'_> {
        static ZEROS: [u8; i16::MAX as usize] = [0; _];
        let column = self.storage.column().missing(match &self.missing {
            Missing::Known(constant) => constant.value(),
            // Any value will do that is not NULL.
            Missing::Printed(_) if self.storage.by_value => Value::Word(0),
            Missing::Printed(_) => Value::Bytes(&ZEROS[..self.storage.length.max(0) as usize]),
            Missing::Unknown => Value::Null,
        });
        if self.is_dropped { column.dropped() } else { column }
    }
}

/// Where a row has a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// Counting from 0.
    Column(usize),
    Ctid,
    Xmin,
    Xmax,
}

/// Without quotes these are never a column, even where the table has one of that name.
const VALUE_WORDS: &str = "current_catalog current_date current_role current_schema current_time current_timestamp \
    current_user false localtime localtimestamp null session_user system_user true user";

const SYSTEM_COLUMNS: [(&str, Place); 3] = [("ctid", Place::Ctid), ("xmin", Place::Xmin), ("xmax", Place::Xmax)];

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub(crate) name: Option<String>,
    pub(crate) columns: Vec<Column>,
    pub(crate) encoding: Encoding,
    /// A number stands for a column, as in a lone file.
    pub(crate) has_numbers: bool,
}

/// One column of the output.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) data_type: Arc<DataType>,
    /// In a format with types, it is to be text.
    pub(crate) is_text: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Query {
    pub(crate) fields: Vec<Field>,
    pub(crate) condition: Option<Condition>,
    pub(crate) encoding: Encoding,
}

impl Query {
    /// The columns that it reads, some perhaps twice.
    pub(crate) fn columns(&self) -> Vec<usize> {
        let mut places: Vec<_> = self.fields.iter().map(|field| field.place).collect();
        self.condition.iter().for_each(|condition| condition.list_places(&mut places));
        places.iter().filter_map(|place| if let Place::Column(column) = place { Some(*column) } else { None }).collect()
    }
}

impl Table {
    pub(crate) fn of_file(columns: Vec<Column>) -> Self {
        Self { name: None, columns, encoding: Encoding::UTF8, has_numbers: true }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|column| !column.is_dropped).filter_map(|column| column.name.as_deref())
    }

    pub(crate) fn find(&self, name: &str) -> Option<Place> {
        let is_named = |column: &Column| !column.is_dropped && column.name.as_deref() == Some(name);
        let system = || SYSTEM_COLUMNS.iter().find(|system| system.0 == name).map(|system| system.1);
        self.columns.iter().position(is_named).map(Place::Column).or_else(system)
    }

    /// A column's name, with or without the table's; or its number. `None` if neither stands here.
    pub(crate) fn parse_place(&self, cursor: &mut Cursor<'_>) -> Result<Option<Place>> {
        if self.has_numbers && cursor.rest().starts_with(|first: char| first.is_ascii_digit()) {
            return self.numbered(cursor.take_while(|digit| digit.is_ascii_digit())).map(Some);
        }
        if let Some(word) = VALUE_WORDS.split(' ').find(|word| { *cursor }.skip_words(word)) {
            return Err(usage!("to SQL, {word} is a value and no column; a column of that name takes double quotes"));
        }
        let Some(mut name) = cursor.name()? else { return Ok(None) };
        if cursor.skip("(") {
            return Err(usage!("{}(...) is a function, and only columns and constants are taken", spell(&name)));
        }
        if cursor.skip(".") {
            if self.name.as_ref() != Some(&name) {
                return Err(usage!("{} is not the table's name; give the column alone", spell(&name)));
            }
            name = cursor.name()?.unwrap_or_default();
        }
        let place = self.find(&self.encoding.clip(&name)).ok_or_else(|| match self.names().next() {
            None if self.has_numbers => usage!("\"{name}\" is not a column number"),
            _ => usage!("there is no column {}; the table has {}", spell(&name), spell_all(self.names())),
        })?;
        if matches!(place, Place::Column(column) if self.columns[column].is_virtual) {
            return Err(usage!("the column {} is virtual, and the table's files do not hold it", spell(&name)));
        }
        Ok(Some(place))
    }

    fn numbered(&self, digits: &str) -> Result<Place> {
        let count = self.columns.len();
        match digits.parse::<usize>().ok().filter(|number| (1..=count).contains(number)) {
            None => Err(usage!("there is no column {digits}; they count from 1 to {count}")),
            Some(number) if self.columns[number - 1].is_dropped => Err(usage!("column {digits} is dropped")),
            Some(number) => Ok(Place::Column(number - 1)),
        }
    }

    pub(crate) fn field(&self, place: Place) -> Field {
        let Place::Column(index) = place else {
            let name = SYSTEM_COLUMNS.iter().find(|system| system.1 == place).map_or("", |system| system.0);
            let data_type = Arc::new(if place == Place::Ctid { built_in::tid() } else { built_in::xid() });
            return Field { name: name.to_owned(), place, data_type, is_text: false };
        };
        let column = &self.columns[index];
        let name = column.name.clone().unwrap_or_else(|| (index + 1).to_string());
        Field {
            name,
            place,
            data_type: column.data_type.clone(),
            is_text: matches!(column.missing, Missing::Printed(_)),
        }
    }

    /// `COPY` leaves out the generated ones.
    pub(crate) fn stored_fields(&self, with_generated: bool) -> Vec<Field> {
        let is_taken =
            |column: &Column| !column.is_dropped && !column.is_virtual && (with_generated || !column.is_generated);
        let taken = (0..self.columns.len()).filter(|&index| is_taken(&self.columns[index]));
        taken.map(|index| self.field(Place::Column(index))).collect()
    }

    /// The text of `--select`.
    pub(crate) fn select(&self, text: &str) -> Result<Vec<Field>> {
        let cursor = &mut Cursor::new(text);
        let mut fields = Vec::new();
        loop {
            if cursor.skip("*") {
                fields.extend(self.stored_fields(true));
            } else {
                let place = self.parse_place(cursor)?;
                let mut field = self.field(place.ok_or_else(|| usage!("a column is missing in \"{text}\""))?);
                if cursor.skip_words("AS") {
                    field.name = cursor.name()?.ok_or_else(|| usage!("a name is missing after AS"))?;
                }
                fields.push(field);
            }
            if cursor.is_at_end() {
                return Ok(fields);
            }
            if !cursor.skip(",") {
                return Err(usage!("it takes columns with commas between them, and no expression: {}", cursor.rest()));
            }
        }
    }
}

impl Field {
    /// For a message. A number needs no quotes.
    pub(crate) fn spelled(&self) -> String {
        if self.name.bytes().all(|byte| byte.is_ascii_digit()) { self.name.clone() } else { spell(&self.name) }
    }
}
