#![no_main]

libfuzzer_sys::fuzz_target!(init: tokend::fuzzing::start("corpus"), |input| tokend::fuzzing::run(input));
