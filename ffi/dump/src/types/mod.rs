//! What a type is made of. A domain is its base type.

pub(crate) mod built_in;
pub(crate) mod spelling;

use std::collections::HashMap;
use std::sync::Arc;

use heapscan::export::SqlType;
use heapscan::tuple::{Column, Value};

use crate::failure::Result;
use crate::print::Text;
use crate::table::Constant;

/// How a value lies in a tuple.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Storage {
    /// -1 for a varlena.
    pub(crate) length: i16,
    pub(crate) alignment: u8,
    pub(crate) by_value: bool,
}

impl Storage {
    pub(crate) const VARLENA: Self = Self::new(-1, 4, false);

    pub(crate) const fn new(length: i16, alignment: u8, by_value: bool) -> Self {
        Self { length, alignment, by_value }
    }

    pub(crate) fn column(self) -> Column<'static> {
        Column::new(self.length, self.alignment, self.by_value)
    }
}

/// It gets a word or plain bytes.
pub(crate) type Printer = fn(Value<'_>, &mut Text) -> Result<()>;

/// Names by their OIDs, in the database's encoding.
pub(crate) type Names = HashMap<u32, Vec<u8>>;

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub(crate) storage: Storage,
    /// A dropped member has none.
    pub(crate) data_type: Option<Arc<DataType>>,
    /// Its value in a table's row that is older than the column.
    pub(crate) missing: Constant,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Library(SqlType<'static>),
    Own(Printer),
    Enum {
        labels: Names,
        /// The labels' OIDs, least first.
        order: Vec<u32>,
    },
    Array(Arc<DataType>),
    /// Each value says which of these types its elements have.
    AnyArray(HashMap<u32, Arc<DataType>>),
    Range(Arc<DataType>),
    /// Of ranges of this type.
    Multirange(Arc<DataType>),
    Composite(Vec<Member>),
    /// `regclass` and its kin.
    Reference(Arc<Names>),
    /// `aclitem`, with the names of the roles.
    Grant(Arc<Names>),
    Unknown,
}

#[derive(Clone, Debug)]
pub(crate) struct DataType {
    /// That of a built-in type, or 0.
    pub(crate) oid: u32,
    /// As in `pg_type`.
    pub(crate) name: String,
    pub(crate) storage: Storage,
    pub(crate) modifier: i32,
    pub(crate) kind: Kind,
}

impl DataType {
    pub(crate) fn new(name: &str, storage: Storage, kind: Kind) -> Self {
        Self { oid: 0, name: name.to_owned(), storage, modifier: -1, kind }
    }

    pub(crate) fn array_of(element: Arc<Self>) -> Self {
        let storage = Storage::new(-1, element.storage.alignment.max(4), false);
        Self::new(&format!("{}[]", element.name), storage, Kind::Array(element))
    }

    /// It prints the stored bytes.
    pub(crate) fn as_hex(&self) -> Self {
        Self::new(&self.name, self.storage, Kind::Library(SqlType::hex(self.storage.length)))
    }

    /// An array's modifier is that of its elements.
    pub(crate) fn with_modifier(self: Arc<Self>, modifier: i32) -> Arc<Self> {
        match &self.kind {
            _ if modifier < 0 => self,
            Kind::Array(element) => Arc::new(Self::array_of(element.clone().with_modifier(modifier))),
            _ => Arc::new(Self { modifier, ..Arc::unwrap_or_clone(self) }),
        }
    }

    /// The type, or that of one of its parts, for which there is no printer.
    pub(crate) fn unknown_part(&self) -> Option<&Self> {
        match &self.kind {
            Kind::Unknown => Some(self),
            Kind::Array(part) | Kind::Range(part) | Kind::Multirange(part) => part.unknown_part(),
            Kind::Composite(members) => members.iter().find_map(|member| member.data_type.as_ref()?.unknown_part()),
            _ => None,
        }
    }
}
