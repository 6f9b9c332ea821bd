//! BPE as pyonmttok applies it, which is not quite as subword-nmt does.
//!
//! A word starts as *units*: an escape or a character, with its marks. A merge is known by its result
//! alone, so the line `ab c` also merges `a` with `bc`.

use std::iter;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::restriction::{Part, Restriction};
use crate::algorithms::Vocabulary;
use crate::algorithms::merges::{self, Merge, Merges};
use crate::algorithms::sampler::Sampler;
use crate::algorithms::word_cache::{CacheId, WordEncoder};
use crate::families::bpe::codes::{Codes, Ending, LuaHeader};
use crate::families::opennmt::classes::{self, Kind};
use crate::families::opennmt::markers::{ESCAPE, ESCAPE_DIGITS};
use crate::families::opennmt::rules::Notation;
use crate::families::opennmt::token::{Texts, Token};
use crate::files::{File, LoadError};
use crate::model::Context;
use crate::text::{Strings, Words};

/// Set in the symbol of a unit that no merge mentions. The other bits are its length.
const UNKNOWN: u32 = 1 << 31;
/// Marks the last of a word's lengths.
const LAST: u32 = 1 << 31;

pub struct Bpe {
    symbols: Vocabulary,
    merges: Merges,
    /// What the codes write before a word and after it. Either may be empty.
    edges: [String; 2],
    ending: Ending,
    case_insensitive: bool,
    restriction: Option<Restriction>,
    cache_id: CacheId,
}

#[derive(Default)]
pub struct Workspace {
    words: Words,
    lengths: Vec<u32>,
    /// The first of `lengths` that is still to be cut.
    next: usize,
    stages: Stages,
    key: String,
}

/// Buffers for a word that is not cached.
#[derive(Default)]
struct Stages {
    unit: String,
    symbols: Vec<u32>,
    merges: merges::Workspace,
}

impl Bpe {
    /// An empty `vocabulary` restricts nothing.
    pub fn new(file: &File<String>, vocabulary: HashSet<String>, notation: &Notation) -> Result<Self, LoadError> {
        let (codes, LuaHeader { begin, end, case_insensitive }) = Codes::parse_for_opennmt(file)?;
        let is_unit = |text: &str| units(text).nth(1).is_none();
        let is_initial = |text: &str| [begin, end].contains(&text) || is_unit(text.strip_suffix(end).unwrap_or(text));
        let (symbols, merges) = number(&codes, is_initial);
        let edges = [begin, end].map(String::from);
        let restriction = (!vocabulary.is_empty()).then(|| Restriction::new(&codes, &edges, vocabulary, notation));
        Ok(Self {
            symbols,
            merges,
            edges,
            ending: codes.ending,
            case_insensitive,
            restriction,
            cache_id: CacheId::unique(),
        })
    }

    /// Finds the lengths of the subwords of all `words` but the placeholders, for [`Self::cut_next`].
    pub fn measure(&self, words: &[Token], texts: &Texts, context: &mut Context, work: &mut Workspace) {
        let Workspace { words: cut, lengths, next, stages, .. } = work;
        let mut encoder = TextEncoder { bpe: self, text: texts.rewritten.as_str(), stages };
        let spans = words.iter().filter(|word| !word.placeholder).map(|word| word.text);
        lengths.clear();
        *next = 0;
        if let Some(sampler) = &mut context.sampler {
            spans.for_each(|word| encoder.measure(word.range(), Some(sampler), lengths));
        } else {
            cut.set_text(encoder.text);
            cut.set_words(spans);
            context.cache.encode(self.cache_id, cut, &mut encoder, |_, found| lengths.extend_from_slice(found));
        }
    }

    /// Appends the subwords of `word`, which is the next of those that were measured.
    #[inline]
    pub fn cut_next(&self, word: &Token, texts: &Texts, work: &mut Workspace, tokens: &mut Vec<Token>) {
        let mut part = Part { start: 0, end: 0, first: true, last: false };
        while !part.last {
            let entry = work.lengths[work.next];
            work.next += 1;
            part = Part {
                start: part.end,
                end: part.end + (entry & !LAST) as usize,
                first: part.end == 0,
                last: entry & LAST != 0,
            };
            match &self.restriction {
                Some(restriction) => restriction.apply(word, part, texts, &mut work.key, tokens),
                None => tokens.push(part.of(word, texts)),
            }
        }
    }

