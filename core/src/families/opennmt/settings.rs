//! The keys of a model's TOML, which are pyonmttok's, and the combinations that are refused.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::blocks::BlockScanner;
use super::line::Hook;
use super::markers::JOINER;
use super::rules::{Case, Mode, Notation, Rules, Spacing};
use super::subwords::{self, Bpe, Subwords};
use super::{OpenNmt, casing, classes};
use crate::families::KindSettings;
use crate::families::sentencepiece::Ties;
use crate::families::sentencepiece::embedded::Embedded;
use crate::files::{LoadError, Loader, Location};
use crate::model::{Languages, Pipeline};

/// What SentencePiece is given.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum SpInput {
    #[default]
    Words,
    Line,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    mode: Option<Mode>,
    no_substitution: bool,
    with_separators: bool,
    allow_isolated_marks: bool,

    joiner: String,
    joiner_annotate: bool,
    joiner_new: bool,
    support_prior_joiners: bool,
    spacer_annotate: bool,
    spacer_new: bool,
    preserve_placeholders: bool,
    preserve_segmented_tokens: bool,

    case_feature: bool,
    case_markup: bool,
    soft_case_regions: bool,

    segment_case: bool,
    segment_numbers: bool,
    segment_alphabet_change: bool,
    segment_alphabet: Vec<String>,

    bpe_model_path: Option<Location>,
    sp_model_path: Option<Location>,
    sp_input: SpInput,
    vocabulary: Option<Vec<String>>,
    vocabulary_path: Option<Location>,
    vocabulary_threshold: Option<i64>,
    /// The older names of `vocabulary_path` and `vocabulary_threshold`, with another default.
    bpe_vocab_path: Option<Location>,
    bpe_vocab_threshold: Option<i64>,

    // The library uses these three only when it is training.
    #[serde(rename = "bpe_dropout")]
    _bpe_dropout: f64,
    #[serde(rename = "sp_nbest_size")]
    _sp_nbest_size: i64,
    #[serde(rename = "sp_alpha")]
    _sp_alpha: f64,
}

