//! Looking things up in the catalogs. Each call reads them from end to end, and keeps nothing.

use super::attribute::{Attribute, RELATION_AT};
use super::control::ControlFile;
use super::directory::{Directory, Tolerance, read_control};
use super::fields::{Fields, Name};
use super::files::Files;
use super::path::{GLOBAL_TABLESPACE, Location, Path};
use super::rows::{
    Database, EnumLabel, Inheritance, Locator, NAME_AT, NOT_MAPPED, OID_AT, Relation, Schema, TypeInfo, TypeRow,
};
use super::unique::{SeenColumns, Single};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Arena, room_for};
use crate::page::Page;
use crate::simd::Backend;
use crate::tuple::Tuple;
use crate::visibility::{Collector, Snapshot, Transactions};

// The catalogs' OIDs.
const PG_TYPE: u32 = 1247;
const PG_ATTRIBUTE: u32 = 1249;
const PG_CLASS: u32 = 1259;
const PG_DATABASE: u32 = 1262;
const PG_INHERITS: u32 = 2611;
const PG_NAMESPACE: u32 = 2615;
const PG_ENUM: u32 = 3501;

const LARGEST_PAGE_WORDS: usize = 32768 / 8;
const REMEMBERED_TRANSACTIONS: usize = 256;
const MOST_LOST_IN_A_ROW: u32 = 1024;
/// Only damage makes a chain of domains endless.
const MAX_DOMAIN_DEPTH: usize = 256;

/// The most memory that [`Cluster::open`] takes.
pub fn memory_size() -> usize {
    2 * room_for::<u64>(LARGEST_PAGE_WORDS) + Collector::memory_size(REMEMBERED_TRANSACTIONS)
}

/// A data directory of PostgreSQL 15 to 18. It sees what was committed.
#[derive(Debug)]
pub struct Cluster<'a, F> {
    directory: Directory<'a, F>,
    major_version: u32,
    collector: Collector<'a>,
    page: &'a mut [u8],
}

impl<'a, F: Files> Cluster<'a, F> {
    /// Reads the control file. A cluster that was not stopped cleanly gives [`ErrorKind::UncleanCluster`].
    pub fn open(files: F, arena: &mut Arena<'a>) -> Result<Self> {
        Self::open_with(files, Tolerance::default(), arena)
    }

    /// Like [`Cluster::open`], for a host that would rather have what is left of a cluster than an error.
    pub fn open_with(mut files: F, tolerance: Tolerance, arena: &mut Arena<'a>) -> Result<Self> {
        let control = read_control(&mut files)?;
        Self::open_as(files, control, tolerance, arena)
    }

    /// Like [`Cluster::open_with`], for a host that has read the control file, or [assumes one](ControlFile::assumed).
    pub fn open_as(files: F, control: ControlFile, tolerance: Tolerance, arena: &mut Arena<'a>) -> Result<Self> {
        let mut page = || arena.slice(LARGEST_PAGE_WORDS, 0u64).map(bytemuck::must_cast_slice_mut);
        let directory = Directory::open(files, control, tolerance, page()?)?;
        let page = page()?;
        let unknown = Error::limit(c"the cluster's catalogs are not those of PostgreSQL 15 to 18");
        let major_version = directory.control.major_version.ok_or(unknown)?;
        if !tolerance.unclean {
            directory.control.state.expect_stopped()?;
        }
        let collector = Collector::new(Snapshot::LATEST, REMEMBERED_TRANSACTIONS, Backend::detect(), arena)?;
        Ok(Self { directory, major_version, collector, page })
    }

    /// What the control file said. A backup that has not been replayed never counts as stopped.
    pub fn control(&self) -> ControlFile {
        self.directory.control
    }

    /// Answers a collector from `pg_xact` and `pg_multixact`. It suits [`Snapshot::LATEST`].
    pub fn transactions(&mut self) -> &mut impl Transactions {
        &mut self.directory
    }

    /// The path of one of a relation's files. Segments count from 0.
    pub fn path(&self, location: Location, segment: u32) -> Path {
        Path::of_segment(&self.directory.control, location, segment)
    }

