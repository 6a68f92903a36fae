//! Plans of any shape over a table.

use bumpalo::Bump;
use heapscan::expr::{Cases, Encoding, Expr, Plan, Quantifier, Scalar, Test, TextRules};
use heapscan::scan::Scan;
use heapscan::simd::Backend;
use heapscan::tuple::Value;
use heapscan::types::Type;

use crate::input::Input;
use crate::memory::arena;
use crate::support::random::TYPES;
use crate::support::table::COMPARISONS;
use crate::tables::{Table, value};

const NODES: usize = 96;
const OF_BYTES: [Scalar; 11] = [
    Scalar::LIKE,
    Scalar::ILIKE,
    Scalar::LOWER,
    Scalar::UPPER,
    Scalar::CONCAT,
    Scalar::TRIM,
    Scalar::POSITION,
    Scalar::SPLIT_PART,
    Scalar::REPLACE,
    Scalar::TO_TEXT,
    Scalar::TO_BYTEA,
];

pub(crate) struct Query<'m> {
    pub(crate) plan: Plan<'m>,
    pub(crate) exprs: Vec<Expr>,
    lists: Vec<(Expr, Vec<Value<'m>>)>,
    decompression_room: usize,
}

impl<'m> Query<'m> {
    /// Tries nodes over earlier ones, and keeps those that the plan accepts.
    pub(crate) fn new(input: &mut Input<'_>, memory: &'m Bump, table: &Table<'m>) -> Self {
        let room = &mut arena(memory, Plan::memory_size(&table.layout, NODES));
        let mut plan = Plan::new(table.layout, NODES, room).unwrap();
        let (mut exprs, mut lists) = (Vec::new(), Vec::new());
        for _ in 0..=input.below(16) {
            let column = input.below(table.types.len());
            let a = match exprs.is_empty() || input.one_in(2) {
                true => plan.column(column, table.types[column]).or_else(|_| plan.parameter(Type::Bool)).unwrap(),
                false => input.pick(&exprs),
            };
            if !exprs.contains(&a) {
                exprs.push(a);
            }
            let ty = if input.one_in(4) { input.pick(&TYPES) } else { plan.type_of(a).unwrap() };
            let b = match input.below(16) {
                0 => plan.parameter(ty).unwrap(),
                1 => plan.constant(ty, Value::Null).unwrap(),
                2..8 => input.pick(&exprs),
                _ => plan.constant(ty, value(input, memory, ty)).unwrap(),
            };
            let ((a, b), comparison) = (if input.one_in(4) { (b, a) } else { (a, b) }, input.pick(&COMPARISONS));
            exprs.extend(match input.below(18) {
                0 | 1 => plan.compare(a, comparison, b),
                2 => plan.distinct(a, b),
                3 => {
                    let encoding = input.pick(&[Encoding::Utf8, Encoding::SingleByte]);
                    let rules = TextRules { encoding, cases: input.pick(&[Cases::Listed, Cases::Ascii]) };
                    let arguments = [a, b, input.pick(&exprs)];
                    plan.call_with(input.pick(&OF_BYTES), rules, &arguments[..input.pick(&[1, 2, 2, 2, 3])])
                }
                4 | 5 => plan.call(input.pick(&[Scalar::ADD, Scalar::SUBTRACT, Scalar::MULTIPLY]), &[a, b]),
                6 => plan.cast(a, input.pick(&[Type::Int4, Type::Int8, Type::Float4, Type::Float8, Type::Numeric])),
                7 => plan.is(a, input.pick(&[Test::Null, Test::True, Test::False])),
                8 => plan.host_call(Type::Bool, &[a]),
                9 => plan.not(a),
                10 => plan.and([a, b]),
                11 => plan.or([a, b]),
                12 => plan.case([(input.pick(&exprs), a)], input.one_in(2).then_some(b)),
                13 => plan.coalesce([a, b]),
                14 => plan.null_if(a, b),
                15 => plan.greatest(a, b),
                16 => plan.least(a, b),
                _ => plan.quantified(a, comparison, input.pick(&[Quantifier::Any, Quantifier::All]), ty).inspect(
                    |&list| {
                        let mut bulk = input.fork();
                        let items = (0..input.pick(&[0, 1, 4, 5, 16, 17])).map(|_| value(&mut bulk, memory, ty));
                        lists.push((list, items.chain(input.one_in(4).then_some(Value::Null)).collect()));
                    },
                ),
            });
        }
        for _ in 0..input.below(3) {
            let qual = input.pick(&exprs);
            assert_eq!(plan.filter(qual).is_ok(), plan.type_of(qual) == Ok(Type::Bool));
        }
        Self { plan, exprs, lists, decompression_room: input.pick(&[0, 16, 512]) }
    }

    pub(crate) fn scan(&self, memory: &'m Bump, backend: Backend) -> Scan<'m> {
        let mut scan = Scan::new(&self.plan, backend, &mut arena(memory, Scan::memory_size(&self.plan))).unwrap();
        scan.hand_back_undecided();
        scan.set_decompression_buffer(memory.alloc_slice_fill_copy(self.decompression_room, 0));
        for (list, items) in &self.lists {
            let room = &mut arena(memory, Scan::list_memory_size(items.len()));
            scan.bind_list(*list, items.iter().copied(), room).unwrap();
        }
        scan
    }
}
