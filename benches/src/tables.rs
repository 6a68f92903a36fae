//! Tables in memory, with the same rows on every run.

use fastrand::Rng;
use heapscan::ErrorKind;
use heapscan::page::{Line, Page, PageBuffer, PageWriter};
use heapscan::tuple::{Column, Layout, Numeric, NumericBuffer, Origin, Value};

use crate::arena;

/// 256 kB, which a second-level cache holds.
pub const CACHED_PAGES: usize = 32;
/// Too many different rows for a branch predictor to learn.
const DISTINCT_PAGES: usize = 1024;
/// Copies of those make 512 MB.
const COPIES: usize = 64;

/// A table's columns, and the state of its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schema {
    /// 14 integers and 100 bytes of text, on all-visible pages. Column 1 is uniform below 1000.
    Frozen,
    /// The same rows, hinted as committed.
    Hinted,
    /// The same rows without hints, from 16 transactions.
    Unhinted,
    /// [`Schema::Frozen`] with every eighth line unused.
    Vacuumed,
    /// [`Schema::Hinted`] with every eighth row replaced by a HOT update.
    Churned,
    /// 43 integers.
    Wide,
    /// An application's table: NULLs and text ahead of the columns that are filtered.
    Events,
    /// An integer, and a `jsonb` object of five strings.
    Documents,
}

/// The `jsonb` of [`Schema::Documents`].
pub(crate) const BODY: usize = 1;

/// The columns of [`Schema::Events`] that workloads name.
pub(crate) mod events {
    pub(crate) const ACCOUNT: usize = 1;
    pub(crate) const KIND: usize = 2;
    pub(crate) const URL: usize = 3;
    pub(crate) const AT: usize = 4;
    pub(crate) const LATENCY: usize = 5;
    pub(crate) const AMOUNT: usize = 6;
    pub(crate) const PEER: usize = 7;
}

impl Schema {
    fn columns(self) -> Vec<Column<'static>> {
        let (int4, int8, text) = (Column::INT4, Column::INT8, Column::TEXT);
        match self {
            Self::Frozen | Self::Hinted | Self::Unhinted | Self::Vacuumed | Self::Churned => {
                [[int4; 14].as_slice(), &[text]].concat()
            }
            Self::Wide => vec![int4; 43],
            Self::Documents => vec![int4, text],
            Self::Events => vec![int8, int4, text, text, int8, int8, text, text],
        }
    }

    fn insert(self, writer: &mut PageWriter<'_>, layout: &Layout<'_>, id: i32, rng: &mut Rng) -> heapscan::Result<u16> {
        let origin = match self {
            Self::Hinted | Self::Churned => Origin::new(500, 0).committed(),
            Self::Unhinted => Origin::new(rng.u32(500..516), 0),
            _ => Origin::FROZEN,
        };
        match self {
            Self::Wide => writer.insert(layout, (0..43).map(|column| (id + column).into()), origin),
            Self::Documents => {
                let (user, kind) = (rng.u32(..10_000).to_string(), ["order", "visit", "login"][rng.usize(..3)]);
                let page = "/shop".repeat(rng.usize(4..16));
                let pairs = [("os", "linux"), ("page", &page), ("type", kind), ("user", &user), ("country", "nz")];
                writer.insert(layout, [id.into(), Value::Bytes(&object_of(&pairs))], origin)
            }
            Self::Events => {
                let hash: String = (0..rng.usize(4..32)).map(|_| rng.digit(16)).collect();
                let (url, mut amount) = (format!("/shop/{hash}"), NumericBuffer::default());
                let peer = [2, 32, 10, 0, id as u8, (id % 251) as u8];
                let row = [
                    i64::from(id).into(),
                    (rng.f32() >= 0.2).then(|| rng.i32(0..50_000)).into(),
                    ["click", "view", "purchase", "refund", "sign_up"][rng.usize(..5)].into(),
                    (rng.f32() >= 0.3).then_some(url.as_str()).into(),
                    rng.i64(0..31_536_000_000_000).into(),
                    (rng.f64() * 500.0).into(),
                    Value::Bytes(Numeric::new(rng.i128(0..100_000), 2).unwrap().encode(&mut amount)),
                    Value::Bytes(&peer),
                ];
                writer.insert(layout, row, origin)
            }
            _ => {
                let numbers = [id, rng.i32(0..1000), id % 7, rng.i32(0..1_000_000)].into_iter().chain([id; 10]);
                writer.insert(layout, numbers.map(Value::from).chain([Value::Bytes(&[b'x'; 100])]), origin)
            }
        }
    }
}

