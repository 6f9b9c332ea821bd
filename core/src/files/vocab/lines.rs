//! The vocabularies that have one token a line: plain ones, CTranslate2's, and fairseq's.

use foldhash::{HashMap, HashSet};

use crate::files::error::LoadError;
use crate::files::file::File;

const FAIRSEQ_SPECIALS: [&str; 4] = ["<s>", "<pad>", "</s>", "<unk>"];
const OVERWRITE: &str = " #fairseq:overwrite";

/// Any white space but the plain one may be a token.
pub fn plain(text: &str) -> Vec<&str> {
    // Where a token is there with a carriage return and without, that is no line end.
    let exact = ctranslate2(text);
    let with_return: HashSet<_> = exact.iter().filter_map(|token| token.strip_suffix('\r')).collect();
    if exact.iter().any(|token| !token.is_empty() && with_return.contains(token)) {
        return exact;
    }
    text.trim_end_matches(['\r', '\n', ' ']).lines().map(|line| line.trim_matches(' ')).collect()
}

/// A token may end in a carriage return or a space, which is a line end only if every line has it.
pub fn ctranslate2(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.split('\n').collect();
    let unended = lines.pop().filter(|line| !line.is_empty());
    for ending in ['\r', ' '] {
        if lines.iter().all(|line| line.is_empty() || line.ends_with(ending)) {
            lines.iter_mut().for_each(|line| *line = line.strip_suffix(ending).unwrap_or(line));
        }
    }
    lines.extend(unended);
    lines.truncate(lines.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1));
    lines
}

/// Whether most lines are a token and a count, so that a damaged line is reported as such.
pub fn has_counts(text: &str) -> bool {
    let entries = || text.lines().filter(|line| !line.trim().is_empty());
    2 * entries().filter_map(fairseq_entry).count() > entries().count()
}

/// fairseq's `Dictionary`: its four special tokens, and then a token for each line.
pub fn fairseq(file: &File<String>) -> Result<Vec<&str>, LoadError> {
    let mut tokens = FAIRSEQ_SPECIALS.to_vec();
    let mut ids: HashMap<_, _> = FAIRSEQ_SPECIALS.into_iter().zip(0..).collect();
    for (line, number) in file.contents.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let invalid = |cause: String| file.error(cause).at_line(number);
        let malformed = || invalid("this line must be of the form `token count`".into());
        let (token, overwrites) = fairseq_entry(line).ok_or_else(malformed)?;
        match ids.insert(token, tokens.len()) {
            Some(_) if !overwrites => {
                return Err(invalid(format!(
                    "`{token}` is listed twice; remove this line, or end it with `{OVERWRITE}`"
                )));
            }
            // The later line counts, but the model's own special tokens keep their ids.
            Some(earlier) if !FAIRSEQ_SPECIALS.contains(&token) => tokens[earlier] = "",
            _ => {}
        }
        tokens.push(token);
    }
    Ok(tokens)
}

/// The token of a line, and whether it takes the place of an earlier one.
fn fairseq_entry(line: &str) -> Option<(&str, bool)> {
    let unflagged = line.trim_end().strip_suffix(OVERWRITE);
    let (token, count) = unflagged.unwrap_or(line.trim_end()).rsplit_once(' ')?;
    count.parse::<i64>().is_ok().then_some((token, unflagged.is_some()))
}
