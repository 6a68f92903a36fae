//! The kinds of join, as far as the keys decide them.

/// Which partners of an outer row make a pair with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matches {
    /// All of them, the one that was added last first.
    All,
    /// Only the one that was added last, as in a semi join.
    First,
    /// None. With [`Unmatched::WithoutPartner`] that is an anti join.
    None,
}

/// When an outer row makes a pair with [`NO_ROW`](super::NO_ROW), whose columns are all NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unmatched {
    /// Never.
    Never,
    /// If it has no partner, as in a left or full join.
    WithoutPartner,
    /// After its other pairs. This is for a host with more conditions than the keys, which keeps that last pair only if
    /// it has rejected all the others.
    Always,
}

/// What a table keeps, and which pairs it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// The pairs of an outer row with its partners.
    pub matches: Matches,
    /// Its pair without a partner.
    pub unmatched: Unmatched,
    /// Whether build rows with a NULL key are kept, for [`Records::unmarked`](super::Records::unmarked), as in
    /// a right or full join.
    pub keeps_null_keys: bool,
    /// The last column is always the first key. A table may then keep only one of the two.
    pub last_column_is_key: bool,
}

impl Rules {
    /// An inner join.
    pub const INNER: Self =
        Self { matches: Matches::All, unmatched: Unmatched::Never, keeps_null_keys: false, last_column_is_key: false };
}
