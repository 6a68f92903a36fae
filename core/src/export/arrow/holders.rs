//! Who frees the memory of an array or a schema of the Arrow C data interface.
//!
//! A consumer may move a child out of its parent and release the two in any order, on any threads. So the
//! parent and each child count as a holder of the memory, and the last to be released tells its [`Owner`].

use core::ffi::c_void;
use core::ptr;
use core::sync::atomic::{AtomicUsize, Ordering};

use crate::error::Result;
use crate::memory::{Arena, room_for};

/// Whom to tell that Arrow's consumer is done with the memory of an array or a schema.
#[derive(Clone, Copy, Debug)]
pub struct Owner {
    free: Option<unsafe extern "C" fn(context: *mut c_void)>,
    context: *mut c_void,
}

impl Owner {
    /// For memory that is never freed.
    pub const NONE: Self = Self { free: None, context: ptr::null_mut() };

    /// An owner whose `free` is called with `context`.
    ///
    /// # Safety
    ///
    /// For each array or schema that is given this owner, one such call on any thread must be sound.
    pub unsafe fn new(free: Option<unsafe extern "C" fn(context: *mut c_void)>, context: *mut c_void) -> Self {
        Self { free, context }
    }
}

#[derive(Debug)]
struct Holders {
    count: AtomicUsize,
    owner: Owner,
}

/// Either of the two C structs: `Head` is its first fields, and the last four are the same in both.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Node<Head> {
    aligned: [i64; 0],
    head: Head,
    children: *mut *mut Self,
    dictionary: *mut Self,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *const Holders,
}

/// The first fields of a [`Node`].
pub(super) trait Head: Copy {
    const EMPTY: Self;

    fn child_count(&self) -> usize;
}

/// Room for the children of a node, none of which has children itself.
#[derive(Debug)]
pub(super) struct Family<'a, H> {
    children: &'a mut [Node<H>],
    pointers: &'a mut [*mut Node<H>],
    holders: &'a mut Holders,
}

impl<H: Head> Node<H> {
    const RELEASED: Self = Self {
        aligned: [],
        head: H::EMPTY,
        children: ptr::null_mut(),
        dictionary: ptr::null_mut(),
        release: None,
        private_data: ptr::null(),
    };
}

impl<'a, H: Head> Family<'a, H> {
    pub(super) fn memory_size(count: usize) -> usize {
        let children = room_for::<Node<H>>(count).saturating_add(room_for::<*mut Node<H>>(count));
        children.saturating_add(room_for::<Holders>(1))
    }

    pub(super) fn new(count: usize, arena: &mut Arena<'a>) -> Result<Self> {
        Ok(Self {
            children: arena.slice(count, Node::RELEASED)?,
            pointers: arena.slice(count, ptr::null_mut())?,
            holders: arena.put(Holders { count: AtomicUsize::new(count + 1), owner: Owner::NONE })?,
        })
    }
}

impl<H: Head> Family<'static, H> {
    /// The parent. `child` gives the head of each child in turn.
    pub(super) fn into_parent(self, head: H, owner: Owner, mut child: impl FnMut() -> Result<H>) -> Result<Node<H>> {
        self.holders.owner = owner;
        let leaf = Node { release: Some(release::<H>), private_data: self.holders, ..Node::RELEASED };
        for (place, pointer) in self.children.iter_mut().zip(self.pointers.iter_mut()) {
            *place = Node { head: child()?, ..leaf };
            *pointer = place;
        }
        Ok(Node { head, children: self.pointers.as_mut_ptr(), ..leaf })
    }
}

/// # Safety
///
/// As the interface demands of a consumer: `node` is one of ours or a moved copy of one, and not yet released.
unsafe extern "C" fn release<H: Head>(node: *mut Node<H>) {
    // SAFETY: the node is a holder until the count goes down, so its children and `Holders` are there until
    // then. A child's node lies in the shared memory itself, and is not touched afterwards.
    unsafe {
        let Node { head, children, private_data: holders, .. } = *node;
        for index in 0..head.child_count() {
            let child = *children.add(index);
            if let Some(release_child) = (*child).release {
                release_child(child);
            }
        }
        (*node).release = None;
        let Owner { free, context } = (*holders).owner;
        let was_last = (*holders).count.fetch_sub(1, Ordering::AcqRel) == 1;
        if was_last && let Some(free) = free {
            free(context);
        }
    }
}
