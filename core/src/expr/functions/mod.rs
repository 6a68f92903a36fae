//! The functions, a file for each family. Each is a constant of [`Scalar`](super::Scalar) beside its loop.

mod arithmetic;
mod bits;
mod cases;
mod cast;
mod compare;
mod containment;
mod convert;
mod counting;
mod division;
mod editing;
mod fields;
mod folding;
mod jsonb;
mod like;
mod local;
mod matching;
mod moments;
mod narrow;
mod printing;
mod rounding;
mod text;
mod views;
