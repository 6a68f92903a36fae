//! The workloads that `time.rs` times and `instructions.rs` counts.

mod btrees;
mod exports;
mod formats;
mod functions;
mod groups;
mod growth;
mod index;
mod joins;
mod kernels;
mod pruning;
mod queries;
mod tables;
mod updates;

use heapscan::memory::Arena;
use heapscan::simd::Backend;

pub use growth::{GROWTHS, Growth};
pub use tables::{CACHED_PAGES, Schema, Table};

/// One pass over a table. It returns a digest of its work, which keeps the optimizer honest.
pub type Pass<'t> = Box<dyn FnMut() -> u64 + 't>;

/// One kernel at work on one kind of table.
#[derive(Clone, Copy)]
pub struct Workload {
    /// Its name in reports.
    pub name: &'static str,
    /// The table that it reads.
    pub schema: Schema,
    /// Does all that a scan does only once.
    pub prepare: fn(&Table, Backend) -> Pass<'_>,
}

/// Hands the list of workloads to another macro, as iai-callgrind needs a function for each.
#[macro_export]
macro_rules! with_workloads {
    ($receiver:ident) => {
        $receiver! {
            kernels::collect_all_visible on Frozen,
            kernels::collect_all_visible_holes on Vacuumed,
            kernels::collect_all_visible_serializable on Frozen,
            kernels::collect_hinted on Hinted,
            kernels::collect_hinted_serializable on Hinted,
            kernels::collect_churned on Churned,
            kernels::collect_unhinted on Unhinted,
            kernels::tuple_full_fixed on Wide,
            kernels::tuple_full_mixed on Events,
            kernels::tuple_selective_fixed on Wide,
            kernels::tuple_selective_mixed on Events,
            kernels::batch_all_fixed on Wide,
            kernels::batch_all_mixed on Events,
            kernels::batch_last_fixed on Wide,
            kernels::batch_last_mixed on Events,
            queries::qual_int on Frozen,
            queries::qual_float on Events,
            queries::qual_short_list on Frozen,
            queries::qual_long_list on Frozen,
            queries::qual_text_equal on Events,
            queries::qual_like_substring on Events,
            queries::qual_like_general on Events,
            queries::qual_like_two_words on Events,
            queries::qual_numeric on Events,
            queries::qual_arithmetic on Frozen,
            queries::qual_either on Frozen,
            queries::case_of_numerics on Events,
            queries::count_column on Events,
            queries::sum_int on Frozen,
            queries::max_int on Frozen,
            queries::average_float on Events,
            queries::sum_numeric on Events,
            queries::scan_fixed on Hinted,
            queries::scan_mixed on Events,
            functions::modulo_by_constant on Frozen,
            functions::divide_numeric on Events,
            functions::extract_in_zone on Events,
            functions::truncate_in_zone on Events,
            functions::text_length on Events,
            functions::text_upper on Events,
            functions::text_ilike on Events,
            functions::jsonb_field on Documents,
            functions::jsonb_contains on Documents,
            groups::group_by_int on Frozen,
            groups::group_by_text on Events,
            groups::group_many on Events,
            joins::join_build on Events,
            joins::join_direct on Events,
            joins::join_hashed on Events,
            joins::join_by_text on Events,
            joins::join_repeats on Frozen,
            btrees::btree_lookup on Frozen,
            btrees::btree_deform on Frozen,
            pruning::members_by_bits on Events,
            pruning::members_by_hashes on Events,
            pruning::best_of_ints on Events,
            index::bitmap_ordered on Frozen,
            index::bitmap_shuffled on Frozen,
            index::bitmap_one_by_one on Frozen,
            index::bitmap_lossy on Frozen,
            index::bitmap_combine on Frozen,
            index::chains_all_visible on Frozen,
            index::chains_all_visible_serializable on Frozen,
            index::chains_churned on Churned,
            index::chains_churned_serializable on Churned,
            index::chain_by_root_all_visible on Frozen,
            index::chain_by_root_all_visible_serializable on Frozen,
            index::chain_by_root_churned on Churned,
            index::chain_by_root_churned_serializable on Churned,
            index::members_all_visible on Frozen,
            index::members_churned on Churned,
            formats::page_checksum on Frozen,
            formats::decompress_pglz on Frozen,
            formats::decompress_lz4 on Frozen,
            updates::hot_released on Events,
            updates::hot_expanded on Events,
            exports::export_text on Events,
            exports::export_arrow on Events,
        }
    };
}

macro_rules! list {
    ($($module:ident::$name:ident on $schema:ident,)*) => {
        /// Every workload.
        pub const WORKLOADS: &[Workload] =
            &[$(Workload { name: stringify!($name), schema: Schema::$schema, prepare: $module::$name }),*];
    };
}
with_workloads!(list);

/// Memory that lasts as long as the process, so that a pass can own what is built in it.
fn arena(size: usize) -> Arena<'static> {
    Arena::new(Box::leak(Box::new_uninit_slice(size)))
}

#[test]
fn every_workload_finds_rows_and_backends_agree() {
    for workload in WORKLOADS {
        let table = Table::new(workload.schema, 4);
        let digest = (workload.prepare)(&table, Backend::PORTABLE)();
        assert_ne!(digest, 0, "{}", workload.name);
        assert_eq!((workload.prepare)(&table, Backend::detect())(), digest, "{}", workload.name);
    }
}
