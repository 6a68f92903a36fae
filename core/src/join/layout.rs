//! Where the parts of a build row's record lie.
//!
//! A record starts with fields: its signature, its keys, and for each column a NULL flag and a word. The word of a
//! by-reference column says where in the record its value lies. Those values follow, in the form that they have in a
//! tuple. A record holds no address, so it can be moved, and shared with other processes.
//!
//! The *signature* is what the index is made from. A single key that is a word is its own, and other keys are hashed.

use foldhash::SharedSeed;

use super::field::{Field, pack};
use super::keys::{JoinKey, hash};
use super::rules::Rules;
use crate::chunk::Cell;
use crate::error::{Error, Result};
use crate::memory::{Arena, room_for};
use crate::tuple::{Attribute, Layout, Storage};
use crate::types::{Class, SortKey, Type};

/// Places within a record have 16 bits.
pub(super) const MOST_RECORD_BYTES: usize = u16::MAX as usize;
pub(super) const TOO_LONG: Error = Error::limit(c"a build row has less than 64 kB, with its keys");
pub(super) const WRONG_KEYS: Error = Error::mismatch(c"there must be one value for each key of the join");

#[derive(Clone, Copy, Debug)]
pub(super) struct JoinColumn {
    pub(super) attribute: Attribute,
    pub(super) word: Field,
    pub(super) is_null: Field,
}

impl JoinColumn {
    fn new(attribute: &Attribute) -> Self {
        let bits = if attribute.storage == Storage::Word { 8 * attribute.length } else { 16 };
        Self { attribute: Attribute { dropped: false, ..*attribute }, word: Field::of(bits), is_null: Field::of(1) }
    }

    #[inline(always)]
    pub(super) fn is_by_value(&self) -> bool {
        self.attribute.storage == Storage::Word
    }
}

/// A join's keys, the columns that its table keeps, and its rules.
#[derive(Clone, Copy, Debug)]
pub struct JoinLayout<'a> {
    pub(super) keys: &'a [JoinKey],
    pub(super) columns: &'a [JoinColumn],
    pub(super) rules: Rules,
    pub(super) seed: u64,
    pub(super) seeds: &'a SharedSeed,
    pub(super) is_one_word: bool,
    /// Whether records differ in length.
    pub(super) has_values: bool,
    pub(super) signature: Field,
    pub(super) has_null_key: Field,
    /// In words. Only if it has values.
    pub(super) length: Field,
    pub(super) field_bytes: usize,
    pub(super) field_words: usize,
}

impl<'a> JoinLayout<'a> {
    /// The most that [`JoinLayout::new`] takes from its arena.
    pub fn memory_size(keys: usize, columns: &Layout<'_>) -> usize {
        let others = room_for::<JoinColumn>(columns.column_count()) + room_for::<SharedSeed>(1);
        room_for::<JoinKey>(keys).saturating_add(others)
    }

    /// `keys` are the types of the build side's keys: any that can be grouped. The columns may be of any type.
    ///
    /// Whoever knows `seed` can choose keys that collide, so it should be random where keys come from others.
    pub fn new(
        keys: impl IntoIterator<Item = Type, IntoIter: ExactSizeIterator>,
        columns: Layout<'_>,
        rules: Rules,
        seed: u64,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let types = keys.into_iter();
        let keys = arena.slice(types.len(), JoinKey::new(Type::Int8)?)?;
        for (key, ty) in keys.iter_mut().zip(types) {
            *key = JoinKey::new(ty)?;
        }
        let own_columns = arena.slice(columns.column_count(), JoinColumn::new(&Attribute::BLANK))?;
        for (column, attribute) in own_columns.iter_mut().zip(columns.attributes) {
            *column = JoinColumn::new(attribute);
        }
        let first_key = *keys.first().ok_or(Error::invalid(c"there must be at least one key"))?;
        let is_one_word = keys.len() == 1 && first_key.is_word();
        let has_values = keys.iter().any(JoinKey::is_bytes) || !own_columns.iter().all(JoinColumn::is_by_value);

        let mut signature = if is_one_word { Field::NONE } else { Field::of(32) };
        let mut length = if has_values { Field::of(16) } else { Field::NONE };
        let mut has_null_key = Field::of(rules.keeps_null_keys.into());
        let is_twin = |column: &JoinColumn| {
            let is_stored_as_given = matches!(first_key.ty.class(), Class::Word(SortKey::Signed));
            is_stored_as_given && column.is_by_value() && column.attribute.length == first_key.ty.length()
        };
        // Unless rows with a NULL key are kept, such a column is never NULL either.
        let shares_key = rules.last_column_is_key && !rules.keeps_null_keys && own_columns.last().is_some_and(is_twin);
        if let Some(twin) = own_columns.last_mut().filter(|_| shares_key) {
            (twin.word, twin.is_null) = (Field::NONE, Field::NONE);
        }
        let bits = pack(|place| {
            [&mut signature, &mut length, &mut has_null_key].into_iter().for_each(&mut *place);
            keys.iter_mut().flat_map(|key| &mut key.fields).for_each(&mut *place);
            own_columns.iter_mut().flat_map(|column| [&mut column.word, &mut column.is_null]).for_each(place);
        });
        let field_bytes = bits.div_ceil(8) as usize;
        if field_bytes > MOST_RECORD_BYTES {
            return Err(TOO_LONG);
        }
        if let (true, Some(twin), Some(key)) = (shares_key, own_columns.last_mut(), keys.first()) {
            twin.word = key.fields[0];
        }
        if let [key] = keys
            && is_one_word
        {
            signature = key.fields[0];
        }
        Ok(Self {
            keys,
            columns: own_columns,
            rules,
            seed,
            seeds: arena.put(SharedSeed::from_u64(seed))?,
            is_one_word,
            has_values,
            signature,
            has_null_key,
            length,
            field_bytes,
            field_words: field_bytes.div_ceil(8),
        })
    }

    /// How many keys a row has.
    pub(crate) fn key_count(&self) -> usize {
        self.keys.len()
    }

    /// How many columns the table keeps.
    pub(crate) fn column_count(&self) -> usize {
        self.columns.len()
    }

    /// A build row's number, shifted down by so many bits, is its *id*. No two rows share one, and the ids are
    /// dense enough to index an array of the host's.
    #[inline]
    pub fn id_shift(&self) -> u32 {
        self.field_words.checked_ilog2().unwrap_or(0)
    }

    /// Takes the next canonical key into a signature that started as zero.
    #[inline(always)]
    pub(super) fn sign(&self, earlier: u64, key: Cell<'_>) -> u64 {
        match key {
            Cell::Word(word) if self.is_one_word => word,
            // The field has 32 bits, and is read with its sign.
            _ => hash(earlier ^ self.seed, key, self.seeds) as i32 as u64,
        }
    }

    /// The length of the record that `words` start with.
    #[inline(always)]
    pub(super) fn record_words(&self, words: &[u64]) -> usize {
        if self.has_values { self.field_words.max(self.length.unsigned(words) as usize) } else { self.field_words }
    }
}
