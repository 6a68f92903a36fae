//! A batch as the Arrow C data interface passes it.

use core::ptr;

use super::column::ArrowColumn;
use super::holders::{Family, Head, Node, Owner};
use crate::error::Result;
use crate::invariant::Invariant;
use crate::memory::{Arena, room_for};

/// C's `struct ArrowArray`. It is for a consumer to take over and release; dropping it releases nothing.
#[derive(Debug)]
#[repr(transparent)]
#[must_use]
pub struct ArrowArray(Node<ArrayHead>);

// On a 32-bit target the head would end in padding that C's struct does not have there. Packing drops that and
// moves no field, as the wide ones come first. The node restores the alignment.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
struct ArrayHead {
    length: i64,
    null_count: i64,
    offset: i64,
    buffer_count: i64,
    child_count: i64,
    buffers: *const *const u8,
}

static_assertions::const_assert_eq!(size_of::<ArrayHead>(), 5 * 8 + size_of::<usize>());

impl Head for ArrayHead {
    const EMPTY: Self =
        Self { length: 0, null_count: 0, offset: 0, buffer_count: 0, child_count: 0, buffers: ptr::null() };

    fn child_count(&self) -> usize {
        self.child_count as usize
    }
}

/// The validity, the values and the bytes.
type Buffers = [*const u8; 3];

/// Room for all that an [`ArrowArray`] points to, but for the buffers themselves.
#[derive(Debug)]
pub(super) struct ArrayRoom<'a> {
    family: Family<'a, ArrayHead>,
    /// The parent's, and then each child's.
    buffers: &'a mut [Buffers],
}

impl<'a> ArrayRoom<'a> {
    pub(super) fn memory_size(fields: usize) -> usize {
        Family::<ArrayHead>::memory_size(fields).saturating_add(room_for::<Buffers>(fields + 1))
    }

    pub(super) fn new(fields: usize, arena: &mut Arena<'a>) -> Result<Self> {
        Ok(Self { family: Family::new(fields, arena)?, buffers: arena.slice(fields + 1, [ptr::null(); 3])? })
    }
}

impl ArrayRoom<'static> {
    pub(super) fn into_array(
        self,
        rows: usize,
        mut columns: impl Iterator<Item = Option<ArrowColumn<'static>>>,
        owner: Owner,
    ) -> Result<ArrowArray> {
        let (own, of_children) = self.buffers.split_first_mut().or_internal_error()?;
        let head = ArrayHead { length: rows as i64, ..ArrayHead::EMPTY };
        // A struct's one buffer is its validity, which may be NULL since no row is.
        let parent =
            ArrayHead { buffer_count: 1, buffers: own.as_ptr(), child_count: of_children.len() as i64, ..head };
        let mut places = of_children.iter_mut();
        let child = || {
            let column = columns.next().flatten().or_internal_error()?;
            let buffers = places.next().or_internal_error()?;
            *buffers = [column.validity.as_ptr(), column.values.as_ptr(), column.bytes.as_ptr()];
            let buffer_count = if column.ty.has_offsets() { 3 } else { 2 };
            Ok(ArrayHead { null_count: column.null_count as i64, buffer_count, buffers: buffers.as_ptr(), ..head })
        };
        self.family.into_parent(parent, owner, child).map(ArrowArray)
    }
}
