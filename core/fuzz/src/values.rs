//! The values of expressions, read from their batch and again from a chunk.

use bumpalo::Bump;
use heapscan::chunk::Chunk;
use heapscan::expr::{Expr, Operators};
use heapscan::mask::{BATCH_ROWS, rows};
use heapscan::scan::PageScan;
use heapscan::tuple::Numeric;
use heapscan::types::Type;
use heapscan::vector::{Kind, Values};
use heapscan::{ErrorKind, Result};

use crate::input::Input;
use crate::memory::arena;
use crate::plans::Query;

const COLUMNS: usize = 3;

pub(crate) type Row = [Cell; COLUMNS];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell {
    Null,
    Word(u64),
    Numeric(Numeric),
    Bytes(Vec<u8>),
}

/// A row that is not undecided.
fn cell(values: &Values<'_>, row: usize) -> Cell {
    if values.rows() >> row & 1 == 0 {
        assert_eq!(values.outcome().nulls >> row & 1, 1);
        return Cell::Null;
    }
    match values.kind() {
        Kind::Words => Cell::Word(values.words().unwrap()[row]),
        Kind::Numerics => Cell::Numeric(values.get(row).unwrap().unwrap()),
        Kind::Bytes => Cell::Bytes(values.get::<&[u8]>(row).unwrap().unwrap().to_vec()),
        _ => Cell::Word(values.outcome().truth >> row & 1),
    }
}

/// Which expressions go to a chunk, and how large that is.
pub(crate) struct Gathering {
    exprs: [Expr; COLUMNS],
    types: [Type; COLUMNS],
    rows: usize,
    bytes: usize,
}

impl Gathering {
    pub(crate) fn new(input: &mut Input<'_>, query: &Query<'_>) -> Self {
        let exprs = std::array::from_fn(|_| input.pick(&query.exprs));
        Self {
            exprs,
            types: exprs.map(|expr| query.plan.type_of(expr).unwrap()),
            rows: input.pick(&[200, 1, 7, 64, 65]),
            bytes: input.pick(&[4096, 0, 40]),
        }
    }

    pub(crate) fn start<'m>(&self, memory: &'m Bump) -> Gatherer<'m> {
        let room = &mut arena(memory, Chunk::memory_size(self.types, self.rows, self.bytes));
        let chunk = Chunk::new(self.types, self.rows, self.bytes, room).unwrap();
        Gatherer { exprs: self.exprs, chunk, appended: Vec::new(), drained: 0 }
    }
}

pub(crate) struct Gatherer<'m> {
    exprs: [Expr; COLUMNS],
    chunk: Chunk<'m>,
    /// As their batches gave them.
    appended: Vec<Row>,
    drained: usize,
}

impl Gatherer<'_> {
    /// Appends each of a batch's rows that is decided and fits an empty chunk.
    pub(crate) fn take(&mut self, scan: &mut PageScan<'_>, offered: u64, host: &mut dyn Operators) -> Result<()> {
        let columns = scan.values(self.exprs, offered, host)?;
        let undecided = columns.iter().fold(0, |undecided, values| undecided | values.outcome().undecided);
        assert_eq!(undecided & !offered, 0);
        let mut expected = [const { None }; BATCH_ROWS];
        for row in rows(offered & !undecided) {
            expected[row] = Some(columns.map(|values| cell(&values, row)));
        }

        let mut left = offered;
        while left != 0 {
            let first = left.trailing_zeros() as usize;
            match scan.append(&mut self.chunk, &self.exprs, left, host) {
                Ok(done) => {
                    assert_eq!(done.undecided & !undecided, 0);
                    self.appended.extend(rows(done.rows).map(|row| expected[row].take().unwrap()));
                    left &= !(done.rows | done.undecided);
                    if left != 0 && done.undecided == 0 {
                        assert!(!self.chunk.is_empty(), "an empty chunk took no row");
                        self.drain();
                    }
                }
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::BufferTooSmall, "{error}");
                    assert!(expected[first].iter().flatten().any(|cell| matches!(cell, Cell::Bytes(_))));
                    left &= left - 1;
                }
            }
        }
        Ok(())
    }

    fn drain(&mut self) {
        let held = (0..self.chunk.len()).map(|at| -> Row {
            std::array::from_fn(|column| cell(&self.chunk.values(column, at / BATCH_ROWS).unwrap(), at % BATCH_ROWS))
        });
        assert_eq!(held.collect::<Vec<_>>(), self.appended[self.drained..]);
        self.drained = self.appended.len();
        self.chunk.clear();
    }

    pub(crate) fn finish(mut self) -> Vec<Row> {
        self.drain();
        self.appended
    }
}
