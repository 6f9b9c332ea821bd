//! Cuts a word by applying the merges of its codes, in `n log n` time.

use foldhash::HashMap;

use super::codes::{Codes, END_OF_WORD, Ending};
use crate::algorithms::merges::{self, Merge, Merges, Order};
use crate::algorithms::sampler::Sampler;
use crate::text::{CharMap, Span};

/// In a table of letters, marks a letter that the codes never mention. Its symbol is its length in
/// bytes, and the symbols of the codes are numbered after those.
const UNKNOWN: u32 = 0;

pub struct Merger {
    merges: Merges,
    /// Each symbol's length in bytes, any [`END_OF_WORD`] included.
    lengths: Vec<u32>,
    letters: CharMap<u32>,
    end: End,
}

enum End {
    Symbol(u32),
    /// The symbols of the letters that end a word.
    Letters(CharMap<u32>),
}

#[derive(Default)]
pub struct Workspace {
    symbols: Vec<u32>,
    merges: merges::Workspace,
    lengths: Vec<u32>,
}

impl Merger {
    pub fn new(codes: &Codes, order: Order) -> Self {
        let (mut symbols, mut merges) = (Symbols::new(), Merges::new(order));
        // Backwards, so that a pair listed twice keeps its first rank.
        for (rank, &(left, right)) in codes.pairs.iter().enumerate().rev() {
            let merge = Merge { rank: rank as u32, symbol: symbols.number(&[left, right].concat()) };
            merges.insert(symbols.number(left), symbols.number(right), merge);
        }
        merges.index_if_trained();
        let end = match codes.ending {
            Ending::Apart => End::Symbol(symbols.number(END_OF_WORD)),
            Ending::Attached => End::Letters(symbols.letters_before(END_OF_WORD)),
        };
        Self { merges, letters: symbols.letters_before(""), end, lengths: symbols.lengths }
    }

    /// Appends the length in bytes of each piece of `word`. None is zero, and they add up to it.
    pub fn cut(&self, word: &str, work: &mut Workspace, sampler: Option<&mut Sampler>, lengths: &mut Vec<u32>) {
        work.symbols.clear();
        self.spell(word, &mut work.symbols);
        self.merges.apply_resampling(&mut work.symbols, &mut work.merges, sampler);
        self.measure(word, &work.symbols, lengths);
    }

    /// [`Self::cut`] for all of these `words` of `text`. `visit` gets the index and the lengths of each.
    #[inline]
    pub fn cut_each(&self, text: &str, words: &[Span], work: &mut Workspace, mut visit: impl FnMut(usize, &mut [u32])) {
        let (word, Workspace { merges, lengths, .. }) = (|index: usize| &text[words[index].range()], work);
        self.merges.apply_each(
            words.len(),
            merges,
            |index, symbols| self.spell(word(index), symbols),
            |index, merged| {
                lengths.clear();
                self.measure(word(index), merged, lengths);
                visit(index, lengths);
            },
        );
    }

    /// Appends the lengths of the `symbols` that `word` has become.
    #[inline]
    fn measure(&self, word: &str, symbols: &[u32], lengths: &mut Vec<u32>) {
        let mut left = word.len() as u32;
        lengths.extend(symbols.iter().map_while(|&symbol| {
            // What reaches past the word is the mark of its end.
            let length = self.lengths[symbol as usize].min(left);
            left -= length;
            (length > 0).then_some(length)
        }));
    }

    /// Appends the symbols of `word` before any merge.
    #[inline]
    fn spell(&self, word: &str, symbols: &mut Vec<u32>) {
        let mut letters = word.chars();
        let last = match &self.end {
            End::Symbol(end) => Some(*end),
            End::Letters(ending) => letters.next_back().map(|letter| symbol(ending, letter)),
        };
        symbols.extend(letters.map(|letter| symbol(&self.letters, letter)).chain(last));
    }
}

#[inline]
fn symbol(letters: &CharMap<u32>, letter: char) -> u32 {
    match letters.get(letter) {
        UNKNOWN => letter.len_utf8() as u32,
        symbol => symbol,
    }
}

/// Numbers symbols by their text, so that two ways to merge the same letters meet in one symbol.
struct Symbols {
    numbers: HashMap<Box<str>, u32>,
    lengths: Vec<u32>,
}

impl Symbols {
    fn new() -> Self {
        Self { numbers: HashMap::default(), lengths: (0..=char::MAX.len_utf8() as u32).collect() }
    }

    fn number(&mut self, text: &str) -> u32 {
        *self.numbers.entry(text.into()).or_insert_with(|| {
            self.lengths.push(text.len() as u32);
            self.lengths.len() as u32 - 1
        })
    }

    /// The symbols that are one letter and then `suffix`.
    fn letters_before(&self, suffix: &str) -> CharMap<u32> {
        let mut letters = CharMap::new(UNKNOWN);
        for (text, &number) in &self.numbers {
            if let Some(Ok(letter)) = text.strip_suffix(suffix).map(str::parse) {
                *letters.get_mut(letter) = number;
            }
        }
        letters
    }
}
