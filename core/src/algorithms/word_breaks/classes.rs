//! ICU's character classes for word breaking.

use std::sync::LazyLock;

use super::tables;
use crate::text::CharMap;

#[derive(Clone, Copy)]
#[repr(align(4))]
pub struct Class {
    /// The character's column in the rules' table.
    pub category: u8,
    pub script: Script,
    pub form: Form,
}

/// A script, as far as it bears on the choice of a dictionary.
#[derive(Clone, Copy, PartialEq)]
pub enum Script {
    /// Han, hiragana and katakana.
    Cj,
    /// The signs such as `ー` that Unicode gives to no script, and ICU also to Japanese.
    CommonCj,
    Common,
    Thai,
    Lao,
    Khmer,
    Burmese,
    Other,
}

/// How normalization treats a character. Set only for the scripts that have a dictionary.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Plain,
    /// A character that NFKC replaces.
    Variant,
    /// A mark, which belongs to the character before it.
    Mark,
}

impl Class {
    /// Whether the rules leave the boundaries around the character to a dictionary, which its script may lack.
    #[inline]
    pub fn needs_dictionary(self) -> bool {
        self.category >= tables::FIRST_DICTIONARY_CATEGORY
    }
}

pub static CLASSES: LazyLock<CharMap<Class>> = LazyLock::new(|| {
    let mut classes =
        CharMap::new(Class { category: tables::DEFAULT_CATEGORY, script: Script::Other, form: Form::Plain });
    for &(first, last, category) in tables::CATEGORIES {
        classes.update(&[(first, last)], |class| class.category = category);
    }
    for (script, ranges) in [
        (Script::Common, tables::COMMON),
        (Script::CommonCj, tables::COMMON_CJ),
        (Script::Cj, tables::CJ),
        (Script::Thai, tables::THAI),
        (Script::Lao, tables::LAO),
        (Script::Khmer, tables::KHMER),
        (Script::Burmese, tables::BURMESE),
    ] {
        classes.update(ranges, |class| class.script = script);
    }
    for (form, ranges) in [(Form::Variant, tables::VARIANTS), (Form::Mark, tables::MARKS)] {
        classes.update(ranges, |class| class.form = form);
    }
    classes
});
