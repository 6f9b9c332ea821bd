#![no_main]

libfuzzer_sys::fuzz_target!(init: tokend::fuzzing::start("requests"), |input| tokend::fuzzing::run(input));
