#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| heapscan_dump::fuzzing::parse(text));
