//! A database's catalogs. The library leads to their files and columns, and they are then read like any table.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use heapscan::cluster::{self, Cluster, ControlFile, Database, Location, Persistence, RelationKind};
use heapscan::memory::Arena;

use super::state::Directory;
use super::types::TypeRow;
use crate::encoding::Encoding;
use crate::failure::{Failure, Result, failed, usage};
use crate::names::spell;
use crate::read::{Folder, LastRead, Paging};
use crate::report::{Losses, Lost, Report};
use crate::table::{Collation, Column, Constant, Missing};
use crate::types::{DataType, Kind, Names, Storage};

/// The schema `pg_catalog`.
pub(crate) const SERVERS_SCHEMA: u32 = 11;
/// No value decompresses to more times its size.
const MOST_COMPRESSION: usize = 255;

#[derive(Clone, Debug)]
pub(crate) struct Relation {
    pub(crate) oid: u32,
    pub(crate) name: String,
    pub(crate) schema: u32,
    pub(crate) kind: RelationKind,
    pub(crate) persistence: Persistence,
    pub(crate) heap: Option<Location>,
    pub(super) toast: Option<u32>,
    pub(crate) is_populated: bool,
    /// Of a partition.
    pub(crate) parent: Option<u32>,
    column_count: usize,
}

/// A column whose type and collation are still numbers.
#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    pub(crate) column: Column,
    pub(crate) type_oid: u32,
    pub(crate) modifier: i32,
    pub(super) collation: u32,
}

/// A data directory whose catalogs can be read.
pub(crate) struct Databases {
    pub(super) cluster: Cluster<'static, Folder>,
    last_read: Rc<RefCell<LastRead>>,
    page_size: usize,
    pub(crate) version: u32,
}

pub(crate) struct Catalog<'a> {
    pub(super) report: &'a Report<'a>,
    pub(crate) directory: &'a Directory,
    pub(crate) databases: Databases,
    pub(super) database: Database,
    pub(crate) encoding: Encoding,
    pub(crate) paging: Paging,
    pub(crate) schemas: HashMap<u32, String>,
    pub(crate) relations: BTreeMap<u32, Relation>,
    attributes: HashMap<u32, Vec<Option<Attribute>>>,
    pub(crate) type_rows: BTreeMap<u32, TypeRow>,
    // Each of these is filled as it is needed.
    pub(super) types: HashMap<u32, Arc<DataType>>,
    pub(super) labels: Option<HashMap<u32, Labels>>,
    pub(super) object_names: HashMap<String, Arc<Names>>,
    pub(super) collations: Option<HashMap<u32, Collation>>,
    pub(crate) losses: Losses,
}

/// An enum's values, each with its label.
type Labels = Vec<(u32, Vec<u8>)>;

impl Databases {
    pub(crate) fn open(directory: &Directory, report: &Report<'_>) -> Result<Self> {
        let control = directory.control.or_else(|| ControlFile::assumed(directory.major_version()?));
        let known = control.and_then(|control| Some((control, control.major_version?)));
        let unknown =
            || failed!("the catalogs are not those of PostgreSQL 15 to 18; name a table's FILE and its --columns");
        let (control, version) = known.ok_or_else(unknown)?;
        let folder = Folder::new(directory.path.clone(), directory.path.join("pg_xact"));
        let last_read = folder.last.clone();
        // There is one for the program's whole run.
        let memory = Box::leak(Box::new_uninit_slice(cluster::memory_size()));
        let cluster = Cluster::open_as(folder, control, report.arguments.tolerance(), &mut Arena::new(memory))?;
        Ok(Self { cluster, last_read, page_size: control.page_size, version })
    }

