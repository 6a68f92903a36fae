//! From a type's OID to what it is made of.

use std::collections::HashMap;
use std::sync::Arc;

use super::catalog::{Catalog, SERVERS_SCHEMA};
use crate::failure::Result;
use crate::print::contrib;
use crate::table::{Constant, Missing};
use crate::types::{DataType, Kind, Member, Storage, built_in};

/// Only damage makes a type a part of itself.
const DEEPEST_TYPE: usize = 256;
/// `name`, `point` and `oidvector` have elements too, but only true arrays are printed by `array_out`.
const ARRAY_OUT: u32 = 751;

/// What the catalogs say a type is. The numbers are OIDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Definition {
    Base { output_function: u32 },
    Array(u32),
    Domain { base: u32, modifier: i32 },
    Enum,
    Composite { relation: u32 },
    Range { bound: u32, multirange: u32 },
    Multirange { bound: u32, range: u32 },
}

#[derive(Clone, Debug)]
pub(crate) struct TypeRow {
    pub(crate) name: String,
    pub(crate) schema: u32,
    pub(crate) definition: Definition,
    storage: Storage,
}

impl Catalog<'_> {
    pub(super) fn read_types(&mut self) -> Result<()> {
        let columns = "oid typname typnamespace typtype typlen typalign typbyval typoutput typelem typrelid typbasetype typtypmod";
        let mut lost_relation = None;
        for row in self.records("pg_type", columns)? {
            let definition = match row.letter(3) {
                b'd' => Definition::Domain { base: row.oid(10), modifier: row.number(11) as i32 },
                b'e' => Definition::Enum,
                b'c' => Definition::Composite { relation: row.oid(9) },
                _ if row.oid(7) == ARRAY_OUT => Definition::Array(row.oid(8)),
                _ => Definition::Base { output_function: row.oid(7) },
            };
            if row.oid(9) != 0 && !self.relations.contains_key(&row.oid(9)) {
                lost_relation = Some(self.spell_in(row.oid(2), &row.name(1)));
            }
            let alignment = 1 << b"csid".iter().position(|&letter| letter == row.letter(5)).unwrap_or(0);
            let storage = Storage::new(row.number(4) as i16, alignment, row.flag(6));
            self.type_rows.insert(row.oid(0), TypeRow { name: row.name(1), schema: row.oid(2), definition, storage });
        }
        for row in self.records("pg_range", "rngtypid rngsubtype rngmultitypid")? {
            let (range, bound, multirange) = (row.oid(0), row.oid(1), row.oid(2));
            self.type_rows.entry(range).and_modify(|row| row.definition = Definition::Range { bound, multirange });
            self.type_rows.entry(multirange).and_modify(|row| row.definition = Definition::Multirange { bound, range });
        }
        lost_relation
            .map_or(Ok(()), |name| self.lack(&format!("pg_class has lost rows: it lacks {name}, whose type is there")))
    }

    pub(crate) fn type_row(&self, oid: u32) -> Result<TypeRow> {
        self.type_rows
            .get(&oid)
            .cloned()
            .ok_or_else(|| Self::damage(format_args!("the type with OID {oid} is not in pg_type")))
    }

    pub(crate) fn data_type(&mut self, oid: u32) -> Result<Arc<DataType>> {
        self.nested_type(oid, 0)
    }

    fn nested_type(&mut self, oid: u32, depth: usize) -> Result<Arc<DataType>> {
        if let Some(known) = self.types.get(&oid) {
            return Ok(known.clone());
        }
        if depth == DEEPEST_TYPE {
            return Err(Self::damage(format_args!("a type is nested more than {DEEPEST_TYPE} deep")));
        }
        let built = self.build_type(self.type_row(oid)?, oid, depth + 1)?;
        self.types.insert(oid, built.clone());
        Ok(built)
    }

    fn build_type(&mut self, row: TypeRow, oid: u32, depth: usize) -> Result<Arc<DataType>> {
        let is_built_in = row.schema == SERVERS_SCHEMA;
        if let Some(built_in) = built_in::find(&row.name, self.databases.version).filter(|found| found.oid == oid) {
            return Ok(Arc::new(built_in));
        }
        let kind = match row.definition {
            Definition::Domain { base, modifier } => return Ok(self.nested_type(base, depth)?.with_modifier(modifier)),
            Definition::Array(element) => return Ok(Arc::new(DataType::array_of(self.nested_type(element, depth)?))),
            Definition::Enum => {
                let labels = self.labels_of(oid)?;
                Kind::Enum { order: labels.iter().map(|label| label.0).collect(), labels: labels.into_iter().collect() }
            }
            Definition::Range { bound, .. } => Kind::Range(self.nested_type(bound, depth)?),
            Definition::Multirange { bound, .. } => Kind::Multirange(self.nested_type(bound, depth)?),
            Definition::Composite { relation } => {
                let mut members = Vec::new();
                for attribute in self.attributes(relation)? {
                    let data_type = (!attribute.column.is_dropped).then(|| self.nested_type(attribute.type_oid, depth));
                    let missing =
                        if let Missing::Known(value) = attribute.column.missing { value } else { Constant::Null };
                    members.push(Member {
                        storage: attribute.column.storage,
                        data_type: data_type.transpose()?,
                        missing,
                    });
                }
                Kind::Composite(members)
            }
            Definition::Base { .. } if is_built_in && row.name == "anyarray" => self.any_array()?,
            Definition::Base { .. } if is_built_in && row.name == "aclitem" => Kind::Grant(self.role_names()?),
            Definition::Base { .. } if is_built_in && row.name.starts_with("reg") => {
                self.names_for(&row.name)?.map_or(Kind::Unknown, Kind::Reference)
            }
            Definition::Base { output_function } => {
                let functions = self.records("pg_proc", "oid proname")?;
                let name = functions
                    .iter()
                    .find(|function| function.oid(0) == output_function)
                    .map(|function| function.name(1));
                name.and_then(|name| contrib::printer_for(&name)).map_or(Kind::Unknown, Kind::Own)
            }
        };
        Ok(Arc::new(DataType::new(&row.name, row.storage, kind)))
    }

    /// Only the catalogs have such columns, for defaults and statistics.
    fn any_array(&mut self) -> Result<Kind> {
        let is_simple = |row: &TypeRow| built_in::find(&row.name, 0).is_some() || row.definition == Definition::Enum;
        let is_taken = |row: &TypeRow| match row.definition {
            Definition::Array(part) | Definition::Domain { base: part, .. } => {
                self.type_rows.get(&part).is_some_and(is_simple)
            }
            _ => is_simple(row),
        };
        let simple: Vec<_> = self.type_rows.iter().filter(|(_, row)| is_taken(row)).map(|(&oid, _)| oid).collect();
        let types: HashMap<_, _> =
            simple.into_iter().map(|oid| Ok((oid, self.data_type(oid)?))).collect::<Result<_>>()?;
        Ok(Kind::AnyArray(types))
    }

    /// An enum's labels with their OIDs, least first.
    pub(crate) fn labels_of(&mut self, oid: u32) -> Result<Vec<(u32, Vec<u8>)>> {
        if self.labels.is_none() {
            let mut rows = self.records("pg_enum", "oid enumtypid enumlabel enumsortorder")?;
            rows.sort_by(|left, right| f32::from_bits(left.oid(3)).total_cmp(&f32::from_bits(right.oid(3))));
            let labels = self.labels.insert(HashMap::new());
            rows.iter()
                .for_each(|row| labels.entry(row.oid(1)).or_default().push((row.oid(0), row.stored_name(2).to_vec())));
        }
        Ok(self.labels.as_ref().and_then(|labels| labels.get(&oid).cloned()).unwrap_or_default())
    }
}
