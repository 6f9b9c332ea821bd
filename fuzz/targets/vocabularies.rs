#![no_main]

libfuzzer_sys::fuzz_target!(init: tokend::fuzzing::start("vocabularies"), |input| tokend::fuzzing::run(input));
