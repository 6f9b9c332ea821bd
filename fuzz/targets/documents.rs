#![no_main]

libfuzzer_sys::fuzz_target!(init: tokend::fuzzing::start("documents"), |input| tokend::fuzzing::run(input));
