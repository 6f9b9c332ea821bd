//! The class `unknown`: keeps from a model whatever it would damage, and hides no ordinary word.
//!
//! | What the model lacks | Example | What it sees |
//! |---|---|---|
//! | Punctuation, or a letter of an ordinary word | `’`, `cœur`, `Ärzte` | The nearest form that it knows |
//! | A symbol, or a number that it would change | `→`, `10⁶` | A stand-in |
//! | A letter of a name | `Dvořák` | A stand-in |
//! | A word or a passage in another script | `東京` | A stand-in |
//!
//! A sentence that the model can encode is left as it is, but for its soft hyphens.

mod coverage;
mod forms;
mod scanner;
mod words;

use super::probe::Probe;
use super::respellings::Respellings;
use super::spans::Spans;
use crate::model::Result;
use crate::text::Span;
use coverage::Coverage;
use scanner::Scanner;

/// The `protected` spans with all else that needs a stand-in, and what is to be spelled in another
/// way. `None` if the model knows every character.
pub fn protect(
    probe: Probe,
    text: &str,
    sentences: impl Iterator<Item = Span>,
    protected: &Spans,
) -> Result<Option<(Spans, Respellings)>> {
    let coverage = Coverage::new(probe, text)?;
    if coverage.is_complete() {
        return Ok(None);
    }
    let (mut scanner, mut all) = (Scanner::new(probe, coverage, text), Spans::default());
    for sentence in sentences {
        let known = protected.within(sentence);
        let found = scanner.scan(sentence, known)?;
        all.append(known.iter().copied().chain(found));
    }
    let respellings = scanner.respellings.outside(&all);
    Ok(Some((all, respellings)))
}
