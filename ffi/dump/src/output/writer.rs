//! Puts pieces in a file, with its format's beginning and end.

use std::fs::File;
use std::io::{BufWriter, IsTerminal, Write};

use arrow_ipc::writer::FileWriter;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

use super::lines::Lines;
use super::target::cannot_write;
use super::{Piece, Rows};
use crate::arguments::Format;
use crate::failure::{Failure, Result, failed, usage};
use crate::table::Query;

/// Parquet holds a group of rows in memory until it is written.
const ROW_GROUP_SIZE: usize = 32 << 20;

impl From<ParquetError> for Failure {
    fn from(error: ParquetError) -> Self {
        super::cannot_write(error)
    }
}

pub(crate) enum Writer<'f> {
    Lines(&'f File),
    Parquet(Box<ArrowWriter<&'f File>>),
    Arrow(Box<FileWriter<BufWriter<&'f File>>>),
}

impl<'f> Writer<'f> {
    pub(crate) fn new(format: Format, query: &Query, rows: &Rows, file: &'f File) -> Result<Self> {
        let Rows::Columns(columns) = rows else {
            let mut writer = Self::Lines(file);
            if format == Format::Csv {
                let names = query.fields.iter().map(|field| query.encoding.encode_names(&field.name));
                writer.write(Piece::Lines(Lines::header(&names.collect::<Result<Vec<_>>>()?)?))?;
            }
            return Ok(writer);
        };
        if file.is_terminal() {
            return Err(usage!("Parquet and Arrow are not for a terminal; give --output with a file's name"));
        }
        if format == Format::Arrow {
            return Ok(Self::Arrow(Box::new(FileWriter::try_new_buffered(file, &columns.schema)?)));
        }
        if query.fields.is_empty() {
            return Err(failed!("Parquet cannot hold rows without columns"));
        }
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        Ok(Self::Parquet(Box::new(ArrowWriter::try_new(file, columns.schema.clone(), Some(properties))?)))
    }

    pub(crate) fn write(&mut self, piece: Piece) -> Result<()> {
        match (self, piece) {
            (Self::Lines(file), Piece::Lines(lines)) => file.write_all(lines.0.since(0)).map_err(cannot_write)?,
            (Self::Arrow(writer), Piece::Columns(batch)) => writer.write(&batch)?,
            (Self::Parquet(writer), Piece::Columns(batch)) => {
                writer.write(&batch)?;
                if writer.memory_size() >= ROW_GROUP_SIZE {
                    writer.flush()?;
                }
            }
            _ => unreachable!("a writer gets the pieces of its format"),
        }
        Ok(())
    }

    /// Without this, no reader takes a file of Parquet or Arrow.
    pub(crate) fn finish(self) -> Result<()> {
        match self {
            Self::Lines(_) => {}
            Self::Parquet(writer) => drop(writer.close()?),
            Self::Arrow(writer) => writer.into_inner()?.flush().map_err(cannot_write)?,
        }
        Ok(())
    }
}
