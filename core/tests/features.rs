//! What a feature leaves out is refused when it is planned. `make test-rust` runs this with and without them.

use heapscan::aggregate::{Accumulator, Function};
use heapscan::expr::Plan;
use heapscan::memory::Arena;
use heapscan::tuple::{Column, Layout, NumericBuffer};
use heapscan::types::Type;
use heapscan::{ErrorKind, Result};

#[track_caller]
fn assert_needs_numeric<T>(result: Result<T>) {
    let refusal = (ErrorKind::TypeMismatch, c"the library was built without its `numeric` feature");
    let error = result.err().map(|error| (error.kind(), error.message()));
    assert_eq!(error, (!cfg!(feature = "numeric")).then_some(refusal));
}

#[test]
fn expressions_of_type_numeric_need_the_feature() -> Result<()> {
    let mut memory = Box::new_uninit_slice(8192);
    let arena = &mut Arena::new(&mut memory);
    let mut plan = Plan::new(Layout::new([Column::INT4, Column::TEXT], arena)?, 8, arena)?;
    let integer = plan.column(0, Type::Int4)?;
    assert_needs_numeric(plan.column(1, Type::Numeric));
    assert_needs_numeric(plan.parameter(Type::Numeric));
    assert_needs_numeric(plan.cast(integer, Type::Numeric));
    plan.column(1, Type::Other)?;
    plan.select(1)
}

#[test]
fn aggregates_that_give_numeric_need_the_feature() {
    for function in [Function::Sum, Function::Average, Function::Min, Function::Max] {
        assert_needs_numeric(Accumulator::new(function, Type::Numeric));
    }
    assert_needs_numeric(Accumulator::new(Function::Sum, Type::Int8));
    assert_needs_numeric(Accumulator::new(Function::Average, Type::Int2));
}

#[test]
fn the_other_aggregates_do_not() -> Result<()> {
    for (function, ty, values, expected) in [
        (Function::Count, Type::Int8, [5.into(), 7.into()], 2),
        (Function::Sum, Type::Int4, [5.into(), 7.into()], 12),
        (Function::Min, Type::Int8, [5.into(), 7.into()], 5),
        (Function::Average, Type::Float8, [5.0.into(), 7.0.into()], 6.0_f64.to_bits()),
    ] {
        let mut accumulator = Accumulator::new(function, ty)?;
        values.into_iter().try_for_each(|value| accumulator.add(value))?;
        assert_eq!(accumulator.result(&mut NumericBuffer::default()).word(), Some(expected));
    }
    Ok(())
}
