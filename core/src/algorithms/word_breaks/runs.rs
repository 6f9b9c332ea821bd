//! Finds in a segment the runs of one script, and hands each to that script's dictionary.
//!
//! This adds boundaries only inside a run: Thai stays joined to the Latin letters beside it.

use super::cheapest_path::CheapestPath;
use super::classes::{CLASSES, Class, Script};
use super::lookahead::{self, Lookahead, Orthography};
use crate::text::CharMap;

#[derive(Default)]
pub struct Workspace {
    cheapest_path: CheapestPath,
    lookahead: Lookahead,
}

/// ICU asks the dictionaries that a text has used, then a list of the last script that had none,
/// and only then the other dictionaries. That decides whether `ー` starts a Japanese run.
#[derive(Clone, Copy, PartialEq)]
enum History {
    Neutral,
    PassedOverCommon,
    UsedCj,
}

/// Divides the segments of one text, in their order.
pub struct Runs<'w> {
    classes: &'static CharMap<Class>,
    history: History,
    work: &'w mut Workspace,
}

impl<'w> Runs<'w> {
    pub fn new(work: &'w mut Workspace) -> Self {
        Self { classes: &CLASSES, history: History::Neutral, work }
    }

    /// Appends the boundaries inside `segment`, which stands at `origin` in the text.
    #[inline]
    pub fn divide(&mut self, segment: &str, origin: u32, bounds: &mut Vec<u32>) {
        // ICU does not look at a segment of one UTF-16 unit, so that leaves no history.
        if segment.encode_utf16().nth(1).is_none() {
            return;
        }
        let mut at = 0;
        while let Some(skipped) = segment[at..].find(|c| self.classes.get(c).needs_dictionary()) {
            at += skipped;
            at += self.divide_first_run(&segment[at..], origin + at as u32, bounds);
        }
    }

    /// Returns the length of the run.
    fn divide_first_run(&mut self, text: &str, origin: u32, bounds: &mut Vec<u32>) -> usize {
        let classes = self.classes;
        let script_of = |c| classes.get(c).script;
        let Some(script) = text.chars().next().map(script_of) else { return 0 };
        let run_of =
            |scripts: [Script; 2]| &text[..text.find(|c| !scripts.contains(&script_of(c))).unwrap_or(text.len())];
        let mut look_ahead = |orthography: &Orthography| {
            let run = run_of([script; 2]);
            self.work.lookahead.divide(orthography, run, origin, bounds);
            run.len()
        };
        match (script, self.history) {
            (Script::Thai, _) => look_ahead(&lookahead::THAI),
            (Script::Lao, _) => look_ahead(&lookahead::LAO),
            (Script::Khmer, _) => look_ahead(&lookahead::KHMER),
            (Script::Burmese, _) => look_ahead(&lookahead::BURMESE),
            (Script::Common, _) | (Script::CommonCj, History::PassedOverCommon) => {
                self.record(History::PassedOverCommon);
                run_of([Script::Common, Script::CommonCj]).len()
            }
            (Script::Cj | Script::CommonCj, _) => {
                self.record(History::UsedCj);
                let run = run_of([Script::Cj, Script::CommonCj]);
                self.work.cheapest_path.divide(run, origin, bounds);
                run.len()
            }
            (Script::Other, _) => {
                self.record(History::Neutral);
                run_of([script; 2]).len()
            }
        }
    }

    fn record(&mut self, event: History) {
        if self.history != History::UsedCj {
            self.history = event;
        }
    }
}
