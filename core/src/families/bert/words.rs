//! Cleans a chunk of text and splits it into words. Each letter keeps the span it came from.

use std::collections::BTreeSet;
use std::mem;

use icu_normalizer::properties::{CanonicalCombiningClassMap, CanonicalDecomposition, Decomposed};

use super::classes::{ACCENT, CHINESE, CLASSES, COMBINES, Class, DECOMPOSES, PUNCTUATION, REMOVED, SPACE, UPPER};
use crate::algorithms::wordpiece;
use crate::text::{AlignedString, Cut, Span, python};

#[derive(Default)]
pub struct Splitter {
    /// Whether a text is only split at Python's white space, and neither cleaned nor normalized.
    pub only_at_spaces: bool,
    pub lowercases: bool,
    pub strips_accents: bool,
    pub isolates_chinese: bool,
    /// A chunk that is exactly one of these keeps its case, its accents and its punctuation.
    pub never_split: BTreeSet<String>,
}

#[derive(Clone, Copy)]
pub struct Letter {
    pub c: char,
    pub span: Span,
    class: Class,
    /// Whether this is the first letter that its character decomposed into.
    leads: bool,
}

impl wordpiece::Letter for Letter {
    fn char(&self) -> char {
        self.c
    }

    fn span(&self) -> Span {
        self.span
    }
}

#[derive(Default)]
pub struct Workspace {
    letters: Vec<Letter>,
    spare: Vec<Letter>,
}

impl Splitter {
    /// How a text may be cut into chunks. A word that is never split must stay in one.
    pub fn cut(&self) -> Cut {
        let cuts_words = self.never_split.is_empty() && !self.only_at_spaces;
        if cuts_words { Cut::BeforeSpacesAndPunctuation } else { Cut::BeforeSpaces }
    }

    /// The words of `chunk`, which starts at byte `start` of its text.
    pub fn split<'w>(&self, chunk: &str, start: usize, work: &'w mut Workspace) -> impl Iterator<Item = &'w [Letter]> {
        let joined = |a: &Letter, b: &Letter| (a.class | b.class) & (SPACE | PUNCTUATION | CHINESE) == 0;
        self.letters(chunk, start, work).chunk_by(joined).filter(|word| word[0].class & SPACE == 0)
    }

    /// Does all but the splitting, as `BertNormalizer` does.
    pub fn normalize(&self, text: &mut AlignedString) {
        text.rewrite_with(|old, new| {
            for letter in self.letters(old, 0, &mut Workspace::default()) {
                match letter.class {
                    class if class & SPACE != 0 => new.put([' '], letter.span.range()),
                    class if class & CHINESE != 0 => new.put([' ', letter.c, ' '], letter.span.range()),
                    _ => new.put([letter.c], letter.span.range()),
                }
            }
        });
    }

    #[inline]
    fn letters<'w>(&self, chunk: &str, start: usize, work: &'w mut Workspace) -> &'w [Letter] {
        let mut active = self.active_classes();
        if !self.never_split.is_empty() && self.never_split.contains(chunk.trim_start_matches(' ')) {
            active &= !(ACCENT | UPPER | PUNCTUATION);
        }
        let present = work.read(chunk, start, active);
        if self.only_at_spaces {
            work.letters.iter_mut().filter(|letter| python::is_space(letter.c)).for_each(|space| space.class = SPACE);
        }
        if present & COMBINES != 0 {
            work.order_marks();
        }
        if present & ACCENT != 0 {
            work.letters.retain(|letter| letter.class & ACCENT == 0);
        }
        if present & UPPER != 0 {
            work.lowercase();
        }
        &work.letters
    }

    /// What a character becomes, if that is one letter of its own length wherever it stands.
    pub fn plain_letter(&self) -> impl Fn(char) -> Option<char> {
        let (classes, active) = (&*CLASSES, self.active_classes());
        let may_change_case = self.never_split.is_empty();
        move |c| match classes.get(c) & active {
            0 => Some(c).filter(|&c| !(self.only_at_spaces && python::is_space(c))),
            UPPER if may_change_case => lowercase_alike(c),
            _ => None,
        }
    }

    /// The classes that these settings act on.
    fn active_classes(&self) -> Class {
        if self.only_at_spaces {
            return 0;
        }
        let when = |on: bool, classes: Class| if on { classes } else { 0 };
        (REMOVED | SPACE | PUNCTUATION)
            | when(self.isolates_chinese, CHINESE)
            | when(self.strips_accents, DECOMPOSES | COMBINES | ACCENT)
            | when(self.lowercases, UPPER)
    }
}

impl Workspace {
    /// Takes in the characters that cleaning leaves, decomposed. Returns all their classes.
    #[inline]
    fn read(&mut self, chunk: &str, start: usize, active: Class) -> Class {
        let classes = &*CLASSES;
        let mut present = 0;
        self.letters.clear();
        for (at, mut c) in chunk.char_indices() {
            let mut class = classes.get(c) & active;
            if class & UPPER != 0 && c.is_ascii() {
                // Lowercasing ASCII here spares most words the lowercasing pass.
                (c, class) = (c.to_ascii_lowercase(), class & !UPPER);
            }
            let span = Span::new(start + at, start + at + c.len_utf8());
            if class & (REMOVED | DECOMPOSES) == 0 {
                self.letters.push(Letter { c, span, class, leads: true });
                present |= class;
            } else if class & REMOVED == 0 {
                let mut leads = true;
                decompose(c, &mut |part| {
                    let class = (classes.get(part) & active & !CHINESE) | (class & CHINESE);
                    self.letters.push(Letter { c: part, span, class, leads: mem::take(&mut leads) });
                    present |= class;
                });
            }
        }
        present
    }

    /// Puts each run of marks in canonical order. As in the reference, the spans do not move with
    /// the marks: the n-th leading letter takes the n-th span.
    fn order_marks(&mut self) {
        let combining = CanonicalCombiningClassMap::new();
        let runs = self.letters.chunk_by_mut(|a, b| a.class & b.class & COMBINES != 0);
        for run in runs.filter(|run| run.len() > 1) {
            self.spare.clear();
            self.spare.extend(run.iter().filter(|letter| letter.leads));
            let (mut span, mut sources) = (run[0].span, self.spare.iter());
            run.sort_by_key(|letter| combining.get_u8(letter.c));
            for letter in run {
                if letter.leads {
                    span = sources.next().map_or(span, |source| source.span);
                }
                letter.span = span;
            }
        }
    }

    /// Lowercases a character at a time, so a final sigma gets no form of its own.
    fn lowercase(&mut self) {
        self.spare.clear();
        for &letter in &self.letters {
            match letter.class & UPPER {
                0 => self.spare.push(letter),
                _ => self.spare.extend(letter.c.to_lowercase().map(|c| Letter { c, ..letter })),
            }
        }
        mem::swap(&mut self.letters, &mut self.spare);
    }
}

#[inline(never)]
fn lowercase_alike(c: char) -> Option<char> {
    let mut lower = c.to_lowercase();
    lower.next().filter(|first| first.len_utf8() == c.len_utf8() && lower.len() == 0)
}

fn decompose(c: char, emit: &mut impl FnMut(char)) {
    match CanonicalDecomposition::new().decompose(c) {
        Decomposed::Default => emit(c),
        Decomposed::Singleton(only) => decompose(only, emit),
        Decomposed::Expansion(first, second) => {
            decompose(first, emit);
            decompose(second, emit);
        }
    }
}
