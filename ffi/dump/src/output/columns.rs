//! Rows as Arrow arrays, for Arrow's files and for Parquet.
//!
//! Arrow's own builders cannot take back half a row, so the buffers are filled here.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions, make_array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType as Arrow, Field, Schema, SchemaRef, TimeUnit::Microsecond};
use heapscan::export::arrow::ArrowType;
use heapscan::export::{self, Array};
use heapscan::tuple::Value;

use super::Cell;
use crate::encoding::Encoding;
use crate::failure::{Failure, Result, failed};
use crate::print::{Stored, Text, plain};
use crate::table::Query;
use crate::types::{DataType, Kind};

impl From<ArrowError> for Failure {
    fn from(error: ArrowError) -> Self {
        super::cannot_write(error)
    }
}

#[derive(Clone)]
enum Shape {
    /// The library converts a value to so many bytes. A boolean has one until the batch is made.
    Fixed(ArrowType, usize),
    Binary,
    Text,
    List(Box<Column>),
}

#[derive(Clone)]
struct Column {
    data_type: Arc<DataType>,
    arrow: Arrow,
    shape: Shape,
    validity: Vec<bool>,
    /// Where each row ends in `bytes`, or among the elements of a list. The first entry is 0.
    ends: Vec<i32>,
    bytes: Vec<u8>,
}

pub(crate) struct Columns {
    pub(super) schema: SchemaRef,
    columns: Vec<Column>,
    encoding: Encoding,
    text: Text,
    row_count: usize,
}

fn cannot_hold(what: &str) -> Failure {
    failed!("Parquet and Arrow cannot hold {what} in a column of this type; give --as-text with the column's name")
}

/// Intervals and UUIDs are text, since common readers lack their types or change their values.
fn shape_of(data_type: &DataType) -> (Arrow, Shape) {
    let library = match &data_type.kind {
        Kind::Library(library) if data_type.oid != 0 => library.with_modifier(data_type.modifier),
        Kind::Array(element) => {
            let element = Column::new(element.clone(), false);
            return (Arrow::new_list(element.arrow.clone(), true), Shape::List(Box::new(element)));
        }
        _ => return (Arrow::Utf8, Shape::Text),
    };
    let converted = export::Field::new(0, library).arrow_type();
    let arrow = match converted {
        ArrowType::Bool => Arrow::Boolean,
        ArrowType::Int16 => Arrow::Int16,
        ArrowType::Int32 => Arrow::Int32,
        ArrowType::Int64 => Arrow::Int64,
        ArrowType::UInt32 => Arrow::UInt32,
        ArrowType::Float32 => Arrow::Float32,
        ArrowType::Float64 => Arrow::Float64,
        ArrowType::Decimal128 { precision, scale } => Arrow::Decimal128(precision, scale as i8),
        ArrowType::Date32 => Arrow::Date32,
        ArrowType::Time64 => Arrow::Time64(Microsecond),
        ArrowType::Timestamp => Arrow::Timestamp(Microsecond, None),
        ArrowType::TimestampUtc => Arrow::Timestamp(Microsecond, Some("UTC".into())),
        ArrowType::Binary => return (Arrow::Binary, Shape::Binary),
        _ => return (Arrow::Utf8, Shape::Text),
    };
    let width = arrow.primitive_width().unwrap_or(1);
    (arrow, Shape::Fixed(converted, width))
}

impl Column {
    fn new(data_type: Arc<DataType>, is_text: bool) -> Self {
        let (arrow, shape) = if is_text { (Arrow::Utf8, Shape::Text) } else { shape_of(&data_type) };
        Self { data_type, arrow, shape, validity: Vec::new(), ends: vec![0], bytes: Vec::new() }
    }

