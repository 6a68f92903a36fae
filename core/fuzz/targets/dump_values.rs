#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| heapscan_dump::fuzzing::print(bytes));
