//! What ICU takes each character for.

use std::sync::LazyLock;

use super::tables;
use crate::text::CharMap;

#[derive(Clone, Copy)]
#[repr(align(4))]
pub struct Class {
    /// Its column in the rules' table.
    pub category: u8,
    pub script: Script,
    pub form: Form,
}

/// As far as the choice of a dictionary goes.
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

/// Only characters of a script with a dictionary are told apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Plain,
    /// NFKC replaces it.
    Variant,
    /// It belongs to the character before it.
    Mark,
}

impl Class {
    /// Whether the rules leave the boundaries around it to a dictionary. There may be none.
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
