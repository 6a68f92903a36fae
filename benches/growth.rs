//! Instruction counts of each job at one size and at ten times that, as a Markdown table. Needs valgrind.

use std::env;
use std::process::Command;

use heapscan_benches::{GROWTHS, Pass};

fn main() {
    if let [_, job, size] = &env::args().collect::<Vec<_>>()[..] {
        let mut pass = (GROWTHS[job.parse::<usize>().unwrap()].prepare)(size.parse().unwrap());
        return assert_ne!(counted_pass(&mut pass), 0);
    }
    println!("| What grows | From | Instructions | At ten times | Ratio |\n|---|--:|--:|--:|--:|");
    for (job, growth) in GROWTHS.iter().enumerate() {
        let [small, large] = [growth.size, 10 * growth.size].map(|size| instructions(job, size));
        println!("| {} | {} | {small} | {large} | {:.1} |", growth.name, growth.size, large as f64 / small as f64);
    }
}

/// Callgrind counts only within this function.
#[inline(never)]
#[unsafe(no_mangle)]
fn counted_pass(pass: &mut Pass<'_>) -> u64 {
    std::hint::black_box(pass())
}

/// Runs this program again, for one job.
fn instructions(job: usize, size: usize) -> u64 {
    let output = Command::new("valgrind")
        .args(["--tool=callgrind", "--toggle-collect=counted_pass", "--callgrind-out-file=/dev/null"])
        .arg(env::current_exe().unwrap())
        .args([job.to_string(), size.to_string()])
        .output()
        .expect("cannot run valgrind");
    let log = String::from_utf8_lossy(&output.stderr);
    let count = log.lines().find_map(|line| line.split_once("Collected : ")?.1.trim().parse().ok());
    count.filter(|&count| count != 0 && output.status.success()).unwrap_or_else(|| panic!("the job failed:\n{log}"))
}
