//! Decompressing or fetching the values that a loop could not do without.

use super::language::Expr;
use super::node::{Node, Op, Place};
use super::operators::Operators;
use super::registers::Registers;
use crate::error::Result;
use crate::input::{Columns, Input};
use crate::invariant::Invariant;
use crate::mask::{bit, line_of, rows};
use crate::tuple::{Form, Value};
use crate::vector::Spans;
use crate::work::Work;

/// The operands of one loop.
pub(super) struct Unpacker<'u, 's> {
    pub(super) nodes: &'s [Node<'s>],
    pub(super) operands: &'u [Expr],
    pub(super) columns: &'u Columns<'s>,
    pub(super) input: &'u dyn Input,
    pub(super) registers: &'u mut Registers<'s>,
}

impl Unpacker<'_, '_> {
    /// The rows in which some operand's contents are not available.
    pub(super) fn packed_rows(&self) -> Result<u64> {
        let mut packed = 0;
        for operand in self.operands {
            packed |= self.packed_rows_of(self.nodes.get(operand.index()).or_internal_error()?)?;
        }
        Ok(packed)
    }

    fn packed_rows_of(&self, node: &Node<'_>) -> Result<u64> {
        if node.place != Place::Spans {
            return Ok(0);
        }
        Ok(!self.registers.store.spans.get(usize::from(node.register)).or_internal_error()?.available())
    }

    /// Takes rows from the front of `waiting` until the buffer is full, and returns those of them whose
    /// contents are now available. The others are not to be had, too large, or more than the call can afford.
    pub(super) fn unpack(&mut self, waiting: &mut u64, host: &mut dyn Operators) -> Result<u64> {
        let mut ready = 0;
        for row in rows(*waiting) {
            let size = self.missing_size(row)?;
            if size > self.registers.buffer.free_size() && size <= self.registers.buffer.most_free_size() {
                // Making room would drop the rows that are ready.
                if ready != 0 {
                    break;
                }
                self.registers.buffer.make_room(self.registers.store.spans);
            }
            *waiting &= !bit(row);
            if self.unpack_row(row, host).map_err(|error| error.at_line(line_of(self.columns.batch, row)))? {
                ready |= bit(row);
            }
        }
        Ok(ready)
    }

    fn missing_size(&self, row: usize) -> Result<usize> {
        let mut size = 0usize;
        for operand in self.operands {
            let node = self.nodes.get(operand.index()).or_internal_error()?;
            if self.packed_rows_of(node)? & bit(row) != 0 {
                let spans = self.registers.store.spans.get(usize::from(node.register)).or_internal_error()?;
                size = size.saturating_add(spans.length[row] as usize);
            }
        }
        Ok(size)
    }

    fn unpack_row(&mut self, row: usize, host: &mut dyn Operators) -> Result<bool> {
        for operand in self.operands {
            let node = self.nodes.get(operand.index()).or_internal_error()?;
            if self.packed_rows_of(node)? & bit(row) == 0 {
                continue;
            }
            let is_unpacked = match node.op {
                Op::Choice { .. } => self.unpack_chosen(node, row, host)?,
                _ => self.unpack_stored(node, row, host)?,
            };
            if !is_unpacked {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A choice shares the contents of the column or constant that it has passed on.
    fn unpack_chosen(&mut self, choice: &Node<'_>, row: usize, host: &mut dyn Operators) -> Result<bool> {
        let origin = self.spans_of(choice)?.start[row];
        let origin = self.nodes.get(origin as usize).or_internal_error()?;
        if self.packed_rows_of(origin)? & bit(row) != 0 && !self.unpack_stored(origin, row, host)? {
            return Ok(false);
        }
        let start = self.spans_of(origin)?.start[row];
        let spans = self.spans_of(choice)?;
        spans.start[row] = start;
        spans.in_buffer |= bit(row);
        // The row has now forgotten its origin, and could not be unpacked again.
        self.registers.buffer.keep_all();
        Ok(true)
    }

    fn unpack_stored(&mut self, node: &Node<'_>, row: usize, host: &mut dyn Operators) -> Result<bool> {
        let stored = match node.op {
            Op::Column(column) => self.columns.fetched(self.input.tuple_ends(), column).map(|column| column.value(row)),
            Op::Constant(value) => value,
            _ => None,
        };
        // What was computed is never dropped, so only a column or a constant can be packed.
        let Registers { store, buffer, work, .. } = self.registers;
        let Some(size) = unpack(stored.or_internal_error()?, buffer.free(), work, host)? else { return Ok(false) };
        let spans = store.spans.get_mut(usize::from(node.register)).or_internal_error()?;
        buffer.split(spans).1.room(row, size).or_internal_error()?;
        Ok(true)
    }

    fn spans_of(&mut self, node: &Node<'_>) -> Result<&mut Spans> {
        self.registers.store.spans.get_mut(usize::from(node.register)).or_internal_error()
    }
}

/// Puts the contents of a value that is compressed or out of line at the front of `free`, and gives their size.
#[inline(always)]
pub(super) fn unpack(
    value: Value<'_>,
    free: &mut [u8],
    work: &mut Work,
    host: &mut dyn Operators,
) -> Result<Option<usize>> {
    let Value::Varlena(varlena) = value else { return Ok(None) };
    let (size, compressed) = match varlena.form()? {
        Form::Compressed { method, size, stream } => (size, Some((method, stream))),
        Form::External(pointer) => (pointer.size, None),
        Form::Plain(_) => return Ok(None),
    };
    // Work is charged only for what is done, so that a host which fetches nothing pays nothing.
    let mut work_left = *work;
    let (Some(contents), Some(())) = (free.get_mut(..size), work_left.spend(size)) else { return Ok(None) };
    match compressed {
        Some((method, stream)) => method.decompress(stream, contents)?,
        None if host.fetch(varlena, contents) => {}
        None => return Ok(None),
    }
    *work = work_left;
    Ok(Some(size))
}
