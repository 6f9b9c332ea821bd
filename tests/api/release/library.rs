//! A program against each public Rust item of the release.

use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;

use tokend::{Encoding, Error, Tokenizer};

use super::{Model, recorded};
use crate::server::data;

const _: fn() -> ExitCode = tokend::run;

fn shared_between_threads<T: Send + Sync + 'static>(value: T) -> T {
    value
}

#[test]
fn a_program_written_for_the_release_builds_and_runs() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let moses: Tokenizer = shared_between_threads(Tokenizer::load("moses")?);
    let encoding: Encoding = moses.encode("Héllo, world!")?;
    let Encoding { tokens, ids, offsets, .. } = encoding.clone();
    let (tokens, ids, offsets): (Vec<String>, Vec<u32>, Vec<Range<usize>>) = (tokens, ids, offsets);
    assert_eq!(tokens, ["Héllo", ",", "world", "!"]);
    assert_eq!((ids, offsets), (vec![], vec![0..6, 6..7, 8..13, 13..14]));
    assert_eq!(encoding, moses.encode("Héllo, world!")?);
    assert_eq!(moses.decode_tokens(&tokens)?, "Héllo, world!");
    assert_eq!(moses.decode_tokens(["a", "."])?, "a.");

    let path: &Path = &data().join("files/spm-unigram.model");
    let pieces = Tokenizer::load(path)?;
    assert_eq!(pieces.decode(&pieces.encode("the river")?.ids)?, "the river");
    let stored = recorded::<Model>("models.jsonl").into_iter().find(|model| model.name == "spm-unigram").unwrap();
    let fingerprint: String = pieces.fingerprint();
    assert_eq!(fingerprint, stored.fingerprint);

    let error: Error = shared_between_threads(pieces.decode(&[u32::MAX]).unwrap_err());
    assert!(!error.to_string().is_empty());
    Ok(())
}