    /// Adds to an error of the library's which file was read last, and which option gets past it.
    fn ask<T>(&mut self, question: impl FnOnce(&mut Cluster<'static, Folder>) -> heapscan::Result<T>) -> Result<T> {
        question(&mut self.cluster).map_err(|error| {
            let LastRead { path, offset, problem } = &*self.last_read.borrow();
            let place = problem.clone().unwrap_or_else(|| format!("block {}", offset / self.page_size as u64));
            let remedy = match error.kind() {
                heapscan::ErrorKind::ChecksumMismatch => {
                    "--no-checksums reads it anyway, and with --database --keep-going skips it"
                }
                heapscan::ErrorKind::Undecided => "see to pg_xact, or give --assume aborted or --assume committed",
                _ => "--force, or with --database --keep-going, may get past that",
            };
            failed!("cannot read the catalogs: {error} (last read {}: {place}); {remedy}", path.display())
        })
    }

    pub(crate) fn names(&mut self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        self.ask(|cluster| {
            cluster.databases(|database, name| names.push(Encoding(database.encoding).decode_name(name.bytes())))
        })?;
        Ok(names)
    }

    /// A name is stored in the encoding of whichever database it was created from.
    fn find(&mut self, name: &str) -> Result<Database> {
        let mut stored = name.as_bytes().to_vec();
        self.ask(|cluster| {
            cluster.databases(|database, its_name| {
                if Encoding(database.encoding).decode_name(its_name.bytes()) == name {
                    stored = its_name.bytes().to_vec();
                }
            })
        })?;
        let found = self.ask(|cluster| cluster.database(&stored))?;
        found.ok_or_else(|| {
            usage!("there is no database \"{name}\"; --list without --database shows those that there are")
        })
    }
}

impl<'a> Catalog<'a> {
    pub(crate) fn open(directory: &'a Directory, name: &str, report: &'a Report<'a>) -> Result<Self> {
        let mut databases = Databases::open(directory, report)?;
        let database = databases.find(name)?;
        let mut catalog = Self {
            report,
            directory,
            paging: Paging::of(directory.control, databases.page_size, report),
            databases,
            database,
            encoding: Encoding(database.encoding),
            schemas: HashMap::new(),
            relations: BTreeMap::new(),
            attributes: HashMap::new(),
            type_rows: BTreeMap::new(),
            types: HashMap::new(),
            labels: None,
            object_names: HashMap::new(),
            collations: None,
            losses: Losses::default(),
        };
        catalog.read_relations()?;
        let own: Vec<_> = catalog
            .relations
            .values()
            .filter(|each| each.schema == SERVERS_SCHEMA && each.heap.is_some())
            .map(|each| each.oid)
            .collect();
        catalog.read_attributes(&own)?;
        for row in catalog.records("pg_namespace", "oid nspname")? {
            catalog.schemas.insert(row.oid(0), row.name(1));
        }
        catalog.complete_relations()?;
        catalog.read_types()?;
        Ok(catalog)
    }

    pub(super) fn damage(cause: impl std::fmt::Display) -> Failure {
        failed!("cannot read the catalogs: {cause}")
    }

    /// A sign that a catalog has lost rows, and so that tables or parts of them may be missing.
    pub(crate) fn lack(&mut self, sign: &str) -> Result<()> {
        if self.report.arguments.keep_going {
            return self.report.lose(&mut self.losses, Lost::Part, sign.to_owned());
        }
        self.report.doubt(sign, "Restore the catalogs")
    }

    fn read_relations(&mut self) -> Result<()> {
        let (encoding, mut is_doubled) = (self.encoding, false);
        let add = |each: &cluster::Relation| {
            let relation = Relation {
                oid: each.oid,
                name: encoding.decode_name(each.name.bytes()),
                schema: each.schema,
                kind: each.kind,
                persistence: each.persistence,
                heap: each.heap,
                toast: each.toast,
                is_populated: true,
                parent: None,
                column_count: each.column_count.into(),
            };
            is_doubled |= self.relations.insert(each.oid, relation).is_some();
        };
        self.databases.ask(|cluster| cluster.relations(&self.database, add))?;
        if is_doubled { Err(Self::damage("pg_class has two live rows for one relation")) } else { Ok(()) }
    }

