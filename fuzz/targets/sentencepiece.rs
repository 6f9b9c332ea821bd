#![no_main]

libfuzzer_sys::fuzz_target!(init: tokend::fuzzing::start("sentencepiece"), |input| tokend::fuzzing::run(input));
