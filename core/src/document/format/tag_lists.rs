//! What a request says of the elements of HTML and XML, by name.

use foldhash::HashMap;

/// Names match in any case, and with or without their prefix.
#[derive(Default)]
pub struct TagLists(HashMap<String, Rule>);

#[derive(Clone, Copy, Default)]
pub struct Rule {
    pub is_ignored: bool,
    /// Whether the element ends a sentence, if the request says.
    pub splits: Option<bool>,
}

impl TagLists {
    /// A name in both of the last two lists ends a sentence.
    pub fn new<'n>([ignored, splitting, non_splitting]: [impl Iterator<Item = &'n str>; 3]) -> Self {
        let mut rules: HashMap<String, Rule> = HashMap::default();
        let mut set = |name: &str, change: fn(&mut Rule)| change(rules.entry(name.trim().to_lowercase()).or_default());
        ignored.for_each(|name| set(name, |rule| rule.is_ignored = true));
        non_splitting.for_each(|name| set(name, |rule| rule.splits = Some(false)));
        splitting.for_each(|name| set(name, |rule| rule.splits = Some(true)));
        Self(rules)
    }

    pub(super) fn rule(&self, name: &str) -> Rule {
        if self.0.is_empty() {
            return Rule::default();
        }
        let name = name.to_lowercase();
        self.0.get(&name).or_else(|| self.0.get(name.split_once(':')?.1)).copied().unwrap_or_default()
    }
}
