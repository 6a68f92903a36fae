//! Control files and relation maps: what was written is read, and no change goes unnoticed.

use crc::{CRC_32_ISCSI, Crc};
use heapscan::cluster::{ControlFile, RelationMap};

use crate::input::Input;

/// The control file's version and the catalogs', for PostgreSQL 15 to 18.
const VERSIONS: [(u32, u32); 4] = [(1300, 202209061), (1300, 202307071), (1700, 202406281), (1800, 202506291)];

pub fn check(bytes: &[u8]) {
    let input = &mut Input::new(bytes);
    let major_version = 15 + input.below(4) as u32;
    let page_size = 1024 << input.below(6);
    let (file, crc_at) = control_file(major_version, page_size);
    let control = ControlFile::parse(&file).unwrap();
    assert_eq!((control.major_version, control.page_size), (Some(major_version), page_size));
    check_damaged(input, &file, crc_at, |file| ControlFile::parse(file).is_ok());

    let pairs: Vec<_> = (1..input.below(63) as u32).map(|oid| [oid, 1 + u32::from(input.byte())]).collect();
    let (file, crc_at) = relation_map(major_version, &pairs);
    let map = RelationMap::parse(&file).unwrap();
    assert!(pairs.iter().all(|&[oid, number]| map.file_number(oid) == Some(number)));
    assert_eq!((map.file_number(0), map.file_number(64)), (None, None));
    check_damaged(input, &file, crc_at, |file| RelationMap::parse(file).is_ok());
}

fn check_damaged(input: &mut Input<'_>, intact: &[u8], crc_at: usize, accepts: impl Fn(&[u8]) -> bool) {
    let mut file = intact.to_vec();
    let at = input.below(crc_at + 4);
    input.damage(&mut file[at]);
    assert_eq!(accepts(&file), file == intact);
    assert!(!accepts(&intact[..at]));
    // With a CRC that fits, any field may hold anything. That must not panic.
    seal(&mut file, crc_at);
    accepts(&file);
}

pub(crate) fn put(bytes: &mut [u8], at: usize, number: u32) {
    bytes[at..at + 4].copy_from_slice(&number.to_le_bytes());
}

fn seal(file: &mut [u8], crc_at: usize) {
    let crc = Crc::<u32>::new(&CRC_32_ISCSI).checksum(&file[..crc_at]);
    put(file, crc_at, crc);
}

/// The file of a stopped cluster, and where its CRC is.
pub(crate) fn control_file(major_version: u32, page_size: usize) -> (Vec<u8>, usize) {
    let (version, catalog_version) = VERSIONS[major_version as usize - 15];
    let mut file = vec![0; ControlFile::SIZE];
    for (at, number) in [(8, version), (12, catalog_version), (16, 1), (204, 8), (216, page_size as u32), (220, 4)] {
        put(&mut file, at, number);
    }
    let crc_at = if major_version == 18 { 292 } else { 288 };
    seal(&mut file, crc_at);
    (file, crc_at)
}

/// The file, and where its CRC is.
pub(crate) fn relation_map(major_version: u32, pairs: &[[u32; 2]]) -> (Vec<u8>, usize) {
    let (size, crc_at) = if major_version == 15 { (512, 504) } else { (524, 520) };
    let mut file = bytemuck::cast_slice(&[&[[0x0059_2717, pairs.len() as u32]], pairs].concat()).to_vec();
    file.resize(size, 0);
    seal(&mut file, crc_at);
    (file, crc_at)
}
