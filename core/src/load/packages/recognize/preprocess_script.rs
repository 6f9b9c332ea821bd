//! Reads the `preprocess.sh` of an OPUS-MT release, which is a pipeline of filters that ends in
//! `spm_encode` or `apply_bpe.py`.
//!
//! The script is never run. Each of its commands is either known, or refused by name.

use std::sync::LazyLock;

use regex::Regex;

use crate::families::moses::preprocessing::Filter;
use crate::files::{File, LoadError};

const KEYWORDS: [&str; 5] = ["if", "elif", "then", "else", "fi"];
const NON_PRINTING: [&str; 2] = [r"s/\p{C}/ /g", r"s/(?!\n)\p{C}/ /g"];
const ZERO_WIDTH: &str = r"s/[\x{2060}\x{200B}\x{feff}]//g";
/// Some releases have the doubled `$` of the Makefile that they were trained with.
const TRIMS: [&str; 2] = ["s/^ *//g;s/ *$//g", "s/^ *//g;s/ *$$//g"];
/// A multilingual model's tag, which tokend finds in its vocabulary.
const TAG: &str = "s/^/>>$2<< /";

#[derive(Clone, Default, PartialEq)]
pub struct Script {
    pub filters: Vec<Filter>,
    pub tokenizer: Option<Tokenizer>,
}

/// The options of `tokenizer.perl`.
#[derive(Clone, Copy, PartialEq)]
pub struct Tokenizer {
    pub aggressive_dash_splits: bool,
    pub escape: bool,
}

struct Command {
    /// Where it starts in the script.
    offset: usize,
    /// Without their quotes.
    words: Vec<String>,
}

impl Script {
    /// `advice` says what to do about a script that is refused.
    pub fn parse(file: &File<String>, advice: &str) -> Result<Self, LoadError> {
        let refuse = |cause: &str| file.error(format!("{cause}, which tokend cannot reproduce; {advice}"));
        let (mut pending, mut finished) = (Self::default(), None);
        for Command { offset, words } in commands(&file.contents) {
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            let refuse = |cause: &str| refuse(cause).at_byte(&file.contents, offset);
            if KEYWORDS.contains(&words[0]) && pending != Self::default() {
                return Err(refuse("this script runs a filter only under a condition"));
            } else if is_subword_encoder(&words) {
                // A multilingual model's script has its pipeline twice: with the tag, and without.
                let pipeline = std::mem::take(&mut pending);
                if *finished.get_or_insert_with(|| pipeline.clone()) != pipeline {
                    return Err(refuse("this script has several different pipelines"));
                }
            } else if !is_setup(&words) && pending.push(&words).is_none() {
                return Err(refuse(&format!("this script runs `{}`", words.join(" "))));
            }
        }
        match pending == Self::default() {
            true => Ok(finished.unwrap_or_default()),
            false => Err(refuse("this script has filters that are not followed by spm_encode or apply_bpe.py")),
        }
    }

    /// `None` for a command that is not known.
    fn push(&mut self, words: &[&str]) -> Option<()> {
        let filters = match (file_name(words[0]), &words[1..]) {
            ("perl", [script, ..]) if script.ends_with(".perl") => return self.push(&words[1..]),
            ("tokenizer.perl", options) if self.tokenizer.is_none() => {
                self.tokenizer = Some(tokenizer(options)?);
                return Some(());
            }
            ("replace-unicode-punctuation.perl", []) => vec![Filter::ReplaceUnicodePunctuation],
            ("remove-non-printing-char.perl", []) => vec![Filter::RemoveNonPrinting],
            ("normalize-punctuation.perl", []) => vec![Filter::NormalizePunctuation { lang: Some("en".into()) }],
            ("normalize-punctuation.perl", ["-l", lang] | [lang]) if !lang.starts_with('-') => {
                vec![Filter::NormalizePunctuation { lang: (!lang.starts_with('$')).then(|| (*lang).into()) }]
            }
            ("perl", ["-C" | "-CIOE", "-pe", program]) => match program.trim_end_matches(';') {
                program if NON_PRINTING.contains(&program) => vec![Filter::RemoveNonPrinting],
                // Those characters are gone by then.
                ZERO_WIDTH if self.filters.last() == Some(&Filter::RemoveNonPrinting) => Vec::new(),
                _ => return None,
            },
            ("sed", [TAG]) => Vec::new(),
            ("sed", arguments) => sed(arguments)?,
            _ => return None,
        };
        // Squeezing the spaces between tokens changes none of them.
        let is_spacing = |filter: &Filter| [squeeze_spaces(), Filter::TrimSpaces].contains(filter);
        match self.tokenizer {
            Some(_) => filters.iter().all(is_spacing).then_some(()),
            None => {
                self.filters.extend(filters);
                Some(())
            }
        }
    }
}

