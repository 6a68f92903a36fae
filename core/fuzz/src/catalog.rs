//! The catalogs of a small cluster of PostgreSQL 18: found if they are intact, and never a panic if they are not.

use std::collections::HashMap;
use std::ffi::CStr;

use bumpalo::Bump;
use heapscan::Result;
use heapscan::cluster::{self, Cluster, Files, ReadError, TypeKind};
use heapscan::tuple::{Column, Value};

use crate::control::{control_file, put, relation_map};
use crate::input::Input;
use crate::memory::{arena, layout};
use crate::pages::damaged;
use crate::support::page::TestPage;

const PAGE_SIZE: usize = 2048;
const TABLE: u32 = 20000;
const MOOD: u32 = 30000;
const FEELING: u32 = 30001;

pub fn check(bytes: &[u8]) {
    let (input, memory) = (&mut Input::new(bytes), &Bump::new());
    let default = input.some(200, Input::byte);
    let catalogs = catalogs(memory, &default);
    let victim = input.below(catalogs.len() + 1);
    let is_intact = victim == catalogs.len();
    // Other versions read the same rows at other offsets, which is damage of another kind.
    let major_version = if is_intact { 18 } else { input.pick(&[18, 18, 18, 17, 16, 15]) };

    let map = relation_map(major_version, &[[1247, 1], [1249, 2], [1259, 3], [1262, 4]]).0;
    let mut files = HashMap::from([
        ("global/pg_control", control_file(major_version, PAGE_SIZE).0),
        ("global/pg_filenode.map", map.clone()),
        ("base/5/pg_filenode.map", map),
    ]);
    for (index, (path, page)) in catalogs.iter().enumerate() {
        files.insert(path, if index == victim { damaged(input, page).to_vec() } else { page.to_vec() });
    }
    let read = |path: &CStr, offset: u64, buffer: &mut [u8]| {
        let file = files.get(path.to_str().unwrap()).ok_or(ReadError::Absent)?;
        let mut rest = file.get(offset as usize..).unwrap_or_default();
        Ok(std::io::Read::read(&mut rest, buffer).unwrap())
    };
    let found = explore(&mut Cluster::open(read, &mut arena(memory, cluster::memory_size())).unwrap());
    if is_intact {
        assert_eq!(found, Ok(Some(Found { default, kind: TypeKind::Enum, labels: vec![7], children: vec![8] })));
    }
}

#[derive(Debug, PartialEq)]
struct Found {
    default: Vec<u8>,
    kind: TypeKind,
    labels: Vec<u32>,
    children: Vec<u32>,
}

fn explore(cluster: &mut Cluster<'_, impl Files>) -> Result<Option<Found>> {
    let Some(shop) = cluster.database(b"shop")? else { return Ok(None) };
    let Some(table) = cluster.relation_named(&shop, b"public", b"orders")? else { return Ok(None) };
    let mut default = Vec::new();
    let mut type_oid = 0;
    cluster.attributes(&shop, table.oid, &mut [0; 4096], |attribute| {
        default = attribute.missing.bytes().unwrap_or_default().to_vec();
        type_oid = attribute.type_oid;
    })?;
    let kind = cluster.base_type(&shop, type_oid)?.kind;
    let mut found = Found { default, kind, labels: Vec::new(), children: Vec::new() };
    cluster.enum_labels(&shop, |label| found.labels.push(label.oid))?;
    cluster.children(&shop, table.oid, |child| found.children.push(child))?;
    Ok(Some(found))
}

/// A row that starts with an OID and a name, and has these words at these offsets.
fn row(oid: u32, name: &str, words: &[(usize, u32)]) -> Vec<u8> {
    let mut row = [&oid.to_le_bytes(), name.as_bytes()].concat();
    row.resize(136, 0);
    words.iter().for_each(|&(at, word)| put(&mut row, at, word));
    row
}

fn catalogs(memory: &Bump, default: &[u8]) -> [(&'static str, TestPage); 7] {
    let whole_row = layout(memory, &[Column::new(136, 1, false)]);
    let page = |rows: &[Vec<u8>]| TestPage::of(PAGE_SIZE, &whole_row, rows.iter().map(|row| vec![Value::Bytes(row)]));
    let permanent_table_of_one_column = u32::from_le_bytes(*b"pr\x01\0");
    let class =
        |oid, name| row(oid, name, &[(68, 2200), (84, 2), (88, oid), (118, permanent_table_of_one_column), (129, 1)]);
    [
        ("global/4", page(&[row(5, "shop", &[(92, 1663)])])),
        (
            "base/5/1",
            page(&[row(MOOD, "mood", &[(79, b'e'.into())]), row(FEELING, "", &[(79, b'd'.into()), (132, MOOD)])]),
        ),
        ("base/5/2", attributes(memory, default)),
        ("base/5/3", page(&[class(TABLE, "orders"), class(2611, "i"), class(2615, "n"), class(3501, "e")])),
        ("base/5/2611", page(&[row(8, "", &[(4, TABLE)])])),
        ("base/5/2615", page(&[row(2200, "public", &[])])),
        ("base/5/3501", page(&[row(7, "", &[(4, MOOD)])])),
    ]
}

/// One varlena column with a missing value. The row has 20 fixed columns, four NULLs, and then that value.
fn attributes(memory: &Bump, default: &[u8]) -> TestPage {
    let fixed = row(TABLE, "m", &[(68, FEELING), (72, 0x0001_ffff), (83, b'i'.into()), (88, 1)]);
    let header = [1, 0, FEELING, 1, 1, (default.len() as u32 + 4) << 2];
    let array = [bytemuck::cast_slice(&header), default].concat();
    let columns = [vec![Column::new(5, 1, false); 20], vec![Column::new(-1, 8, false); 5]].concat();
    let values = fixed[..100].chunks(5).map(Value::Bytes).chain([Value::Null; 4]).chain([Value::Bytes(&array)]);
    TestPage::of(PAGE_SIZE, &layout(memory, &columns), [values.collect()])
}
