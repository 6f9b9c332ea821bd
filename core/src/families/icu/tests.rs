//! What the recorded cases cannot show: deliberate differences, and the way back to any text.

use proptest::prelude::*;

use super::*;
use crate::engine::DecodeOptions;
use crate::testing::{self, MODELS};
use crate::text::Strings;

fn encode(text: &str) -> Strings {
    testing::tokens(&MODELS["icu-words"], text, None).iter().map(|(token, ..)| token).collect()
}

#[test]
fn words_after_an_emoji_stay_whole() {
    assert_eq!(encode("I 😀 like tea"), ["I", "▁", "😀", "▁", "like", "▁", "tea"].into_iter().collect());
}

proptest! {
    #![proptest_config(testing::seeded(500))]

    #[test]
    fn decoding_restores_a_text_without_line_feeds_and_space_marks(text in testing::text()) {
        let text = text.replace('\n', "").replace(SPACE_MARK, "");
        let (tokens, mut decoded) = (encode(&text), String::new());
        let (model, options) = (&MODELS["icu-words"], DecodeOptions::default());
        Scratch::with(|scratch| testing::decode_into(model, &tokens, options, scratch, &mut decoded));
        prop_assert_eq!(decoded, text);
    }
}
