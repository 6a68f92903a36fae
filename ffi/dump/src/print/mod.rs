//! Each type's text, as its output function in the server spells it. The library prints the common types.

pub(crate) mod containers;
pub(crate) mod contrib;
pub(crate) mod geometry;
pub(crate) mod jsonpath;
pub(crate) mod scalars;
mod stored;
mod text;
pub(crate) mod text_search;

use heapscan::tuple::{Form, Value};
pub(crate) use stored::{MALFORMED, Stored};
pub(crate) use text::Text;

use crate::failure::{Result, failed};
use crate::types::{DataType, Kind};

/// How deep a `tsquery` or a `jsonpath` may nest. Each thread's stack has room for that.
const MOST_DEPTH: usize = 10_000;

impl DataType {
    /// Prints a value that is neither NULL nor out of line, as a client would receive it.
    #[inline]
    pub(crate) fn print(&self, value: Value<'_>, text: &mut Text) -> Result<()> {
        match (&self.kind, value) {
            (Kind::Library(library), Value::Word(_) | Value::Bytes(_)) => text.fill(|room| library.print(value, room)),
            _ => self.print_any(value, text),
        }
    }

    fn print_any(&self, value: Value<'_>, text: &mut Text) -> Result<()> {
        let mut decompressed = Vec::new();
        let value = plain(value, &mut decompressed)?;
        let oid = || Stored::word(value).map(|word| word as u32);
        match &self.kind {
            Kind::Library(library) => text.fill(|room| library.print(value, room))?,
            Kind::Own(printer) => printer(value, text)?,
            Kind::Enum { labels, .. } => {
                text.put(labels.get(&oid()?).ok_or_else(|| failed!("damaged: an enum's value has no label"))?);
            }
            Kind::Reference(names) => match names.get(&oid()?) {
                Some(name) => text.put(name),
                None => text.show(oid()?),
            },
            Kind::Grant(roles) => scalars::grant(Stored::of(value)?, roles, text)?,
            Kind::Array(element) => containers::array(Stored::of(value)?, element, text)?,
            Kind::AnyArray(types) => {
                let array = Stored::of(value)?;
                let element = types.get(&array.u32(containers::ELEMENT_TYPE_AT)?);
                containers::array(array, element.ok_or_else(|| failed!("its elements cannot be printed"))?, text)?;
            }
            Kind::Range(bound) => containers::range(Stored::of(value)?, bound, text)?,
            Kind::Multirange(bound) => containers::multirange(Stored::of(value)?, bound, text)?,
            Kind::Composite(members) => containers::composite(Stored::of(value)?, members, text)?,
            Kind::Unknown => return Err(failed!("values of type {} cannot be printed", self.name)),
        }
        Ok(())
    }
}

/// A varlena's contents, decompressed into `room` if need be.
pub(crate) fn plain<'v>(value: Value<'v>, room: &'v mut Vec<u8>) -> Result<Value<'v>> {
    let Value::Varlena(varlena) = value else { return Ok(value) };
    match varlena.form()? {
        Form::Plain(contents) => Ok(Value::Bytes(contents)),
        Form::Compressed { method, size, stream } => {
            room.resize(size, 0);
            method.decompress(stream, room)?;
            Ok(Value::Bytes(room))
        }
        _ => Err(failed!("damaged: a part of the value is stored out of line")),
    }
}

fn deeper(depth: usize) -> Result<usize> {
    if depth == MOST_DEPTH { Err(failed!("the value is nested more than {MOST_DEPTH} deep")) } else { Ok(depth + 1) }
}
