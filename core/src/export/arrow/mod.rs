//! Rows in Arrow's layout, and their handing over by the Arrow C data interface.

mod array;
mod batch;
mod column;
mod data_type;
mod holders;
mod schema;

pub use array::ArrowArray;
pub use batch::ArrowBatch;
pub use column::ArrowColumn;
pub use data_type::ArrowType;
pub use holders::Owner;
pub use schema::ArrowSchema;
