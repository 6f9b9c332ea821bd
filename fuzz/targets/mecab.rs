#![no_main]

libfuzzer_sys::fuzz_target!(init: tokend::fuzzing::start("mecab"), |input| tokend::fuzzing::run(input));
