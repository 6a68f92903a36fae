//! What `regclass` and its kin print. A name has its schema unless the default `search_path` finds it without.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use heapscan::export::Array;
use heapscan::tuple::Column;

use super::catalog::{Catalog, SERVERS_SCHEMA};
use super::records::Record;
use super::type_names::SQL_NAMES;
use super::types::Definition;
use crate::failure::Result;
use crate::names::quote;
use crate::types::Names;

/// Anything that has a name in a schema.
struct Object {
    oid: u32,
    schema: u32,
    name: String,
    /// The types that tell functions or operators of one name apart.
    arguments: Vec<u32>,
}

type Spellings = HashMap<u32, String>;

impl Catalog<'_> {
    pub(super) fn role_names(&mut self) -> Result<Arc<Names>> {
        let roles = self.records("pg_authid", "oid rolname")?;
        Ok(Arc::new(roles.iter().map(|row| (row.oid(0), row.stored_name(1).to_vec())).collect()))
    }

    /// `None` for a type that is none of them.
    pub(super) fn names_for(&mut self, type_name: &str) -> Result<Option<Arc<Names>>> {
        if let Some(known) = self.object_names.get(type_name) {
            return Ok(Some(known.clone()));
        }
        let mut spellings = match type_name {
            "regclass" => self.in_schemas("pg_class", "oid relnamespace relname")?,
            "regcollation" => self.in_schemas("pg_collation", "oid collnamespace collname")?,
            "regconfig" => self.in_schemas("pg_ts_config", "oid cfgnamespace cfgname")?,
            "regdictionary" => self.in_schemas("pg_ts_dict", "oid dictnamespace dictname")?,
            "regnamespace" => self.without_schemas("pg_namespace", "oid nspname")?,
            "regrole" => self.without_schemas("pg_authid", "oid rolname")?,
            "regtype" => self.type_spellings(),
            "regproc" | "regprocedure" => self.functions(type_name == "regprocedure")?,
            "regoper" | "regoperator" => self.operators(type_name == "regoperator")?,
            _ => return Ok(None),
        };
        // A dash could be an operator.
        spellings.insert(0, if type_name.starts_with("regoper") { "0" } else { "-" }.to_owned());
        let encoded = spellings.into_iter().map(|(oid, name)| Ok((oid, self.encoding.encode_names(&name)?)));
        let names = Arc::new(encoded.collect::<Result<Names>>()?);
        self.object_names.insert(type_name.to_owned(), names.clone());
        Ok(Some(names))
    }

    fn quote(&self, name: &str) -> String {
        quote(name, self.databases.version)
    }

    fn without_schemas(&mut self, catalog: &str, columns: &str) -> Result<Spellings> {
        Ok(self.records(catalog, columns)?.iter().map(|row| (row.oid(0), self.quote(&row.name(1)))).collect())
    }

    fn objects(
        &mut self,
        catalog: &str,
        columns: &str,
        arguments: fn(&Record) -> Result<Vec<u32>>,
    ) -> Result<Vec<Object>> {
        let object = |row: &Record| {
            Ok(Object { oid: row.oid(0), schema: row.oid(1), name: row.name(2), arguments: arguments(row)? })
        };
        self.records(catalog, columns)?.iter().map(object).collect()
    }

    /// What stands before each object's name. If it `must_be_only`, no other of its name may be found either.
    fn prefixes(&self, objects: &[Object], must_be_only: bool) -> Vec<String> {
        let own: HashSet<_> = objects
            .iter()
            .filter(|each| each.schema == SERVERS_SCHEMA)
            .map(|each| (&each.name, &each.arguments))
            .collect();
        let is_found = |each: &Object| {
            each.schema == SERVERS_SCHEMA
                || (self.schema_name(each.schema) == "public" && !own.contains(&(&each.name, &each.arguments)))
        };
        let mut counts = HashMap::<_, usize>::new();
        objects.iter().filter(|each| is_found(each)).for_each(|each| *counts.entry(&each.name).or_default() += 1);
        let is_bare = |each: &Object| is_found(each) && (!must_be_only || counts[&each.name] == 1);
        let prefix =
            |each| if is_bare(each) { String::new() } else { self.quote(&self.schema_name(each.schema)) + "." };
        objects.iter().map(prefix).collect()
    }

    fn spell_objects(&self, objects: &[Object], must_be_only: bool, spell: impl Fn(&Object) -> String) -> Spellings {
        let prefixes = self.prefixes(objects, must_be_only);
        objects.iter().zip(prefixes).map(|(each, prefix)| (each.oid, prefix + &spell(each))).collect()
    }

    fn in_schemas(&mut self, catalog: &str, columns: &str) -> Result<Spellings> {
        let objects = self.objects(catalog, columns, |_| Ok(Vec::new()))?;
        Ok(self.spell_objects(&objects, false, |each| self.quote(&each.name)))
    }

    fn type_spellings(&self) -> Spellings {
        let rows = self.type_rows.iter();
        let objects: Vec<_> = rows
            .map(|(&oid, row)| Object { oid, schema: row.schema, name: row.name.clone(), arguments: Vec::new() })
            .collect();
        let mut spellings =
            self.spell_objects(&objects, false, |each| match SQL_NAMES.iter().find(|names| names.0 == each.name) {
                Some((_, before, after)) if each.schema == SERVERS_SCHEMA => format!("{before}{after}"),
                _ if each.schema == SERVERS_SCHEMA && each.name == "json" => each.name.clone(),
                _ => self.quote(&each.name),
            });
        for (&oid, row) in &self.type_rows {
            if let Definition::Array(element) = row.definition
                && let Some(element) = spellings.get(&element)
            {
                spellings.insert(oid, format!("{element}[]"));
            }
        }
        spellings
    }

    /// The list in parentheses, if it is wanted.
    fn signatures(&self, are_wanted: bool) -> impl Fn(&Object) -> String + use<> {
        let types = self.type_spellings();
        move |each| {
            let names: Vec<_> =
                each.arguments.iter().map(|oid| types.get(oid).map_or("NONE", String::as_str)).collect();
            if are_wanted { format!("({})", names.join(",")) } else { String::new() }
        }
    }

    fn functions(&mut self, with_arguments: bool) -> Result<Spellings> {
        let functions = self.objects("pg_proc", "oid pronamespace proname proargtypes", |row| {
            Array::new(row.bytes(3))?.elements(Column::INT4).map(|oid| Ok(oid?.word().unwrap_or(0) as u32)).collect()
        })?;
        let signature = self.signatures(with_arguments);
        Ok(self.spell_objects(&functions, !with_arguments, |each| self.quote(&each.name) + &signature(each)))
    }

    fn operators(&mut self, with_arguments: bool) -> Result<Spellings> {
        let operators = self.objects("pg_operator", "oid oprnamespace oprname oprleft oprright", |row| {
            Ok(vec![row.oid(3), row.oid(4)])
        })?;
        let signature = self.signatures(with_arguments);
        Ok(self.spell_objects(&operators, !with_arguments, |each| each.name.clone() + &signature(each)))
    }
}
