//! `tokend stats`: the figures of several models side by side, or as JSON.

use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use serde_json::json;

use super::Outcome;
use super::job::ChunkFlags;
use super::progress::percent;
use super::texts::RowFlags;
use crate::cli::report;
use crate::config::Source;
use crate::corpus::{self, EncodeFlags, Event, Survey};

const PERCENTILES: [u64; 5] = [50, 90, 95, 99, 100];
const MOST_LOST: usize = 10;
const BAR_WIDTH: u64 = 20;

#[derive(Args)]
pub struct Stats {
    /// The model: a name from the config, the path of a TOML file, model file or folder, or hf://owner/repo; repeat the
    /// flag to compare models
    #[arg(long, value_name = "NAME|PATH", required = true)]
    model: Vec<String>,

    /// The file to read, which may be compressed [default: standard input]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,

    /// Print one line of JSON for each model instead of a table
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    rows: RowFlags,

    #[command(flatten)]
    chunks: ChunkFlags,

    #[command(flatten)]
    source: Source,

    #[command(flatten, next_help_heading = "Tokenizer options")]
    options: EncodeFlags,
}

impl Stats {
    pub fn run(self) -> Outcome {
        if self.rows.count() > 1 {
            return Err("`tokend stats` reads only one column or field; run it once for each".into());
        }
        let (mut run, source) = (self.chunks.begin("counted", false), self.source.settled());
        let models = self.model.iter().map(|model| source.load(model.as_ref())).collect::<Result<_, _>>()?;
        let (rows, whole_lines) = (self.rows.rows(), self.rows.whole_lines);
        let survey = Survey { flags: self.options, rows, whole_lines, threads: run.threads };
        let advanced = |counts, share| run.progress.show(Event::Advanced { counts, share });
        let all = survey.run(models, &self.chunks.reading([self.input], 1 << 20), advanced)?;
        drop(run);
        if self.json {
            self.model.iter().zip(&all).for_each(|(model, stats)| report(as_json(model, stats)));
        } else {
            print_table(&self.model, &all);
        }
        Ok(())
    }
}

fn as_json(model: &str, stats: &corpus::Stats) -> serde_json::Value {
    let percentiles = PERCENTILES.iter().map(|&percent| (percent.to_string(), stats.percentile(percent)));
    let lost = stats.most_lost().into_iter().take(MOST_LOST).map(|(c, count)| json!({"character": c, "count": count}));
    let has_ids = !stats.used.is_empty();
    json!({
        "model": model,
        "lines": stats.lines,
        "words": stats.words,
        "characters": stats.characters,
        "bytes": stats.bytes,
        "tokens": stats.tokens,
        "tokens_per_word": ratio(stats.tokens, stats.words),
        "tokens_per_byte": ratio(stats.tokens, stats.bytes),
        "percentiles": serde_json::Value::from_iter(percentiles),
        "unknown_tokens": stats.unknown_tokens,
        "lost_characters": stats.lost.values().sum::<u64>(),
        "most_lost": Vec::from_iter(lost),
        "vocab_size": has_ids.then_some(stats.used.len()),
        "vocab_used": has_ids.then(|| used(stats)),
    })
}

fn print_table(models: &[String], all: &[corpus::Stats]) {
    let row =
        |name: &str, figure: &dyn Fn(&corpus::Stats) -> String| (name.to_owned(), all.iter().map(figure).collect());
    let mut rows: Vec<(String, Vec<String>)> = vec![
        (String::new(), models.into()),
        row("lines", &|it| HumanCount(it.lines).to_string()),
        row("tokens", &|it| HumanCount(it.tokens).to_string()),
        row("tokens per word", &|it| format!("{:.3}", ratio(it.tokens, it.words))),
        row("tokens per byte", &|it| format!("{:.3}", ratio(it.tokens, it.bytes))),
        row("unknown tokens", &|it| percent(it.unknown_tokens, it.tokens)),
        row("characters lost", &|it| percent(it.lost.values().sum(), it.characters)),
        row("vocabulary in use", &|it| {
            if it.used.is_empty() { "-".into() } else { percent(used(it), it.used.len() as u64) }
        }),
        row("", &|_| String::new()),
        row("tokens in a line", &|_| String::new()),
    ];
    rows.extend(
        PERCENTILES.map(|percent| row(&format!("  {percent}% at most"), &|it| it.percentile(percent).to_string())),
    );
    let longest = all.iter().map(|stats| stats.percentile(100)).max().unwrap_or(0);
    // Each bar has twice the range of the one before, from under 4 tokens.
    let starts = [0].into_iter().chain((2..).map(|power| 1 << power)).take_while(|&start| start <= longest);
    for (start, end) in starts.map(|start| (start, (2 * start).max(4))) {
        let lines = |stats: &corpus::Stats| stats.lengths.range(start..end).map(|(_, lines)| lines).sum::<u64>();
        let bar = |it: &corpus::Stats| "█".repeat((BAR_WIDTH * lines(it)).div_ceil(it.lines.max(1)) as usize);
        rows.push(row(&format!("  {start} to {}", end - 1), &|it| {
            format!("{:>5.1}% {}", 100.0 * ratio(lines(it), it.lines), bar(it))
        }));
    }
    let width = rows.iter().flat_map(|(_, cells)| cells).map(|cell| cell.chars().count() + 3).max().unwrap_or(0);
    for (name, cells) in rows {
        report(cells.iter().fold(format!("{name:<20}"), |line, cell| format!("{line}{cell:<width$}")).trim_end());
    }
    for (model, stats) in models.iter().zip(all).filter(|(_, stats)| !stats.lost.is_empty()) {
        report(format_args!("\n{model} loses most often"));
        for (c, count) in stats.most_lost().into_iter().take(MOST_LOST) {
            let shown = if c.is_control() { ' ' } else { c };
            report(format_args!("{:>12}  U+{:04X} {shown}", HumanCount(count).to_string(), u32::from(c)));
        }
    }
}

fn used(stats: &corpus::Stats) -> u64 {
    stats.used.iter().filter(|&&is_used| is_used).count() as u64
}

fn ratio(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}
