//! The columns of an export.

use super::encoding::Encoding;
use super::sql_type::SqlType;
use crate::error::{Error, ErrorKind, Result};
use crate::mask::{bit, line_of, rows};
use crate::memory::{Arena, room_for};
use crate::tuple::{Form, Layout, Value, Varlena};
use crate::vector::Appended;

const FOR_THE_HOST: Error =
    Error::new(ErrorKind::Undecided, c"the value is out of line, or too large to decompress in the exporter");

/// One column of the output.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub(super) column: usize,
    pub(super) ty: SqlType<'a>,
    pub(super) as_text: bool,
    pub(super) null_if_unfit: bool,
}

impl<'a> Field<'a> {
    /// A column of the table, which the scan's plan must select.
    pub fn new(column: usize, ty: SqlType<'a>) -> Self {
        Self { column, ty, as_text: false, null_if_unfit: false }
    }

    /// In Arrow it is to be the server's text, which every value has.
    pub fn arrow_as_text(self) -> Self {
        Self { as_text: true, ..self }
    }

    /// In Arrow a value that its type cannot hold, such as an infinite date, is to be NULL and no error.
    pub fn arrow_null_if_unfit(self) -> Self {
        Self { null_if_unfit: true, ..self }
    }

    /// Its column of the table.
    pub fn column(&self) -> usize {
        self.column
    }
}

/// The fields of an export, and room to decompress one value.
#[derive(Debug)]
pub struct Exporter<'a> {
    pub(super) fields: &'a [Field<'a>],
    scratch: &'a mut [u8],
    failed_field: Option<usize>,
    pub(super) encoding: Encoding,
    pub(super) is_csv: bool,
}

impl<'a> Exporter<'a> {
    /// The most memory that [`Exporter::new`] takes.
    pub fn memory_size(fields: usize, decompressed_size: usize) -> usize {
        room_for::<Field<'_>>(fields).saturating_add(decompressed_size)
    }

    /// Compressed values of up to `decompressed_size` bytes are exported, and larger ones left to the host.
    pub fn new(
        fields: impl IntoIterator<Item = Field<'a>, IntoIter: ExactSizeIterator>,
        decompressed_size: usize,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let fields = fields.into_iter();
        let copies = arena.slice(fields.len(), Field::new(0, SqlType::hex(0)))?;
        copies.iter_mut().zip(fields).for_each(|(copy, field)| *copy = field);
        Ok(Self {
            fields: copies,
            scratch: arena.slice(decompressed_size, 0)?,
            failed_field: None,
            encoding: Encoding::Unknown,
            is_csv: false,
        })
    }

    /// Gives the database's encoding, by the server's numbers: 6 is UTF-8. Arrow's strings are UTF-8, so without this
    /// any text but ASCII is an error there. LATIN1 is converted, and others are not. COPY's text is left as it is.
    pub fn set_encoding(&mut self, encoding: u32) {
        self.encoding = Encoding::of(encoding);
    }

    /// Rows are then printed as by `COPY ... (FORMAT csv)`.
    pub fn set_csv(&mut self) {
        self.is_csv = true;
    }

    /// Its fields, in the order of the output.
    pub fn fields(&self) -> &'a [Field<'a>] {
        self.fields
    }

    /// The index of the field whose value the last export refused or left to the host, if one was to blame.
    pub fn failed_field(&self) -> Option<usize> {
        self.failed_field
    }

    pub(crate) fn begin_call(&mut self) {
        self.failed_field = None;
    }

    /// A field of another width than its column would export other bits than the value's.
    pub(crate) fn expect_fit(&mut self, layout: &Layout<'_>) -> Result<()> {
        for (index, field) in self.fields.iter().enumerate() {
            if !field.ty.fits(layout.attribute(field.column)?) {
                self.failed_field = Some(index);
                return Err(Error::mismatch(c"a field's type does not fit its column's length or type"));
            }
        }
        Ok(())
    }

    pub(super) fn begin_row_of(&mut self, count: usize) -> Result<()> {
        self.begin_call();
        if count != self.fields.len() {
            return Err(Error::mismatch(c"there must be one value for each field of the exporter"));
        }
        Ok(())
    }

    /// Hands a field's value to `export`, decompressed, and remembers the field if that fails.
    #[inline(always)]
    pub(super) fn with_plain(
        &mut self,
        field: usize,
        value: Value<'_>,
        export: impl FnOnce(Value<'_>) -> Result<()>,
    ) -> Result<()> {
        let plain = match value {
            Value::Varlena(varlena) => match varlena.contents() {
                Some(contents) => Ok(Value::Bytes(contents)),
                None => decompress(varlena, self.scratch).map(Value::Bytes),
            },
            _ => Ok(value),
        };
        let done = match plain {
            Ok(plain) => export(plain),
            Err(error) => Err(error),
        };
        if done.is_err() {
            self.failed_field = Some(field);
        }
        done
    }
}

/// Exports `offered` up to the first row for which `export` gives false or fails. A failure is an error only in
/// the first row of all, so that the host loses no row before it.
#[inline(always)]
pub(super) fn export_rows(
    batch: usize,
    offered: u64,
    mut export: impl FnMut(usize) -> Result<bool>,
) -> Result<Appended> {
    let mut done = 0;
    for row in rows(offered) {
        match export(row) {
            Ok(true) => done |= bit(row),
            Err(error) if error.kind() == ErrorKind::Undecided => {
                return Ok(Appended { rows: done, undecided: bit(row) });
            }
            Err(error) if done == 0 => return Err(error.at_line(line_of(batch, row))),
            Ok(false) | Err(_) => break,
        }
    }
    Ok(Appended { rows: done, undecided: 0 })
}

#[cold]
fn decompress<'s>(varlena: Varlena<'_>, scratch: &'s mut [u8]) -> Result<&'s [u8]> {
    let Form::Compressed { method, size, stream } = varlena.form()? else { return Err(FOR_THE_HOST) };
    let contents = scratch.get_mut(..size).ok_or(FOR_THE_HOST)?;
    method.decompress(stream, contents)?;
    Ok(contents)
}