    fn add(&mut self, cell: Cell<'_>, encoding: Encoding, text: &mut Text) -> Result<()> {
        match (cell, &mut self.shape) {
            (Cell::Value(Value::Null), Shape::Fixed(_, width)) => self.bytes.resize(self.bytes.len() + *width, 0),
            (Cell::Value(Value::Null), _) => {}
            (Cell::Printed(printed), _) => self.bytes.extend_from_slice(printed.as_bytes()),
            (Cell::Value(value), Shape::Fixed(converted, width)) => {
                let number = converted
                    .convert(value)?
                    .ok_or_else(|| cannot_hold("NaN, an infinity, 24:00 or so late a time"))?;
                self.bytes.extend_from_slice(&number.to_le_bytes()[..*width]);
            }
            (Cell::Value(value), Shape::Binary) => self.bytes.extend_from_slice(Stored::of(value)?.0),
            (Cell::Value(value), Shape::Text) => {
                text.truncate(0);
                self.data_type.print(value, text)?;
                self.bytes.extend_from_slice(encoding.decode(text.since(0))?.as_bytes());
            }
            (Cell::Value(value), Shape::List(elements)) => {
                let array = Array::new(Stored::of(value)?.0)?;
                if array.dimensions().enumerate().any(|(dimension, (lower, _))| dimension > 0 || lower != 1) {
                    return Err(cannot_hold("an array of several dimensions, or one that does not start at 1,"));
                }
                for element in array.elements(elements.data_type.storage.column()) {
                    elements.add(Cell::Value(plain(element?, &mut Vec::new())?), encoding, text)?;
                }
            }
        }
        let end = if let Shape::List(elements) = &self.shape { elements.validity.len() } else { self.bytes.len() };
        self.ends.push(end.try_into().map_err(|_| failed!("Parquet and Arrow cannot hold a value of 2 GB"))?);
        self.validity.push(!matches!(cell, Cell::Value(Value::Null)));
        Ok(())
    }

    fn truncate(&mut self, rows: usize) {
        self.validity.truncate(rows);
        self.ends.truncate(rows + 1);
        let end = self.ends[rows] as usize;
        if let Shape::List(elements) = &mut self.shape { elements.truncate(end) } else { self.bytes.truncate(end) }
    }

    fn size(&self) -> usize {
        4 * self.ends.len() + if let Shape::List(elements) = &self.shape { elements.size() } else { self.bytes.len() }
    }

    fn array(&self) -> Result<ArrayData> {
        let nulls = NullBuffer::from(self.validity.as_slice());
        let array = ArrayData::builder(self.arrow.clone()).len(self.validity.len()).nulls(Some(nulls));
        let array = match &self.shape {
            Shape::Fixed(ArrowType::Bool, _) => {
                array.add_buffer(BooleanBuffer::from_iter(self.bytes.iter().map(|&byte| byte != 0)).into_inner())
            }
            Shape::Fixed(..) => array.add_buffer(Buffer::from(self.bytes.as_slice())),
            Shape::List(elements) => {
                array.add_buffer(Buffer::from_slice_ref(&self.ends)).add_child_data(elements.array()?)
            }
            _ => array.add_buffer(Buffer::from_slice_ref(&self.ends)).add_buffer(Buffer::from(self.bytes.as_slice())),
        };
        Ok(array.build()?)
    }
}

impl Clone for Columns {
    fn clone(&self) -> Self {
        Self { schema: self.schema.clone(), columns: self.columns.clone(), text: Text::default(), ..*self }
    }
}

impl Columns {
    pub(super) fn new(query: &Query) -> Self {
        let columns: Vec<_> =
            query.fields.iter().map(|field| Column::new(field.data_type.clone(), field.is_text)).collect();
        let fields = query
            .fields
            .iter()
            .zip(&columns)
            .map(|(field, column)| Field::new(&field.name, column.arrow.clone(), true));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        Self { schema, columns, encoding: query.encoding, text: Text::default(), row_count: 0 }
    }

    pub(super) fn add(&mut self, index: usize, cell: Cell<'_>) -> Result<()> {
        self.columns[index].add(cell, self.encoding, &mut self.text)
    }

    pub(super) fn end_row(&mut self) {
        self.row_count += 1;
    }

    pub(super) fn abandon_row(&mut self) {
        self.columns.iter_mut().for_each(|column| column.truncate(self.row_count));
    }

    pub(super) fn size(&self) -> usize {
        self.columns.iter().map(Column::size).sum()
    }

    pub(super) fn take(&mut self) -> Result<Option<RecordBatch>> {
        if self.row_count == 0 {
            return Ok(None);
        }
        let arrays = self.columns.iter().map(|column| column.array().map(make_array)).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(std::mem::take(&mut self.row_count)));
        self.abandon_row();
        Ok(Some(RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options)?))
    }
}