    /// Appends the length in bytes of each subword of `word`. There is at least one, and none is zero.
    fn measure_word(&self, word: &str, stages: &mut Stages, sampler: Option<&mut Sampler>, lengths: &mut Vec<u32>) {
        if units(word).nth(1).is_none() {
            return lengths.push(word.len() as u32);
        }
        self.initial_symbols(word, stages);
        self.merges.apply_resampling(&mut stages.symbols, &mut stages.merges, sampler);

        let (mut rest, mut begin) = (word.chars(), self.edges[0].len());
        for (index, &symbol) in stages.symbols.iter().enumerate() {
            let end = if index + 1 == stages.symbols.len() { self.edges[1].len() } else { 0 };
            let mut wanted = self.length(symbol) - begin - end;
            begin = 0;
            if wanted > 0 {
                // Merging may have counted the bytes of another case.
                let before = rest.as_str().len();
                while let Some(c) = (wanted > 0).then(|| rest.next()).flatten() {
                    wanted = wanted.saturating_sub(self.fold(c).len_utf8());
                }
                lengths.push((before - rest.as_str().len()) as u32);
            }
        }
    }

    /// The symbols of `word` before any merge.
    fn initial_symbols(&self, word: &str, Stages { unit: text, symbols, .. }: &mut Stages) {
        let [begin, end] = &self.edges;
        symbols.clear();
        symbols.extend((!begin.is_empty()).then(|| self.symbol(begin)));
        let mut units = units(word).peekable();
        while let Some(unit) = units.next() {
            let mut chars = unit.chars();
            text.clear();
            text.extend(chars.next().map(|base| self.fold(base)));
            text.push_str(chars.as_str());
            if self.ending == Ending::Attached && units.peek().is_none() {
                text.push_str(end);
            }
            symbols.push(self.symbol(text));
        }
        symbols.extend((self.ending == Ending::Apart && !end.is_empty()).then(|| self.symbol(end)));
    }

    fn fold(&self, c: char) -> char {
        if self.case_insensitive { classes::lower_letter(c) } else { c }
    }

    fn symbol(&self, text: &str) -> u32 {
        self.symbols.id(text).unwrap_or(UNKNOWN | text.len() as u32)
    }

    fn length(&self, symbol: u32) -> usize {
        if symbol & UNKNOWN == 0 { self.symbols.token(symbol).len() } else { (symbol & !UNKNOWN) as usize }
    }
}

/// One text, whose new words the cache asks for.
struct TextEncoder<'a> {
    bpe: &'a Bpe,
    text: &'a str,
    stages: &'a mut Stages,
}

impl TextEncoder<'_> {
    fn measure(&mut self, word: Range<usize>, sampler: Option<&mut Sampler>, lengths: &mut Vec<u32>) {
        self.bpe.measure_word(&self.text[word], self.stages, sampler, lengths);
        lengths.last_mut().into_iter().for_each(|last| *last |= LAST);
    }
}

impl WordEncoder for TextEncoder<'_> {
    fn encode(&mut self, word: Range<usize>, lengths: &mut Vec<u32>) {
        self.measure(word, None, lengths);
    }
}

fn units(mut word: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let mut chars = word.chars();
        if chars.next()? == ESCAPE {
            chars.nth(ESCAPE_DIGITS - 1);
        }
        let rest = chars.as_str().trim_start_matches(|c| Kind::of(c) == Kind::Mark);
        let unit;
        (unit, word) = word.split_at(word.len() - rest.len());
        Some(unit)
    })
}

/// Numbers the results of `codes` by rank, and lets each be made of any two symbols that concatenate to it.
fn number(codes: &Codes, is_initial: impl Fn(&str) -> bool) -> (Vocabulary, Merges) {
    let results: Vec<String> = codes.pairs.iter().map(|&(left, right)| [left, right].concat()).collect();
    let (mut numbers, mut symbols) = (HashMap::<&str, u32>::default(), Strings::default());
    let mut number = |text| {
        *numbers.entry(text).or_insert_with(|| {
            symbols.push(text);
            symbols.len() as u32 - 1
        })
    };
    let ranks: Vec<u32> = results.iter().map(|result| number(result.as_str())).collect();
    let known: HashSet<&str> = results.iter().map(String::as_str).collect();
    let mut merges = Merges::default();
    for (result, rank) in results.iter().zip(ranks) {
        for (left, right) in result.char_indices().skip(1).map(|(at, _)| result.split_at(at)) {
            if [left, right].iter().all(|half| is_initial(half) || known.contains(half)) {
                merges.insert(number(left), number(right), Merge { rank, symbol: rank });
            }
        }
    }
    (Vocabulary::new(symbols), merges)
}
