//! Checksums and decompression. They take no backend.

use heapscan::page::checksum;
use heapscan::simd::Backend;
use heapscan::tuple::Compression;

use crate::{Pass, Table};

pub(crate) fn page_checksum(table: &Table, _: Backend) -> Pass<'_> {
    Box::new(|| table.buffers.iter().map(|page| u64::from(checksum(page, 0).unwrap())).sum())
}

pub(crate) fn decompress_pglz(table: &Table, _: Backend) -> Pass<'_> {
    decompress(table, Compression::Pglz, b"\x80/shop/a\x0f\x07\x46\x0012345")
}

pub(crate) fn decompress_lz4(table: &Table, _: Backend) -> Pass<'_> {
    decompress(table, Compression::Lz4, b"\x7f/shop/a\x07\x00\x45\x5012345")
}

/// One value of 100 bytes for each row: seven literals, a copy of 88, and five literals.
fn decompress<'t>(table: &Table, method: Compression, stream: &'static [u8]) -> Pass<'t> {
    let (rows, mut contents) = (table.rows(), [0; 100]);
    Box::new(move || {
        (0..rows).for_each(|_| method.decompress(stream, std::hint::black_box(&mut contents)).unwrap());
        contents[99].into()
    })
}