/// Cuts a script at its pipes, semicolons and line ends.
fn commands(script: &str) -> Vec<Command> {
    static LEXEME: LazyLock<Regex> = LazyLock::new(|| {
        let word = r#"(?:'[^']*'|"(?:[^"\\]|\\.)*"|`[^`]*`|\$\([^)]*\)|\\\S|[^\s|;\\])+"#;
        Regex::new(&format!(r"#.*|\\[ \r]*\n|(?<end>[|;\n])|(?<word>{word})")).expect("a test compiles it")
    });
    let (mut commands, mut is_ended) = (Vec::<Command>::new(), true);
    for lexeme in LEXEME.captures_iter(script) {
        is_ended |= lexeme.name("end").is_some();
        let Some(word) = lexeme.name("word") else { continue };
        match commands.last_mut().filter(|_| !is_ended) {
            Some(command) => command.words.push(unquoted(word.as_str())),
            None => commands.push(Command { offset: word.start(), words: vec![unquoted(word.as_str())] }),
        }
        is_ended = matches!(word.as_str(), "then" | "else");
    }
    commands
}

fn unquoted(word: &str) -> String {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"'([^']*)'|"((?:[^"\\]|\\.)*)""#).expect("a test compiles it"));
    QUOTED.replace_all(word, "$1$2").into_owned()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether a command leaves the text as it is, as those do that find the programs.
fn is_setup(words: &[&str]) -> bool {
    let is_assignment = |word: &&str| word.contains('=');
    KEYWORDS.contains(&words[0]) || ["set", "export", "cat"].contains(&words[0]) || words.iter().all(is_assignment)
}

fn is_subword_encoder(words: &[&str]) -> bool {
    match words {
        ["python" | "python3", rest @ ..] => is_subword_encoder(rest),
        ["subword-nmt", "apply-bpe", "-c" | "--codes", _] => true,
        [program, "-c" | "--codes", _] => file_name(program) == "apply_bpe.py",
        [program, model @ ..] => {
            let names_model = matches!(model, ["--model", _]) || matches!(model, [one] if one.starts_with("--model="));
            names_model && ["spm_encode", "${SPMENCODE}", "$SPMENCODE"].contains(&file_name(program))
        }
        [] => false,
    }
}

fn tokenizer(options: &[&str]) -> Option<Tokenizer> {
    let (mut tokenizer, mut options) = (Tokenizer { aggressive_dash_splits: false, escape: true }, options.iter());
    while let Some(&option) = options.next() {
        match option {
            "-a" => tokenizer.aggressive_dash_splits = true,
            "-no-escape" => tokenizer.escape = false,
            "-l" | "-threads" => _ = options.next()?,
            "-q" | "-b" => {}
            _ => return None,
        }
    }
    Some(tokenizer)
}

/// Knows only global substitutions of plain text, and trimming.
fn sed(arguments: &[&str]) -> Option<Vec<Filter>> {
    static SUBSTITUTION: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"^s/([^/\\.*\[^$]+?)( \*)?/((?:[^/\\&$]|\\[[:punct:]])*)/g";
        Regex::new(pattern).expect("a test compiles it")
    });
    let mut filters = Vec::new();
    for mut program in arguments.iter().copied().filter(|&argument| argument != "-e") {
        while !program.is_empty() {
            let (filter, rest) = match TRIMS.iter().find_map(|trim| program.strip_prefix(trim)) {
                Some(rest) => (Filter::TrimSpaces, rest),
                None => {
                    let found = SUBSTITUTION.captures(program)?;
                    let (old, with_spaces, new) = (found[1].into(), found.get(2).is_some(), unescaped(&found[3]));
                    // A longer replacement could make a text grow without bound, filter by filter.
                    let filter = (new.len() <= found[1].len()).then_some(Filter::Replace { old, with_spaces, new })?;
                    (filter, &program[found[0].len()..])
                }
            };
            filters.push(filter);
            program = rest.trim_start_matches(';');
        }
    }
    Some(filters)
}

fn squeeze_spaces() -> Filter {
    Filter::Replace { old: " ".into(), with_spaces: true, new: " ".into() }
}

fn unescaped(text: &str) -> String {
    text.split(r"\\").map(|part| part.replace('\\', "")).collect::<Vec<_>>().join("\\")
}
