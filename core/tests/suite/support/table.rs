//! A table of one page, and expressions evaluated over it.

use heapscan::Result;
use heapscan::expr::{Comparison, Expr, NoOperators, Plan};
use heapscan::frame::{Frame, Gather};
use heapscan::mask::RowMask;
use heapscan::scan::{PageScan, Scan};
use heapscan::simd::Backend;
use heapscan::tuple::{Column, Layout, Value};
use heapscan::types::Type;

use super::page::TestPage;
use super::{arena, layout, on_all_backends};

pub(crate) const COMPARISONS: [Comparison; 6] = {
    use Comparison::*;
    [Less, LessOrEqual, Equal, NotEqual, GreaterOrEqual, Greater]
};

pub(crate) fn column_of(ty: Type) -> Column<'static> {
    match ty {
        Type::Bool | Type::Char => Column::BOOL,
        Type::Int2 => Column::INT2,
        Type::Int4 | Type::Oid | Type::Float4 | Type::Date => Column::INT4,
        Type::Int8 | Type::Float8 | Type::Time | Type::Timestamp => Column::INT8,
        Type::Name => Column::NAME,
        Type::Uuid | Type::Interval => Column::UUID,
        _ => Column::TEXT,
    }
}

pub(crate) fn plan(layout: Layout<'static>, nodes: usize) -> Plan<'static> {
    Plan::new(layout, nodes, &mut arena(Plan::memory_size(&layout, nodes))).unwrap()
}

/// It hands undecided rows back.
pub(crate) fn scan(plan: &Plan<'static>, backend: Backend) -> Scan<'static> {
    let mut scan = Scan::new(plan, backend, &mut arena(Scan::memory_size(plan))).unwrap();
    scan.hand_back_undecided();
    scan
}

pub(crate) fn bind_list(scan: &mut Scan<'static>, list: Expr, items: &[Value<'static>]) -> Result<()> {
    scan.bind_list(list, items.iter().copied(), &mut arena(Scan::list_memory_size(items.len())))
}

pub(crate) fn letters_of(frame: &mut Frame<'_>, expr: Expr, rows: u64) -> String {
    let outcome = frame.evaluate(expr, rows, &mut NoOperators).unwrap();
    assert_eq!((outcome.truth | outcome.nulls | outcome.undecided) & !rows, 0);
    let letter = |row| match [outcome.truth, outcome.nulls, outcome.undecided].map(|mask| mask >> row & 1) {
        [0, 0, 0] => 'F',
        [1, 0, 0] => 'T',
        [0, 1, 0] => 'N',
        [0, 0, 1] => '?',
        _ => panic!("row {row} is in two masks"),
    };
    heapscan::mask::rows(rows).map(letter).collect()
}

pub(crate) struct Table {
    types: Vec<Type>,
    pub(crate) layout: Layout<'static>,
    pub(crate) page: TestPage,
}

impl Table {
    /// Takes the values column by column.
    pub(crate) fn new(columns: &[(Type, &[Value<'_>])]) -> Self {
        let types: Vec<_> = columns.iter().map(|column| column.0).collect();
        let layout = layout(&types.iter().copied().map(column_of).collect::<Vec<_>>());
        let rows = (0..columns[0].1.len()).map(|row| columns.iter().map(|column| column.1[row]).collect());
        Self { types, layout, page: TestPage::of(32768, &layout, rows) }
    }

    pub(crate) fn of(ty: Type, values: &[Value<'_>]) -> Self {
        Self::new(&[(ty, values)])
    }

    /// A plan, and an expression for each of the first `N` columns.
    pub(crate) fn plan<const N: usize>(&self) -> (Plan<'static>, [Expr; N]) {
        let mut plan = plan(self.layout, 16);
        let columns = std::array::from_fn(|column| plan.column(column, self.types[column]).unwrap());
        (plan, columns)
    }

    pub(crate) fn start<'s>(&'s self, scan: &'s mut Scan<'_>) -> PageScan<'s> {
        let mut rows = RowMask::EMPTY;
        (1..=self.page.view().line_count()).for_each(|line| rows.insert(line).unwrap());
        scan.rows(self.page.view(), &rows)
    }

    /// A letter for each row: `T`rue, `F`alse, `N`ULL, or `?` for undecided.
    pub(crate) fn letters(&self, scan: &mut Scan<'_>, expr: Expr) -> String {
        let (mut page, mut letters) = (self.start(scan), String::new());
        while let Some(found) = page.next_batch(&mut NoOperators).unwrap() {
            letters += &letters_of(&mut page, expr, found.rows);
        }
        letters
    }

    /// The same, with each batch gathered into another scan.
    fn gathered_letters(&self, from: &mut Scan<'_>, scan: &mut Scan<'_>, expr: Expr) -> String {
        let (mut page, mut letters, mut area) = (self.start(from), String::new(), vec![0; 8192]);
        while let Some(found) = page.next_batch(&mut NoOperators).unwrap() {
            let picks: Vec<_> = heapscan::mask::rows(found.rows).map(|row| row as u8).collect();
            let mut gathered = scan.input(Gather::new(&mut page, &picks).unwrap(), &mut area).unwrap();
            let rows = gathered.batch(0, &mut NoOperators).unwrap().rows;
            letters += &letters_of(&mut gathered, expr, rows);
        }
        letters
    }

    /// The letters that all backends give after `prepare`, for the page and for an input that is not one.
    pub(crate) fn answers_with(
        &self,
        plan: &Plan<'static>,
        expr: Expr,
        prepare: impl Fn(&mut Scan<'static>),
    ) -> String {
        on_all_backends(|backend| {
            let mut scans = [scan(plan, backend), scan(plan, backend)];
            scans.iter_mut().for_each(&prepare);
            let [of_page, of_gathered] = &mut scans;
            let letters = self.letters(of_page, expr);
            assert_eq!(self.gathered_letters(of_page, of_gathered, expr), letters, "gathered");
            letters
        })
    }

    pub(crate) fn answers(&self, plan: &Plan<'static>, expr: Expr) -> String {
        self.answers_with(plan, expr, |_| ())
    }

    /// Compares the first column with a constant, written on either side.
    pub(crate) fn compared(&self, comparison: Comparison, ty: Type, constant: impl Into<Value<'static>>) -> String {
        use Comparison::*;
        let mirrored = match comparison {
            Less => Greater,
            LessOrEqual => GreaterOrEqual,
            GreaterOrEqual => LessOrEqual,
            Greater => Less,
            symmetric => symmetric,
        };
        let (mut plan, [column]) = self.plan();
        let constant = plan.constant(ty, constant.into()).unwrap();
        let forward = plan.compare(column, comparison, constant).unwrap();
        let backward = plan.compare(constant, mirrored, column).unwrap();
        let answers = self.answers(&plan, forward);
        assert_eq!(self.answers(&plan, backward), answers, "with the constant on the left");
        answers
    }
}