/// The contents of a `jsonb` object of a few strings. The keys are in order, by length and then by bytes.
pub(crate) fn object_of(pairs: &[(&str, &str)]) -> Vec<u8> {
    const OBJECT: u32 = 2 << 28;
    let strings = pairs.iter().map(|pair| pair.0).chain(pairs.iter().map(|pair| pair.1));
    let mut words: Vec<_> = strings.clone().map(|string| string.len() as u32).collect();
    // The first entry holds where its string ends, which is its length too.
    words[0] |= 1 << 31;
    words.insert(0, OBJECT | pairs.len() as u32);
    words.into_iter().flat_map(u32::to_le_bytes).chain(strings.flat_map(str::bytes)).collect()
}

/// Full pages of 8 kB.
pub struct Table {
    pub(crate) layout: Layout<'static>,
    pub(crate) buffers: Vec<PageBuffer>,
}

impl Table {
    /// A table of this many pages.
    pub fn new(schema: Schema, pages: usize) -> Self {
        let columns = schema.columns();
        let layout = Layout::new(columns.clone(), &mut arena(Layout::memory_size(columns))).unwrap();
        let (mut buffers, mut rng, mut id) = (vec![PageBuffer::new(); pages], Rng::with_seed(1), 0);
        for (block, buffer) in (0..).zip(&mut buffers) {
            let mut writer = PageWriter::new(buffer, block).unwrap();
            let stop = loop {
                match schema.insert(&mut writer, &layout, id, &mut rng) {
                    Ok(_) => id += 1,
                    Err(error) => break error,
                }
            };
            assert_eq!(stop.kind(), ErrorKind::PageFull);
            if !matches!(schema, Schema::Hinted | Schema::Unhinted | Schema::Churned) {
                writer.set_all_visible();
            }
            for line in (1..Page::new(buffer).unwrap().line_count()).step_by(8) {
                match schema {
                    Schema::Vacuumed => buffer[20 + 4 * usize::from(line)..][..4].fill(0),
                    Schema::Churned => replace_by_next_line(buffer, line),
                    _ => {}
                }
            }
        }
        Self { layout, buffers }
    }

    /// A table of one integer, with each row's transaction from `origin`.
    pub(crate) fn written_by(pages: usize, mut origin: impl FnMut() -> Origin) -> Self {
        let layout = Layout::new([Column::INT4], &mut arena(Layout::memory_size([Column::INT4]))).unwrap();
        let mut buffers = vec![PageBuffer::new(); pages];
        for (block, buffer) in (0..).zip(&mut buffers) {
            let mut writer = PageWriter::new(buffer, block).unwrap();
            while writer.insert(&layout, [1.into()], origin()).is_ok() {}
        }
        Self { layout, buffers }
    }

    /// A table that comes from memory on every pass.
    pub fn larger_than_cache(schema: Schema) -> Self {
        Self::new(schema, DISTINCT_PAGES).repeated(COPIES)
    }

    /// How many rows that has, without making it.
    pub fn rows_larger_than_cache(schema: Schema) -> u64 {
        Self::new(schema, DISTINCT_PAGES).rows() * COPIES as u64
    }

    /// Copies of these pages, one after another: a large table without the wait for new rows.
    pub(crate) fn repeated(&self, times: usize) -> Self {
        Self { layout: self.layout, buffers: (0..times).flat_map(|_| self.buffers.iter().cloned()).collect() }
    }

    /// How many rows it has.
    pub fn rows(&self) -> u64 {
        self.pages().map(|page| u64::from(page.line_count())).sum()
    }

    /// Checks each header on the way, as a host must.
    pub(crate) fn pages(&self) -> impl Iterator<Item = Page<'_>> {
        self.buffers.iter().map(|buffer| Page::new(buffer).unwrap())
    }
}

/// The writer only inserts, so this edits the headers as a committed HOT update would.
fn replace_by_next_line(page: &mut [u8], line: u16) {
    let [old, new] = [line, line + 1].map(|line| match Page::new(page).unwrap().line(line).unwrap() {
        Line::Normal { position, .. } => usize::from(position),
        other => panic!("{other:?}"),
    });
    page.copy_within(new..new + 4, old + 4); // xmax
    page[old + 16..][..2].copy_from_slice(&(line + 1).to_le_bytes()); // ctid
    page[old + 19] |= 0x40; // HEAP_HOT_UPDATED
    page[old + 21] ^= 0x0c; // from HEAP_XMAX_INVALID to HEAP_XMAX_COMMITTED
    page[new + 19] |= 0x80; // HEAP_ONLY_TUPLE
}
