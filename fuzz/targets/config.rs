#![no_main]

libfuzzer_sys::fuzz_target!(init: tokend::fuzzing::start("config"), |input| tokend::fuzzing::run(input));
