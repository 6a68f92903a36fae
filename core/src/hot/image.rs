//! Whether two varlenas that differ as stored hold the same bytes.

use crate::error::Result;
use crate::tuple::{Form, Varlena};

/// `None` if only the host can tell.
pub(super) fn same_image(old: Varlena<'_>, new: Varlena<'_>) -> Result<Option<bool>> {
    Ok(match (old.form()?, new.form()?) {
        (old, new) if size(old) != size(new) => Some(false),
        (Form::Plain(old), Form::Plain(new)) => Some(old == new),
        (Form::Plain(contents), Form::Compressed { method, stream, .. })
        | (Form::Compressed { method, stream, .. }, Form::Plain(contents)) => Some(method.expands_to(stream, contents)),
        _ => None,
    })
}

fn size(form: Form<'_>) -> usize {
    match form {
        Form::Plain(contents) => contents.len(),
        Form::Compressed { size, .. } => size,
        Form::External(pointer) => pointer.size,
    }
}
