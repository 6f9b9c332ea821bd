#![no_main]

libfuzzer_sys::fuzz_target!(init: tokend::fuzzing::start("packages"), |input| tokend::fuzzing::run(input));