    /// Adds each partition's parent, and the heaps that the library does not name: sequences, and those of other methods.
    fn complete_relations(&mut self) -> Result<()> {
        const HEAP_HANDLER: u32 = 3;
        let methods = self.records("pg_am", "oid amhandler")?;
        let is_heap = |method| methods.iter().any(|row| row.oid(0) == method && row.oid(1) == HEAP_HANDLER);
        let links = self.records("pg_inherits", "inhrelid inhparent inhdetachpending")?;
        let links: HashMap<_, _> = links.iter().map(|link| (link.oid(0), (link.oid(1), link.flag(2)))).collect();
        let mut orphan = None;
        for row in
            self.records("pg_class", "oid relam relfilenode reltablespace relpages relispopulated relispartition")?
        {
            let Some(relation) = self.relations.get_mut(&row.oid(0)) else { continue };
            relation.is_populated = row.flag(5);
            let has_heap = (is_heap(row.oid(1)) || relation.kind == RelationKind::Sequence) && row.oid(2) != 0;
            if has_heap
                && relation.heap.is_none()
                && relation.is_populated
                && relation.persistence != Persistence::Temporary
            {
                let tablespace = if row.oid(3) == 0 { self.database.tablespace } else { row.oid(3) };
                let known_blocks = if relation.persistence == Persistence::Permanent { row.oid(4) } else { 0 };
                relation.heap =
                    Some(Location { tablespace, database: self.database.oid, file_number: row.oid(2), known_blocks });
            }
            match links.get(&relation.oid).filter(|_| row.flag(6)) {
                // Once a concurrent DETACH has begun, queries no longer see the partition.
                Some(&(parent, is_detaching)) => relation.parent = Some(parent).filter(|_| !is_detaching),
                None if row.flag(6) && relation.kind != RelationKind::Index => orphan = Some(relation.oid),
                None => {}
            }
        }
        if let Some(orphan) = orphan {
            self.lack(&format!(
                "pg_inherits has lost rows: the partition {} has no parent",
                self.spell_relation(orphan)
            ))?;
        }
        Ok(())
    }

    /// Each call takes a pass over `pg_attribute`.
    pub(crate) fn read_attributes(&mut self, relations: &[u32]) -> Result<()> {
        let mut wanted: Vec<_> = relations.iter().copied().filter(|oid| !self.attributes.contains_key(oid)).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        wanted.sort_unstable();
        for &oid in &wanted {
            self.attributes.insert(oid, vec![None; self.relation(oid)?.column_count]);
        }
        let encoding = self.encoding;
        let add = |each: &cluster::Attribute<'_>| {
            let storage = Storage::new(each.length, each.alignment, each.by_value);
            let column = Column {
                missing: Missing::Known(Constant::of(each.missing)),
                is_dropped: each.is_dropped,
                is_generated: each.is_generated,
                is_virtual: each.is_virtual,
                ..Column::typed(
                    Some(&encoding.decode_name(each.name.bytes())),
                    DataType::new("", storage, Kind::Unknown),
                )
            };
            let attribute =
                Attribute { column, type_oid: each.type_oid, modifier: each.type_modifier, collation: each.collation };
            let columns = self.attributes.entry(each.relation).or_default();
            match columns.get_mut(usize::from(each.index)) {
                Some(place @ None) => *place = Some(attribute),
                // A column too many makes the whole table's description incomplete.
                _ => columns.push(None),
            }
        };
        let scratch = &mut vec![0; MOST_COMPRESSION * self.paging.page_size];
        self.databases.ask(|cluster| cluster.attributes_of_many(&self.database, &wanted, scratch, add))
    }

    /// Dropped ones too.
    pub(crate) fn attributes(&mut self, relation: u32) -> Result<Vec<Attribute>> {
        self.read_attributes(&[relation])?;
        let all: Option<_> = self.attributes[&relation].iter().cloned().collect();
        let name = self.spell_relation(relation);
        all.ok_or_else(|| Self::damage(format_args!("pg_attribute and pg_class disagree on the columns of {name}")))
    }

    pub(crate) fn relation(&self, oid: u32) -> Result<&Relation> {
        self.relations
            .get(&oid)
            .ok_or_else(|| Self::damage(format_args!("the relation with OID {oid} is not in pg_class")))
    }

    pub(crate) fn schema_name(&self, oid: u32) -> String {
        self.schemas
            .get(&oid)
            .cloned()
            .unwrap_or_else(|| if oid == SERVERS_SCHEMA { "pg_catalog".to_owned() } else { format!("schema_{oid}") })
    }

    pub(crate) fn is_users_schema(&self, oid: u32) -> bool {
        let name = self.schema_name(oid);
        !name.starts_with("pg_") && name != "information_schema"
    }

    pub(crate) fn spell_in(&self, schema: u32, name: &str) -> String {
        format!("{}.{}", spell(&self.schema_name(schema)), spell(name))
    }

    pub(crate) fn spell_relation(&self, oid: u32) -> String {
        self.relations
            .get(&oid)
            .map_or_else(|| oid.to_string(), |relation| self.spell_in(relation.schema, &relation.name))
    }

    /// Of its first file, from the data directory.
    pub(crate) fn path_of(&self, location: Location) -> PathBuf {
        self.databases.cluster.path(location, 0).as_c_str().to_string_lossy().into_owned().into()
    }
}