/// A setting as a message names it, and whether it is set.
type Named = (&'static str, bool);

impl Settings {
    fn check_combinations(&self) -> Result<(), String> {
        let joiners = ("`joiner_annotate`", self.joiner_annotate);
        let spacers = ("`spacer_annotate`", self.spacer_annotate);
        let spacer_new = ("`spacer_new`", self.spacer_new);
        let feature = ("`case_feature`", self.case_feature);
        let markup = ("`case_markup`", self.case_markup);
        let bpe = ("`bpe_model_path`", self.bpe_model_path.is_some());
        let sentencepiece = ("`sp_model_path`", self.sp_model_path.is_some());
        let line = ("`sp_input = \"line\"`", self.sp_input == SpInput::Line);
        let listed = ("`vocabulary`", self.vocabulary.is_some());
        let file = ("`vocabulary_path`", self.vocabulary_path.is_some());
        let old_file = ("`bpe_vocab_path`", self.bpe_vocab_path.is_some());
        let vocabulary = [listed, file, old_file].into_iter().find(|&(_, set)| set).unwrap_or(listed);
        let restricts_pieces = ("a vocabulary for `sp_model_path`", vocabulary.1 && sentencepiece.1 && !line.1);

        let conflicts: [(Named, &[Named]); 8] = [
            (joiners, &[spacers]),
            (("`with_separators`", self.with_separators), &[joiners, spacers]),
            (
                markup,
                &[feature, ("mode `none`", self.mode() == Mode::None), ("mode `space`", self.mode() == Mode::Space)],
            ),
            (sentencepiece, &[bpe]),
            (line, &[feature, markup, spacers]),
            (listed, &[file, old_file]),
            (file, &[old_file]),
            (restricts_pieces, &[joiners, spacer_new]),
        ];
        let needs: [(Named, Named); 5] = [
            (("`joiner_new`", self.joiner_new), joiners),
            (spacer_new, spacers),
            (line, sentencepiece),
            (vocabulary, ("`bpe_model_path` or `sp_model_path`", bpe.1 || sentencepiece.1)),
            (
                ("`support_prior_joiners`", self.support_prior_joiners),
                ("a `joiner` of one character", self.joiner().chars().count() == 1),
            ),
        ];
        for ((name, set), others) in conflicts {
            if let Some((other, _)) = others.iter().find(|&&(_, also)| set && also) {
                return Err(format!("{name} cannot be combined with {other}; leave one out"));
            }
        }
        match needs.into_iter().find(|&((_, set), (_, met))| set && !met) {
            Some(((name, _), (needed, _))) => Err(format!("{name} needs {needed}")),
            None => Ok(()),
        }
    }

    fn mode(&self) -> Mode {
        self.mode.unwrap_or_default()
    }

    fn joiner(&self) -> &str {
        if self.joiner.is_empty() { JOINER } else { &self.joiner }
    }

    /// Whether the library sets itself up to give what SentencePiece alone would.
    fn is_plain_sentencepiece(&self) -> bool {
        self.mode() == Mode::None
            && self.sp_model_path.is_some()
            && self.sp_input == SpInput::Words
            && !(self.joiner_annotate || self.spacer_annotate)
    }

    fn rules(&self, loader: &mut Loader) -> Rules {
        let mode = loader.option("mode", self.mode, Mode::default());
        let scripts = loader.option("segment_alphabet", Some(&self.segment_alphabet[..]), &[]);
        let mut flag = |key, value| loader.option(key, Some(value), false);
        let reads_joiners = flag("support_prior_joiners", self.support_prior_joiners);
        Rules {
            mode,
            substitutes: !flag("no_substitution", self.no_substitution) && !self.is_plain_sentencepiece(),
            prior_joiner: self.joiner().chars().next().filter(|_| reads_joiners),
            with_separators: flag("with_separators", self.with_separators),
            allow_isolated_marks: flag("allow_isolated_marks", self.allow_isolated_marks),
            preserve_placeholders: flag("preserve_placeholders", self.preserve_placeholders),
            preserve_segmented_tokens: flag("preserve_segmented_tokens", self.preserve_segmented_tokens),
            segment_case: flag("segment_case", self.segment_case || self.case_markup),
            segment_numbers: flag("segment_numbers", self.segment_numbers),
            segment_alphabet_change: flag("segment_alphabet_change", self.segment_alphabet_change),
            segment_alphabet: scripts.iter().filter_map(|name| classes::script_named(name)).collect(),
        }
    }

    fn notation(&self, loader: &mut Loader) -> Notation {
        let joiner = loader.option("joiner", Some(self.joiner()), JOINER).into();
        let mut flag = |key, value| loader.option(key, Some(value), false);
        let spacing = if flag("joiner_annotate", self.joiner_annotate) {
            Spacing::Joiners
        } else if flag("spacer_annotate", self.spacer_annotate) || self.is_plain_sentencepiece() {
            Spacing::Spacers
        } else {
            Spacing::Unmarked
        };
        let case = if flag("case_markup", self.case_markup) {
            Case::Markup { soft: flag("soft_case_regions", self.soft_case_regions) }
        } else if flag("case_feature", self.case_feature) {
            Case::Feature
        } else {
            Case::Kept
        };
        let apart = flag("joiner_new", self.joiner_new) || flag("spacer_new", self.spacer_new);
        Notation { spacing, joiner, apart, with_separators: self.with_separators, case }
    }

    /// The tokens that subwords are restricted to.
    fn vocabulary(&self, loader: &mut Loader) -> Result<Option<HashSet<String>>, LoadError> {
        const OLD_THRESHOLD: i64 = 50;
        let (location, threshold) = match (&self.vocabulary_path, &self.bpe_vocab_path) {
            (Some(location), _) => (location, self.vocabulary_threshold),
            (_, Some(location)) => (location, self.bpe_vocab_threshold.or(Some(OLD_THRESHOLD))),
            _ => {
                let listed = loader.option("vocabulary", Some(self.vocabulary.as_ref()), None);
                return Ok(listed.map(|tokens| tokens.iter().cloned().collect()));
            }
        };
        let file = loader.text("vocabulary_path", location)?;
        subwords::frequent_tokens(&file, loader.option("vocabulary_threshold", threshold, 0)).map(Some)
    }
}

impl KindSettings for Settings {
    fn check(&self) -> Result<(), String> {
        if self.mode.is_none() {
            return Err("missing key `mode`; set it to `conservative`, `aggressive`, `char`, `space` or `none`".into());
        }
        if let Some(name) = self.segment_alphabet.iter().find(|name| classes::script_named(name).is_none()) {
            return Err(format!("`segment_alphabet` has `{name}`, which is not a Unicode script such as `Han`"));
        }
        self.check_combinations()
    }

    fn revision(&self) -> u32 {
        if self.case_markup || self.case_feature { 3 } else { 2 }
    }

    fn files(&self) -> Vec<&Location> {
        let Self { bpe_model_path, sp_model_path, vocabulary_path, bpe_vocab_path, .. } = self;
        [bpe_model_path, sp_model_path, vocabulary_path, bpe_vocab_path].into_iter().flatten().collect()
    }

    fn load(&self, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        let (rules, notation, vocabulary) = (self.rules(loader), self.notation(loader), self.vocabulary(loader)?);
        loader.option("lang", Some(loader.info.lang.as_deref()), None);
        loader.option("target_lang", Some(loader.info.target_lang.as_deref()), None);
        let (mut subwords, mut hook) = (None, None);
        if let Some(location) = &self.bpe_model_path {
            let file = loader.text("bpe_model_path", location)?;
            subwords = Some(Subwords::Bpe(Box::new(Bpe::new(&file, vocabulary.unwrap_or_default(), &notation)?)));
        } else if let Some(location) = &self.sp_model_path {
            let file = loader.bytes("sp_model_path", location)?;
            let model = |ties| Embedded::restricted(&file, ties, vocabulary.as_ref());
            match loader.option("sp_input", Some(self.sp_input), SpInput::default()) {
                SpInput::Words => subwords = Some(Subwords::SentencePiece(Box::new(model(Ties::Double)?))),
                SpInput::Line => hook = Some(Hook::new(model(Ties::Single)?, &notation)),
            }
        }
        let languages = Languages::Rules { codes: casing::special_languages(), find: casing::find };
        let block_scanner = BlockScanner::new(&rules, &notation).filter(|_| subwords.is_none() && hook.is_none());
        Ok(Pipeline { languages, ..Pipeline::new(OpenNmt { rules, notation, subwords, hook, block_scanner }) })
    }
}
