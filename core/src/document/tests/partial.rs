//! Translations that are still being written.

use proptest::prelude::*;
use proptest::sample::select;

use super::samples::{document, hypothesis, with_markup};
use super::*;
use crate::testing;

proptest! {
    #![proptest_config(testing::seeded(1000))]

    #[test]
    fn each_partial_text_starts_the_whole(
        (format, sent) in prop_oneof![document().prop_map(|it| (Format::Text, it)), with_markup()],
        markup in select(&Markup::ALL),
        hypotheses in prop::collection::vec(prop::option::of(hypothesis()), 1..6),
    ) {
        let encoded = Encoded::new(text(&sent, format), markup, None)?;
        let copy = |text: &str| text.chars().map(|c| c.to_string().replace(' ', "▁")).collect();
        let own = encoded.segments.iter().zip(hypotheses.into_iter().cycle());
        let tokens: Vec<Vec<String>> = own.map(|((text, _), tokens)| tokens.unwrap_or_else(|| copy(text))).collect();
        let whole = encoded.decode(&tokens, None, false);
        for (index, last) in tokens.iter().enumerate().take(4) {
            for len in 0..=last.len().min(30) {
                let partial = encoded.decode(&[&tokens[..index], &[last[..len].to_vec()]].concat(), None, true);
                prop_assert!(whole.starts_with(&partial), "{:?} does not start {:?}", partial, whole);
            }
        }
    }
}
