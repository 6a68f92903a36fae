//! Prints a table of a stopped cluster as COPY would: `cargo run --example read_file PG_XACT FILE [FILE.1 ...]`.
//!
//! The table is `orders (id int8, placed timestamptz, note text)`. A row that needs `pg_multixact` or TOAST is
//! an error here.

use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write, stdout};
use std::path::{Path, PathBuf};

use heapscan::export::{Exporter, Field, SqlType};
use heapscan::expr::{NoOperators, Plan};
use heapscan::memory::Arena;
use heapscan::page::{Checksums, Page, PageBuffer};
use heapscan::scan::Scan;
use heapscan::simd::Backend;
use heapscan::tuple::{Column, Layout};
use heapscan::visibility::{Collector, CommitLog, Snapshot, XactPosition};

const PAGE_SIZE: usize = 8192;
const LARGEST_VALUE: usize = 1 << 20;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let Some((pg_xact, files @ [_, ..])) = paths.split_first() else {
        return Err("usage: read_file PG_XACT FILE [FILE.1 ...]".into());
    };

    let next = format!("{}.{}", files[0].display(), files.len());
    if std::fs::metadata(next).is_ok_and(|next| next.len() > 0) {
        return Err("the table has a further segment; name them all".into());
    }

    // The library allocates nothing. Each object has a `memory_size`; this is ample for all of them.
    let mut memory = Box::new_uninit_slice(LARGEST_VALUE + 64 * 1024);
    let arena = &mut Arena::new(&mut memory);
    let layout = Layout::new([Column::INT8, Column::INT8, Column::TEXT], arena)?;
    // The numbers are the types' OIDs, as in pg_attribute.
    let fields = [Field::new(0, SqlType::of(20)?), Field::new(1, SqlType::of(1184)?), Field::new(2, SqlType::of(25)?)];
    let mut exporter = Exporter::new(fields, LARGEST_VALUE, arena)?;
    let mut plan = Plan::new(layout, 0, arena)?;
    for field in &fields {
        plan.select(field.column())?;
    }
    let mut scan = Scan::new(&plan, Backend::detect(), arena)?;

    // The collector asks the log about transactions that have left no hint bits.
    let mut collector = Collector::new(Snapshot::LATEST, 256, Backend::detect(), arena)?;
    let mut log_page = [0; PAGE_SIZE];
    let mut log = CommitLog::new(&mut log_page, |position, page| read_log(pg_xact, position, page).is_ok())?;

    let mut buffer: PageBuffer = PageBuffer::new();
    // Escapes may double a value.
    let mut text = vec![0; 3 * LARGEST_VALUE];
    let mut output = BufWriter::new(stdout().lock());
    // A checksum covers the block's number, which counts on through all the files.
    let mut block = 0;
    for path in files {
        let mut file = File::open(path)?;
        for _ in 0..file.metadata()?.len().div_ceil(PAGE_SIZE as u64) {
            file.read_exact(&mut buffer)?;
            let checked = Page::from_file(&buffer, block, Checksums::WhereStored)?;
            block += 1;
            let mut page = scan.page(checked, &mut collector, &mut log)?;
            while let Some(found) = page.next_batch(&mut NoOperators)? {
                let mut rows = found.rows;
                while rows != 0 {
                    let printed = page.print(&mut exporter, rows, &mut text)?;
                    output.write_all(&text[..printed.length])?;
                    if printed.undecided != 0 {
                        return Err("a value is stored out of line".into());
                    }
                    rows &= !printed.rows;
                }
            }
        }
    }
    Ok(output.flush()?)
}

fn read_log(pg_xact: &Path, position: XactPosition, page: &mut [u8]) -> std::io::Result<()> {
    let mut file = File::open(pg_xact.join(format!("{:04X}", position.segment)))?;
    file.seek(SeekFrom::Start(position.offset.into()))?;
    file.read_exact(page)
}
