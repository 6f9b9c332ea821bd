//! What a corpus job says on standard error: a bar on a terminal, warnings, and a line at the end.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{DecimalBytes, HumanCount, ProgressBar, ProgressStyle};

use crate::corpus::{Counts, Event, Filter};

const STEPS: u64 = 1_000_000;
/// An outage fails every thread's request at once, which is worth one warning.
const RETRY_WARNING_EVERY: Duration = Duration::from_secs(10);

pub struct Progress {
    bar: ProgressBar,
    started: Instant,
    /// What an earlier run did. The rate leaves it out.
    earlier: Counts,
}

impl Progress {
    pub fn new() -> Self {
        let bar = ProgressBar::no_length().with_style(style("{msg}"));
        Self { bar, started: Instant::now(), earlier: Counts::default() }
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::Resumed(counts) => (self.earlier, self.started) = (counts, Instant::now()),
            Event::Blanked(bad) => print_line(&self.bar, format_args!("warning: {bad}; wrote an empty line")),
            Event::Advanced { counts, share } => {
                self.bar.set_message(format!("{}, {}", count_of(counts.lines, "line"), self.rate(counts)));
                share.into_iter().for_each(|share| self.fill((share * STEPS as f64) as u64));
            }
        }
    }

    pub fn show_seed(&self, seed: u64) {
        print_line(&self.bar, format_args!("sampling with --seed {seed}"));
    }

    pub fn on_retry(&self) -> impl Fn(&crate::client::Error) + Send + Sync + use<> {
        let (bar, last) = (self.bar.clone(), Mutex::new(None::<Instant>));
        move |error| {
            let mut last = last.lock().expect("no holder panics");
            if last.is_none_or(|last| last.elapsed() >= RETRY_WARNING_EVERY) {
                *last = Some(Instant::now());
                print_line(&bar, format_args!("warning: {error}; trying again"));
            }
        }
    }

    /// `fingerprint` is empty where no model was needed.
    pub fn summarize(&self, verb: &str, counts: Counts, fingerprint: &str) {
        let amounts = [(counts.lines, "line"), (counts.segments, "segment"), (counts.tokens, "token")];
        let amounts = amounts.iter().filter(|&&(count, noun)| count > 0 || noun == "line");
        let amounts = Vec::from_iter(amounts.map(|&(count, noun)| count_of(count, noun))).join(", ");
        let (seconds, rate) = (self.started.elapsed().as_secs_f64(), self.rate(counts));
        let model = if fingerprint.is_empty() { String::new() } else { format!(", model {fingerprint}") };
        let remarks: String = self.remarks(counts).map(|remark| format!("; {remark}")).collect();
        self.bar.finish_and_clear();
        print_line(&self.bar, format_args!("{verb} {amounts} in {seconds:.2} s ({rate}){model}{remarks}"));
    }

    fn remarks(&self, counts: Counts) -> impl Iterator<Item = String> {
        let remarks = [
            (self.earlier.lines, "line", "done before resuming"),
            (counts.blanked, "bad line", "left empty"),
            (counts.skipped, "blank line", "skipped"),
            (counts.newlines, "newline", "turned into a space"),
            (counts.doubtful, "document", "with a misplaced span, an empty segment or an unknown token"),
        ];
        let remarks = remarks.into_iter().filter(|(count, ..)| *count > 0);
        let reasons = counts.rejected.iter().zip(Filter::REASONS).filter(|(count, _)| **count > 0);
        let reasons = Vec::from_iter(reasons.map(|(&count, reason)| format!("{} {reason}", HumanCount(count))));
        let rejected = format!("{} dropped ({})", count_of(counts.rejected.iter().sum(), "row"), reasons.join(", "));
        let lost =
            format!("{} of the text became the unknown token", percent(counts.lost_characters, counts.characters));
        let remarks = remarks.map(|(count, noun, what)| format!("{} {what}", count_of(count, noun)));
        remarks.chain((!reasons.is_empty()).then_some(rejected)).chain((counts.characters > 0).then_some(lost))
    }

    fn fill(&self, steps: u64) {
        self.bar.set_position(steps);
        if self.bar.length().is_none() {
            self.bar.set_length(STEPS);
            self.bar.set_style(style("{wide_bar} {percent:>3}%  {msg}, {eta} left"));
            // Or a resumed job's first jump would make the estimate far too short.
            self.bar.reset_eta();
        }
    }

    fn rate(&self, counts: Counts) -> String {
        let bytes_a_second = (counts.bytes - self.earlier.bytes) as f64 / self.started.elapsed().as_secs_f64();
        format!("{}/s", DecimalBytes(bytes_a_second as u64))
    }
}

/// The bar must be gone before an error is printed, and a thread that retries may still hold it.
impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

fn print_line(bar: &ProgressBar, line: impl Display) {
    // One write, so that the lines of shards which share a log stay whole.
    let _ = bar.suspend(|| io::stderr().write_all(format!("{line}\n").as_bytes()));
}

/// Only nothing at all reads as 0%.
pub fn percent(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole.max(1) as f64 {
        0.0 => "0%".into(),
        ..0.01 => "under 0.01%".into(),
        share => format!("{share:.2}%"),
    }
}

fn count_of(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}
