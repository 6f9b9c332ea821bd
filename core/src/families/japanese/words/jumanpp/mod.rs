//! Juman++'s words, from the user's own program, spoken to as rhoknp does.
//!
//! The program is sent a line, and answers with a line for each word and then `EOS`.

mod pool;

use std::num::NonZeroUsize;
use std::time::Duration;

use serde::Deserialize;

use super::{Analyzer, Method, chunk_len};
use crate::families::japanese::unicode;
use crate::files::{LoadError, Loader};
use crate::text::{AlignedStr, AlignedString};
use pool::{CommandSpec, Pool};

const MAX_LINE_BYTES: usize = 4096;
/// A line that starts so gets no answer.
const COMMENT: &str = "# ";
const ESCAPES: [(&str, &str); 2] = [("\\␣", " "), ("\\t", "\t")];
/// How version 2.0.0-rc3 writes some characters, with this note among the word's features.
const WIDENED: [(&str, &str); 4] = [("　", " "), ("”", "\""), ("＜", "<"), ("＞", ">")];
const WIDENED_NOTE: &str = "元半角";

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    command: CommandLine,
    processes: NonZeroUsize,
    timeout_seconds: Seconds,
    pub normalize_text: Option<bool>,
    pub trim_whitespace: Option<bool>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            command: CommandLine { program: "jumanpp".into(), arguments: Vec::new() },
            processes: const { NonZeroUsize::new(4).unwrap() },
            timeout_seconds: Seconds(Duration::from_secs(10)),
            normalize_text: None,
            trim_whitespace: None,
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "toml::Value")]
struct CommandLine {
    program: String,
    arguments: Vec<String>,
}

impl TryFrom<toml::Value> for CommandLine {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let words = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        let words: Option<Vec<String>> = words.iter().map(|word| word.as_str().map(str::to_owned)).collect();
        match words.as_deref() {
            Some([program, arguments @ ..]) => Ok(Self { program: program.clone(), arguments: arguments.to_vec() }),
            _ => Err("the command must be a program, or a list of a program and its arguments"),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Seconds(Duration);

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let duration = Duration::try_from_secs_f64(seconds).ok().filter(|duration| !duration.is_zero());
        duration.map(Self).ok_or("the timeout must be a number of seconds above zero")
    }
}

impl Settings {
    pub fn load(&self, loader: &mut Loader) -> Result<Method, LoadError> {
        let CommandLine { program, arguments } = &self.command;
        let failed = |cause: String| LoadError::new(program, cause);
        let spec = CommandSpec::new(program, arguments, loader.folder).map_err(|error| failed(error.to_string()))?;
        let pool = Pool::new(spec, self.processes, self.timeout_seconds.0);
        pool.ask("").map_err(failed)?;
        Ok(Method::Analyzer {
            analyzer: Analyzer::Jumanpp(Jumanpp(pool)),
            normalizes: loader.option("jumanpp.normalize_text", self.normalize_text, true),
            trims: loader.option("jumanpp.trim_whitespace", self.trim_whitespace, false),
        })
    }
}

pub struct Jumanpp(Pool);

impl Jumanpp {
    pub fn split(
        &self,
        text: AlignedStr,
        joined: &mut AlignedString,
        rewritten: &mut AlignedString,
        mut emit: impl FnMut(AlignedStr),
    ) -> Result<(), String> {
        let mut rest = joined.without(unicode::strip(text), |c| matches!(c, '\r' | '\n'));
        while !rest.text.is_empty() {
            let len = if rest.text.starts_with(COMMENT) { 1 } else { chunk_len(rest.text, MAX_LINE_BYTES) };
            let (line, after) = rest.split_at(len);
            self.split_line(line, rewritten, &mut emit)?;
            rest = after;
        }
        Ok(())
    }

    fn split_line(
        &self,
        line: AlignedStr,
        rewritten: &mut AlignedString,
        mut emit: impl FnMut(AlignedStr),
    ) -> Result<(), String> {
        let mut start = 0;
        for word in self.0.ask(line.text)?.split('\n').filter_map(|line| parse_surface(line).transpose()) {
            let word = word?;
            let end = start + line.text[start..].chars().take(word.chars().count()).map(char::len_utf8).sum::<usize>();
            emit(rewritten.rewrite_all(line.slice(start..end), word));
            start = end;
        }
        if start == 0 {
            Err("Juman++ returned no words for this text; check that its model is installed".into())
        } else {
            Ok(())
        }
    }
}

