//! Tests of the public API that need no server. One binary keeps the build short.

mod support;

mod aggregates;
mod arithmetic;
mod backends;
mod bitmaps;
mod chains;
mod choices;
mod chunks;
mod collector;
mod commit_log;
mod comparisons;
mod compression;
mod damage;
mod deforming;
mod exports;
mod functions;
mod groups;
mod host_calls;
mod hot;
mod lists;
mod logic;
mod memory;
mod mvcc;
mod narrow_numerics;
mod numerics;
mod pages;
mod plans;
mod scans;
mod states;
mod text;
mod values;
mod varlenas;
mod work;
mod writer;
