//! The rows of a catalog, for the program's own use.

use super::catalog::{Catalog, SERVERS_SCHEMA};
use crate::arguments::{Arguments, Versions};
use crate::encoding::Encoding;
use crate::failure::Result;
use crate::output::{Piece, Rows};
use crate::read::Reader;
use crate::table::{Constant, Query, Table};

/// Its values are numbered as they were asked for. A NULL reads as zero, or as empty.
#[derive(Debug)]
pub(crate) struct Record {
    values: Vec<Constant>,
    encoding: Encoding,
}

impl Record {
    pub(crate) fn number(&self, index: usize) -> i64 {
        self.values[index].value().word().unwrap_or(0) as i64
    }

    pub(crate) fn oid(&self, index: usize) -> u32 {
        self.number(index) as u32
    }

    pub(crate) fn flag(&self, index: usize) -> bool {
        self.number(index) != 0
    }

    pub(crate) fn letter(&self, index: usize) -> u8 {
        self.number(index) as u8
    }

    pub(crate) fn bytes(&self, index: usize) -> &[u8] {
        self.values[index].value().bytes().unwrap_or_default()
    }

    /// Of a name or a text.
    pub(crate) fn stored_name(&self, index: usize) -> &[u8] {
        self.bytes(index).split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub(crate) fn name(&self, index: usize) -> String {
        self.encoding.decode_name(self.stored_name(index))
    }
}

impl Catalog<'_> {
    pub(crate) fn catalog_named(&self, name: &str) -> Result<u32> {
        let found = self.relations.values().find(|relation| relation.schema == SERVERS_SCHEMA && relation.name == name);
        found.map(|relation| relation.oid).ok_or_else(|| Self::damage(format_args!("{name} is not in pg_class")))
    }

    /// `columns` has their names, with a space between each two.
    pub(crate) fn records(&mut self, catalog: &str, columns: &str) -> Result<Vec<Record>> {
        self.records_of(self.catalog_named(catalog)?, columns)
    }

    pub(crate) fn records_of(&mut self, relation: u32, names: &str) -> Result<Vec<Record>> {
        let columns = self.attributes(relation)?.into_iter().map(|attribute| attribute.column).collect();
        let table = Table { name: None, columns, encoding: self.encoding, has_numbers: false };
        let place = |name| table.find(name).ok_or_else(|| Self::damage(format_args!("the column {name} is missing")));
        let fields: Vec<_> = names.split(' ').map(|name| Ok(table.field(place(name)?))).collect::<Result<_>>()?;
        let query = Query { fields, condition: None, encoding: self.encoding };
        let mut part = self.part(relation, &table)?;
        // Statistics can be stale, which should not lock anyone out of the whole database.
        part.known_blocks = 0;

        let arguments = &Arguments { rows: Versions::Live, blocks: None, limit: None, ..self.report.arguments.clone() };
        let losses = std::mem::take(&mut self.losses);
        let mut reader = Reader { arguments, losses, ..Reader::new(self.report, &query, Rows::Values(Vec::new(), 0)) };
        let mut records = Vec::new();
        let mut add = |piece| {
            let Piece::Values(values) = piece else { unreachable!("values were asked for") };
            records.extend(
                values.chunks(query.fields.len()).map(|row| Record { values: row.to_vec(), encoding: query.encoding }),
            );
            Ok(())
        };
        reader.read(&part, &mut add).map_err(|failure| failure.within("cannot read the catalogs"))?;
        self.losses = reader.losses;
        Ok(records)
    }
}
