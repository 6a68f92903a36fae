//! Prints TPC-H's data and queries: `tpch table NAME SCALE`, or `tpch query NUMBER`.

use std::error::Error;
use std::fmt::Write as _;
use std::io::{BufWriter, Write as _};

use tpchgen::generators as tables;
use tpchgen::q_and_a::queries::query;

fn print_rows(rows: impl Iterator<Item = impl std::fmt::Display>) -> Result<(), Box<dyn Error>> {
    let mut output = BufWriter::new(std::io::stdout().lock());
    let mut line = String::new();
    for row in rows {
        line.clear();
        write!(line, "{row}")?;
        // COPY would take the last separator for the start of another column.
        writeln!(output, "{}", line.trim_end_matches('|'))?;
    }
    Ok(output.flush()?)
}

fn print_table(name: &str, scale: f64) -> Result<(), Box<dyn Error>> {
    match name {
        "region" => print_rows(tables::RegionGenerator::new(scale, 1, 1).iter()),
        "nation" => print_rows(tables::NationGenerator::new(scale, 1, 1).iter()),
        "part" => print_rows(tables::PartGenerator::new(scale, 1, 1).iter()),
        "supplier" => print_rows(tables::SupplierGenerator::new(scale, 1, 1).iter()),
        "partsupp" => print_rows(tables::PartSuppGenerator::new(scale, 1, 1).iter()),
        "customer" => print_rows(tables::CustomerGenerator::new(scale, 1, 1).iter()),
        "orders" => print_rows(tables::OrderGenerator::new(scale, 1, 1).iter()),
        "lineitem" => print_rows(tables::LineItemGenerator::new(scale, 1, 1).iter()),
        _ => Err(format!("TPC-H has no table {name}").into()),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["table", name, scale] => print_table(name, scale.parse()?),
        ["query", number] => {
            println!("{}", query(number.parse()?).ok_or("TPC-H has queries 1 to 22")?);
            Ok(())
        }
        _ => Err("usage: tpch table NAME SCALE | tpch query NUMBER".into()),
    }
}
