//! `tokend remap`. Its flags have the names that Mozilla's translation pipeline gives the same files.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::job::{self, JobFlags};
use super::{Outcome, mozilla};
use crate::config::Source;
use crate::corpus::{self, Content, Target};

#[derive(Args)]
#[command(group = ArgGroup::new("tokens").required(true).multiple(true).args(["tok_src_path", "tokenizer", "model"]))]
pub struct Remap {
    /// The file with the source text
    #[arg(long, alias = "src_path", value_name = "FILE")]
    src_path: PathBuf,

    /// The file with the target text
    #[arg(long, alias = "trg_path", value_name = "FILE")]
    trg_path: PathBuf,

    /// The file with the tokenized source text, as the aligner read it
    #[arg(long, alias = "tok_src_path", value_name = "FILE", requires = "tok_trg_path")]
    tok_src_path: Option<PathBuf>,

    /// The file with the tokenized target text, as the aligner read it
    #[arg(long, alias = "tok_trg_path", value_name = "FILE", requires = "tok_src_path")]
    tok_trg_path: Option<PathBuf>,

    /// The file with the token alignments, in Pharaoh format such as `0-0 1-2` [default: standard input]
    #[arg(long, alias = "aln_path", value_name = "FILE")]
    aln_path: Option<PathBuf>,

    /// The file to write the word alignments to [default: standard output]
    #[arg(long, alias = "output_aln_path", value_name = "FILE")]
    output_aln_path: Option<PathBuf>,

    /// The tokenizer that produced the tokens; tokend runs it again to find the word of each token by its offsets
    #[arg(long, value_name = "NAME")]
    tokenizer: Option<mozilla::Tokenizer>,

    /// The model that produced the tokens, without special tokens; use it instead of --tokenizer
    #[arg(long, value_name = "NAME|PATH", conflicts_with = "tokenizer")]
    model: Option<PathBuf>,

    /// The language of the source text
    #[arg(long, value_name = "CODE", requires = "target_lang")]
    lang: Option<String>,

    /// The language of the target text
    #[arg(long, value_name = "CODE")]
    target_lang: Option<String>,

    #[command(flatten)]
    source: Source,

    #[command(flatten)]
    job: JobFlags,
}

impl Remap {
    pub fn run(self) -> Outcome {
        let run = self.job.chunks.begin("remapped", false);
        let tokens = [self.tok_src_path, self.tok_trg_path].into_iter().flatten().map(Some);
        let paths = [Some(self.src_path), Some(self.trg_path), self.aln_path].into_iter().chain(tokens);
        let reading = self.job.reading(paths, 16 << 20);
        let named = || self.model.map(|model| self.source.settled().load(&model));
        let model = self.tokenizer.map(mozilla::Tokenizer::load).or_else(named).transpose()?;
        let work = corpus::Remap::new(model, [self.lang, self.target_lang], &reading)?;
        let output = Target { path: job::output(self.output_aln_path), content: Content::Lines };
        self.job.run(run, reading, vec![output], work)
    }
}
