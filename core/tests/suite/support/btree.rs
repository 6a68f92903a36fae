//! Pages of a B-tree over one `int4` column.

use heapscan::page::PageBuffer;
use heapscan::tidbitmap::Tid;

const SIZE: usize = 8192;
const NO_TID: u16 = 0x2000;

fn tuple(head: Tid, flags: u16, data: &[u8]) -> Vec<u8> {
    let length = (8 + data.len()).next_multiple_of(8);
    let mut tuple = [&head[..], &(length as u16 | flags).to_le_bytes(), data].concat();
    tuple.resize(length, 0);
    tuple
}

/// With several TIDs it has a posting list.
pub(crate) fn leaf_tuple(key: i32, tids: &[Tid]) -> Vec<u8> {
    let value = [key.to_le_bytes(), [0; 4]].concat();
    match tids {
        &[only] => tuple(only, 0, &value),
        _ => tuple(heapscan::tidbitmap::tid(16, 0x2000 | tids.len() as u16), NO_TID, &[value, tids.concat()].concat()),
    }
}

/// `has_tid` says that the key's duplicates lie on both of its sides.
pub(crate) fn pivot(key: i32, child: u32, has_tid: bool) -> Vec<u8> {
    tuple(heapscan::tidbitmap::tid(child, 1 | u16::from(has_tid) << 12), NO_TID, &key.to_le_bytes())
}

/// If it has a right neighbour, its first tuple is its high key.
pub(crate) fn btree_page(tuples: &[Vec<u8>], is_leaf: bool, right: u32) -> Box<PageBuffer<SIZE>> {
    let mut page = Box::new(PageBuffer::new());
    let (mut lower, mut upper) = (24, SIZE - 16);
    for tuple in tuples {
        upper -= tuple.len();
        page[upper..][..tuple.len()].copy_from_slice(tuple);
        page[lower..][..4].copy_from_slice(&((upper | 1 << 15 | tuple.len() << 17) as u32).to_le_bytes());
        lower += 4;
    }
    for (at, field) in [(12, lower), (14, upper), (16, SIZE - 16), (18, SIZE | 4), (SIZE - 4, is_leaf.into())] {
        page[at..][..2].copy_from_slice(&(field as u16).to_le_bytes());
    }
    page[SIZE - 12..][..4].copy_from_slice(&right.to_le_bytes());
    page
}
