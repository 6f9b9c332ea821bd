//! The word cache against the plain way, and every character against the reference.

use std::fs;

use proptest::prelude::*;
use sha2::{Digest, Sha256};

use super::*;
use crate::algorithms::word_cache::WordEncoder;
use crate::model::Field;
use crate::testing;

fn splitter(lowercases: bool, strips_accents: bool) -> Splitter {
    Splitter { only_at_spaces: false, lowercases, strips_accents, isolates_chinese: true, never_split: BTreeSet::new() }
}

proptest! {
    #![proptest_config(testing::seeded(600))]

    #[test]
    fn cached_chunks_equal_one_pass_over_the_whole_text(
        text in prop_oneof![testing::text(), "( {1,2}[a-eA-Eno-uéÉİȺяЯ#]{1,24}){0,20}"],
        [lowercases, strips_accents] in any::<[bool; 2]>(),
    ) {
        let file = fs::read_to_string(testing::data().join("files/bert-vocab.txt")).unwrap();
        let vocabulary = Vocabulary::new(file.lines().collect());
        let model = Bert {
            wordpiece: WordPiece::new(vocabulary.tokens(), 1, 20),
            vocabulary,
            splitter: splitter(lowercases, strips_accents),
            cache_id: CacheId::unique(),
        };
        let text = text.repeat(2);
        let [mut fast, mut plain] = [(); 2].map(|()| Tokens::new(Field::ALL.into_iter().collect()));
        let mut scratch = Scratch::default();
        model.segment(&text, SegmentOptions::default(), &mut scratch, &mut fast).unwrap();
        let mut ids_only = Tokens::new([Field::Ids].into_iter().collect());
        model.segment(&text, SegmentOptions::default(), &mut scratch, &mut ids_only).unwrap();
        prop_assert_eq!(&ids_only.ids, &fast.ids);
        ChunkEncoder::new(&model, &text, &mut Default::default(), &mut plain.positions).encode(0..text.len(), &mut plain.ids);
        prop_assert_eq!(fast, plain);
    }
}

/// `scripts/references/bert.py` hashes the reference's words for the same texts.
#[test]
fn every_character_is_cleaned_and_split_as_the_reference_does() {
    let mut work = words::Workspace::default();
    let digests = [splitter(true, true), splitter(true, false), splitter(false, false)].map(|splitter| {
        let mut hash = Sha256::new();
        for c in '\0'..=char::MAX {
            for word in splitter.split(&format!("a\u{1D16D}{c}\u{1D165}"), 0, &mut work) {
                hash.update(word.iter().map(|letter| letter.c).chain([' ']).collect::<String>());
            }
        }
        hash.finalize().iter().map(|byte| format!("{byte:02x}")).chain(["\n".into()]).collect::<String>()
    });
    assert_eq!(
        digests.concat(),
        fs::read_to_string(testing::data().join("files/bert-every-character.sha256")).unwrap()
    );
}