    /// Reads and checks a heap page, or gives `None` past the last. `page` is 8-byte aligned.
    ///
    /// In place of `None` it gives an error if the relation shows a [sign of lost pages](super::Loss).
    pub fn read_block<'p>(&mut self, location: Location, block: u32, page: &'p mut [u8]) -> Result<Option<Page<'p>>> {
        self.directory.read_block(location, block, page)
    }

    /// Visits each database, with its name. One whose `DROP DATABASE` was interrupted is left out.
    pub fn databases(&mut self, mut visit: impl FnMut(Database, &Name)) -> Result<()> {
        self.scan_databases(&mut |_, row| {
            if !Database::is_half_dropped(row)? {
                visit(Database::parse(row)?, &row.name(NAME_AT)?);
            }
            Ok(())
        })
    }

    /// The database of exactly this name.
    pub fn database(&mut self, name: &[u8]) -> Result<Option<Database>> {
        const HALF_DROPPED: Error = Error::damaged(c"the database's DROP DATABASE was interrupted, and has lost pages");
        let mut found = Single::NONE;
        self.scan_databases(&mut |_, row| {
            let matches = row.name(NAME_AT)?.bytes() == name;
            found.offer_if(matches, (Database::parse(row)?, Database::is_half_dropped(row)?));
            Ok(())
        })?;
        match found.take()? {
            Some((_, true)) if !self.directory.tolerance.short_tables => Err(HALF_DROPPED),
            found => Ok(found.map(|(database, _)| database)),
        }
    }

    /// Visits each schema.
    pub fn schemas(&mut self, database: &Database, mut visit: impl FnMut(&Schema)) -> Result<()> {
        self.scan_catalog(database, PG_NAMESPACE, &mut |_, row| Schema::parse(row).map(|schema| visit(&schema)))
    }

    /// Visits each relation of any kind.
    pub fn relations(&mut self, database: &Database, mut visit: impl FnMut(&Relation)) -> Result<()> {
        self.scan_relations(database, &|_| Ok(true), &mut visit)
    }

    /// The relation with this OID.
    pub fn relation(&mut self, database: &Database, oid: u32) -> Result<Option<Relation>> {
        self.single_relation(database, &|row| Ok(row.u32(OID_AT)? == oid))
    }

    /// The relation with exactly these names: they are neither quoted nor folded to lower case.
    pub fn relation_named(&mut self, database: &Database, schema: &[u8], name: &[u8]) -> Result<Option<Relation>> {
        let mut found = Single::NONE;
        self.schemas(database, |each| found.offer_if(each.name.bytes() == schema, each.oid))?;
        let Some(schema) = found.take()? else { return Ok(None) };
        self.single_relation(database, &|row| {
            Ok(row.u32(Relation::SCHEMA_AT)? == schema && row.name(NAME_AT)?.bytes() == name)
        })
    }

    /// Visits the OID of each direct partition of a table, or of each table that inherits from it.
    /// Their columns have the parent's names, but may stand in another order.
    pub fn children(&mut self, database: &Database, parent: u32, mut visit: impl FnMut(u32)) -> Result<()> {
        self.scan_catalog(database, PG_INHERITS, &mut |_, row| {
            let link = Inheritance::parse(row)?;
            if link.parent == parent && !link.is_detaching {
                visit(link.child);
            }
            Ok(())
        })
    }

    /// Visits each column of a relation, dropped ones too, in no particular order.
    ///
    /// Missing values are decompressed into `scratch`, for which 255 times the page's size is always enough.
    pub fn attributes(
        &mut self,
        database: &Database,
        relation: u32,
        scratch: &mut [u8],
        mut visit: impl FnMut(&Attribute<'_>),
    ) -> Result<()> {
        let unknown = Error::invalid(c"the database has no relation with this OID");
        let count = self.relation(database, relation)?.ok_or(unknown)?.column_count;
        let mut seen = SeenColumns::new(count);
        self.scan_attributes(database, &[relation], scratch, &mut |attribute| {
            seen.add(attribute.index).map(|()| visit(attribute))
        })?;
        seen.expect_all()
    }

    /// [`Cluster::attributes`] in one pass for many relations, such as a table's partitions. Their OIDs must ascend.
    ///
    /// Here it is for the host to check that each of a relation's [`column_count`](Relation::column_count) columns
    /// came once.
    pub fn attributes_of_many(
        &mut self,
        database: &Database,
        relations: &[u32],
        scratch: &mut [u8],
        mut visit: impl FnMut(&Attribute<'_>),
    ) -> Result<()> {
        // The slice's own `is_sorted` links a panic.
        if !relations.iter().is_sorted() {
            return Err(Error::invalid(c"the relations are not in the order of their OIDs"));
        }
        self.scan_attributes(database, relations, scratch, &mut |attribute| {
            visit(attribute);
            Ok(())
        })
    }

    /// The type with this OID, or for a domain the type that it rests on.
    pub fn base_type(&mut self, database: &Database, mut oid: u32) -> Result<TypeInfo> {
        for _ in 0..MAX_DOMAIN_DEPTH {
            let mut found = Single::NONE;
            self.scan_catalog(database, PG_TYPE, &mut |_, row| {
                if row.u32(OID_AT)? == oid {
                    found.offer_if(true, TypeRow::parse(row)?);
                }
                Ok(())
            })?;
            match found.take()?.ok_or(Error::damaged(c"a type is not in pg_type"))? {
                TypeRow::Domain { base } => oid = base,
                TypeRow::Base(info) => return Ok(info),
            }
        }
        Err(Error::damaged(c"a domain rests on itself"))
    }

    /// Visits each label of every enum, in no particular order.
    pub fn enum_labels(&mut self, database: &Database, mut visit: impl FnMut(&EnumLabel)) -> Result<()> {
        self.scan_catalog(database, PG_ENUM, &mut |_, row| EnumLabel::parse(row).map(|label| visit(&label)))
    }

    fn scan_databases(&mut self, visit: RowVisitor<'_>) -> Result<()> {
        let map = self.directory.relation_map(GLOBAL_TABLESPACE, 0)?;
        let file_number = map.file_number(PG_DATABASE).ok_or(NOT_MAPPED)?;
        self.scan(Location { tablespace: GLOBAL_TABLESPACE, database: 0, file_number, known_blocks: 0 }, visit)
    }

    fn locator(&mut self, database: &Database) -> Result<Locator> {
        let own_map = self.directory.relation_map(database.tablespace, database.oid)?;
        let shared_map = self.directory.relation_map(GLOBAL_TABLESPACE, 0)?;
        Ok(Locator { database: *database, own_map, shared_map })
    }

    fn single_relation(&mut self, database: &Database, is_wanted: RowTest<'_>) -> Result<Option<Relation>> {
        let mut found = Single::NONE;
        self.scan_relations(database, is_wanted, &mut |relation| found.offer_if(true, *relation))?;
        found.take()
    }

    fn scan_relations(
        &mut self,
        database: &Database,
        is_wanted: RowTest<'_>,
        visit: &mut dyn FnMut(&Relation),
    ) -> Result<()> {
        let locator = self.locator(database)?;
        let major_version = self.major_version;
        self.scan(locator.locate(PG_CLASS, 0, 0)?, &mut |_, row| {
            if is_wanted(row)? {
                visit(&Relation::parse(row, major_version, &locator)?);
            }
            Ok(())
        })
    }

    fn scan_attributes(
        &mut self,
        database: &Database,
        relations: &[u32],
        scratch: &mut [u8],
        visit: &mut dyn FnMut(&Attribute<'_>) -> Result<()>,
    ) -> Result<()> {
        let major_version = self.major_version;
        self.scan_catalog(database, PG_ATTRIBUTE, &mut |tuple, row| {
            if relations.binary_search(&row.u32(RELATION_AT)?).is_ok()
                && let Some(attribute) = Attribute::parse(tuple, major_version, scratch)?
            {
                visit(&attribute)?;
            }
            Ok(())
        })
    }

    fn scan_catalog(&mut self, database: &Database, catalog: u32, visit: RowVisitor<'_>) -> Result<()> {
        let location = if matches!(catalog, PG_TYPE | PG_ATTRIBUTE) {
            self.locator(database)?.locate(catalog, 0, 0)?
        } else {
            let heap = self.relation(database, catalog)?.and_then(|relation| relation.heap);
            let heap = heap.ok_or(Error::damaged(c"a catalog is not in pg_class"))?;
            // Statistics can be stale, which should not lock a host out of the whole database.
            Location { known_blocks: 0, ..heap }
        };
        self.scan(location, visit)
    }

    fn scan(&mut self, location: Location, visit: RowVisitor<'_>) -> Result<()> {
        const UNDECIDED: Error =
            Error::new(ErrorKind::Undecided, c"a catalog row depends on a transaction of unknown fate");
        let skips = self.directory.tolerance.damaged_catalogs;
        let mut lost_in_a_row = 0;
        for block in 0..u32::MAX {
            let page = match self.directory.read_block(location, block, self.page) {
                Ok(Some(page)) => page,
                Ok(None) => break,
                // A file that is gone or cut short fails for every block.
                Err(_) if skips && lost_in_a_row == MOST_LOST_IN_A_ROW => break,
                Err(_) if skips => {
                    lost_in_a_row += 1;
                    continue;
                }
                Err(error) => return Err(error),
            };
            lost_in_a_row = 0;
            let rows = match self.collector.collect(page, &mut self.directory) {
                Err(_) if skips => continue,
                rows => rows?,
            };
            if let Some(line) = rows.undecided.lines().next().filter(|_| !skips) {
                return Err(UNDECIDED.at_line(line));
            }
            for line in rows.visible.lines() {
                let visited = page.tuple(line).and_then(|tuple| visit(&tuple, Fields(tuple.data())));
                if !skips {
                    visited.map_err(|error| error.at_line(line))?;
                }
            }
        }
        Ok(())
    }
}

type RowVisitor<'v> = &'v mut dyn FnMut(&Tuple<'_>, Fields<'_>) -> Result<()>;
type RowTest<'t> = &'t dyn Fn(Fields<'_>) -> Result<bool>;
