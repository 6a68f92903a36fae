//! The kinds of vector, and room for many of them.

use super::bytes::{Bytes, BytesWriter, Spans};
use super::numerics::Numerics;
use crate::error::Result;
use crate::invariant::broken;
use crate::mask::PerRow;
use crate::memory::{Arena, room_for};
use crate::tuple::Datum;
use crate::types::{Class, HAS_NUMERIC};

/// A value for each row. Entries of rows without a value mean nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Vector<'v> {
    /// Of a type without kernels: only its NULLs are known.
    Opaque,
    Bools(u64),
    Words(&'v PerRow<Datum>),
    Numerics(&'v Numerics),
    Bytes(Bytes<'v>),
}

/// Types are checked when a plan is made, so a vector of the wrong kind is a broken invariant.
macro_rules! expect_kind {
    ($self:expr, $kind:ident) => {
        match $self {
            Self::$kind(inner) => Ok(inner),
            _ => Err(broken()),
        }
    };
}

impl<'v> Vector<'v> {
    #[inline(always)]
    pub(crate) fn bools(&self) -> Result<u64> {
        expect_kind!(*self, Bools)
    }

    #[inline(always)]
    pub(crate) fn words(&self) -> Result<&'v PerRow<Datum>> {
        expect_kind!(*self, Words)
    }

    #[inline(always)]
    pub(crate) fn numerics(&self) -> Result<&'v Numerics> {
        expect_kind!(*self, Numerics)
    }

    #[inline(always)]
    pub(crate) fn bytes(&self) -> Result<&Bytes<'v>> {
        expect_kind!(self, Bytes)
    }
}

/// A vector that is being written.
#[derive(Debug)]
pub(crate) enum Output<'w> {
    /// Booleans are returned as a mask.
    Mask,
    Words(&'w mut PerRow<Datum>),
    Numerics(&'w mut Numerics),
    Bytes(BytesWriter<'w>),
}

impl<'w> Output<'w> {
    #[inline(always)]
    pub(crate) fn words(&mut self) -> Result<&mut &'w mut PerRow<Datum>> {
        expect_kind!(self, Words)
    }

    #[inline(always)]
    pub(crate) fn numerics(&mut self) -> Result<&mut &'w mut Numerics> {
        expect_kind!(self, Numerics)
    }

    #[inline(always)]
    pub(crate) fn bytes(&mut self) -> Result<&mut BytesWriter<'w>> {
        expect_kind!(self, Bytes)
    }
}

/// How many vectors of each kind a [`Store`] holds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StoreSize {
    words: usize,
    numerics: usize,
    spans: usize,
}

impl StoreSize {
    /// Adds `count` vectors, and returns the index of the first among those of its kind.
    pub(crate) fn reserve(&mut self, class: Class, count: usize) -> usize {
        let reserved = match class {
            Class::Opaque | Class::Bool => return 0,
            Class::Word(_) => &mut self.words,
            Class::Numeric => &mut self.numerics,
            Class::Bytes(_) => &mut self.spans,
        };
        core::mem::replace(reserved, reserved.saturating_add(count))
    }

    pub(crate) fn memory_size(&self) -> usize {
        room_for::<PerRow<Datum>>(self.words)
            .saturating_add(room_for::<Numerics>(self.numerics))
            .saturating_add(room_for::<Spans>(self.spans))
    }
}

/// Room for vectors: the registers of a scan, or the columns of a chunk.
#[derive(Debug)]
pub(crate) struct Store<'a> {
    pub(crate) words: &'a mut [PerRow<Datum>],
    pub(crate) numerics: &'a mut [Numerics],
    pub(crate) spans: &'a mut [Spans],
}

impl<'a> Store<'a> {
    pub(crate) fn new(size: &StoreSize, arena: &mut Arena<'a>) -> Result<Self> {
        Ok(Self {
            words: arena.slice(size.words, const { PerRow::filled(0) })?,
            numerics: if HAS_NUMERIC { arena.slice(size.numerics, Numerics::ZEROS)? } else { &mut [] },
            spans: arena.slice(size.spans, Spans::EMPTY)?,
        })
    }

    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Store<'_> {
        Store { words: self.words, numerics: self.numerics, spans: self.spans }
    }
}