/// The word that a line of an answer is about, or `None` for a homograph or a comment.
///
/// A word's line has its surface, reading and lemma, and then four names, each with a number. A
/// homograph's has `@` before all that.
fn parse_surface(line: &str) -> Result<Option<&str>, String> {
    match plain_surface(line).or_else(|| repeated_surface(line)) {
        Some(surface) => {
            let is_widened = line[surface.len()..].contains(WIDENED_NOTE);
            let mut escapes = ESCAPES.iter().chain(WIDENED.iter().filter(|_| is_widened));
            Ok(Some(escapes.find(|(written, _)| *written == surface).map_or(surface, |(_, meant)| meant)))
        }
        None if line.starts_with(['@', '#']) || line.trim().is_empty() => Ok(None),
        None => {
            Err("Juman++ wrote its output in an unknown format; run it without options that change the format".into())
        }
    }
}

/// A surface, reading and lemma that have no space, except perhaps at their start.
fn plain_surface(line: &str) -> Option<&str> {
    fn field(text: &str) -> Option<(&str, &str)> {
        let start = usize::from(text.starts_with(' '));
        let end = start + text[start..].find(' ')?;
        Some((&text[..end], &text[end + 1..]))
    }
    let (surface, rest) = field(line)?;
    let (_lemma, rest) = field(field(rest)?.1)?;
    is_analysis(rest).then_some(surface)
}

/// Any other surface that holds spaces, such as an emoticon, is also its own reading and lemma.
fn repeated_surface(line: &str) -> Option<&str> {
    line.rmatch_indices(' ').map(|(end, _)| &line[..=end]).find_map(|spaced| {
        let rest = line[spaced.len()..].strip_prefix(spaced)?.strip_prefix(spaced)?;
        is_analysis(rest).then(|| &spaced[..spaced.len() - 1])
    })
}

/// Whether `text` is the four names with their numbers, and then at most a word's features.
fn is_analysis(text: &str) -> bool {
    let is_number = |field: &str| !field.is_empty() && field.bytes().all(|byte| byte.is_ascii_digit());
    let mut fields = text.split(' ');
    (0..4).all(|_| fields.nth(1).is_some_and(is_number))
        && fields.next().is_none_or(|features| features == "NIL" || features.starts_with(['"', '<']))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each expected value is what `rhoknp.Sentence.from_jumanpp` makes of the line.
    #[test]
    fn a_line_is_read_as_rhoknp_reads_it() {
        for (start, features, word) in [
            ("川 かわ 川", "\"代表表記:川/かわ\"", Some("川")),
            ("@ 川 せん 川", "NIL", None),
            ("@ @ @", "NIL", Some("@")),
            ("@ @ @ @", "NIL", None),
            ("# # #", "NIL", Some("#")),
            ("1 1 1", "NIL", Some("1")),
            ("@ 1 1 1", "NIL", None),
            ("EOS EOS EOS", "NIL", Some("EOS")),
            ("\\␣ \\␣ \\␣", "NIL", Some(" ")),
            ("\\t \\t \\t", "NIL", Some("\t")),
            ("＜ ＜ ＜", "\"元半角\"", Some("<")),
            ("＜ ＜ ＜", "NIL", Some("＜")),
            ("(^ ^) (^ ^) (^ ^)", "NIL", Some("(^ ^)")),
            ("( ε¦) 0 ( ε¦) 0 ( ε¦) 0", "\"代表表記:顔文字/顔文字 顔文字\"", Some("( ε¦) 0")),
            ("1 2 1 2 1 2", "NIL", Some("1 2")),
            ("a 1 b 2 c 3 d 4 a 1 b 2 c 3 d 4 a 1 b 2 c 3 d 4", "NIL", Some("a 1 b 2 c 3 d 4")),
            ("@ (^ ^) (^ ^) (^ ^)", "NIL", None),
            ("@ _ @ @ _ @ @ _ @", "NIL", Some("@ _ @")),
            (" ^  ^  ^", "NIL", Some(" ^")),
            ("     ", "NIL", Some(" ")),
            ("  空白 空白", "NIL", Some(" ")),
        ] {
            assert_eq!(parse_surface(&format!("{start} 名詞 6 普通名詞 1 * 0 * 0 {features}")), Ok(word), "{start}");
        }
        assert_eq!(parse_surface("# S-ID:1 JUMAN++:2.0.0"), Ok(None));
        assert!(parse_surface("川 かわ").is_err());
    }
}
