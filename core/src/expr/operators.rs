//! What expressions ask of the host while they run.

use crate::tuple::Varlena;

/// Gets the values that a page does not hold.
pub trait Operators {
    /// Fills `contents` with a value that is stored out of line, decompressed, and says whether it could.
    /// Where it could not, rows that need the contents are undecided.
    ///
    /// A host that reads files passes this on to `cluster::toast::fetch`.
    fn fetch(&mut self, value: Varlena<'_>, contents: &mut [u8]) -> bool;
}

/// A host that fetches nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoOperators;

impl Operators for NoOperators {
    fn fetch(&mut self, _: Varlena<'_>, _: &mut [u8]) -> bool {
        false
    }
}
