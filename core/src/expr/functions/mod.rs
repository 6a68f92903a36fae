//! The functions, a file for each family. Each is a constant of [`Scalar`](super::Scalar) beside its loop.

mod arithmetic;
mod cast;
mod compare;
mod like;
mod matching;
mod narrow;
