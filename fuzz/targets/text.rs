#![no_main]

libfuzzer_sys::fuzz_target!(init: tokend::fuzzing::start("text"), |input| tokend::fuzzing::run(input));
