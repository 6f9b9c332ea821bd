//! Takes a language code apart, and finds the codes of a model that it can mean.

use super::aliases::ALIASES;

/// Aliases that take precedence over ICU's: codes of Argos, OPUS and M2M100, the only members of their
/// macrolanguages in NLLB, and Twi, which NLLB keeps apart from Akan.
const MODEL_ALIASES: [(&str, &str); 9] = [
    ("fuv", "ff"),
    ("ns", "nso"),
    ("pb", "pt_BR"),
    ("pbt", "ps"),
    ("pob", "pt_BR"),
    ("quy", "qu"),
    ("twi", "tw"),
    ("tw", "tw"),
    ("zt", "zh_Hant"),
];

/// The scripts of POSIX locales such as `sr@latin`, and BCP 47's for Korean, which NLLB calls `Hang`.
const SCRIPT_ALIASES: [(&str, &str); 4] =
    [("cyrillic", "cyrl"), ("devanagari", "deva"), ("kore", "hang"), ("latin", "latn")];

/// The parts of a code, in lower case.
#[derive(Clone, Default)]
pub struct Tag {
    /// The language as it was written: `deu`.
    written: String,
    /// The language in canonical form: `de`.
    pub base: String,
    script: Option<String>,
    /// A region, or whatever else follows.
    region: Option<String>,
}

impl Tag {
    /// Any punctuation separates subtags, and that at either end is dropped.
    pub fn parse(code: &str) -> Self {
        let mut tag = Self::as_written(code);
        let in_icu = || ALIASES.binary_search_by_key(&&*tag.base, |&(alias, _)| alias).ok().map(|at| &ALIASES[at]);
        if let Some((_, canonical)) = MODEL_ALIASES.iter().find(|(alias, _)| *alias == tag.base).or_else(in_icu) {
            let Self { base, script, region, .. } = Self::as_written(canonical);
            tag = Self { base, script: tag.script.or(script), region: tag.region.or(region), ..tag };
        }
        let implied_script = match (&*tag.base, tag.region.as_deref()) {
            ("zh", Some("cn" | "sg")) => Some("hans".into()),
            ("zh", Some("hk" | "mo" | "tw")) => Some("hant".into()),
            _ => None,
        };
        Self { script: tag.script.or(implied_script), ..tag }
    }

    fn as_written(code: &str) -> Self {
        let mut subtags = code.split(|c: char| !c.is_ascii_alphanumeric()).filter(|subtag| !subtag.is_empty());
        let written = subtags.next().unwrap_or_default().to_ascii_lowercase();
        let mut tag = Self { base: written.clone(), written, ..Self::default() };
        // mBART writes `XX` for no region.
        for subtag in subtags.take(3).map(str::to_ascii_lowercase).filter(|subtag| subtag != "xx") {
            let subtag = SCRIPT_ALIASES.iter().find(|(alias, _)| *alias == subtag).map_or(subtag, |it| it.1.into());
            let is_script = subtag.len() == 4 && subtag.bytes().all(|byte| byte.is_ascii_alphabetic());
            (if is_script { &mut tag.script } else { &mut tag.region }).get_or_insert(subtag);
        }
        tag
    }

    /// How well a model's `code` fits this one; higher is better. Another script never fits. Another
    /// region does, since mBART's `de_DE` is all its German.
    pub fn fit(&self, code: &Self) -> Option<impl Ord + use<>> {
        let both_have_scripts = self.script.is_some() && code.script.is_some();
        (self.base == code.base && (!both_have_scripts || self.script == code.script)).then_some((
            both_have_scripts,
            self.region == code.region,
            code.region.is_none(),
            code.script.is_none(),
            self.written == code.written,
        ))
    }
}

/// Each of `tags` in BCP 47, with a script or a region only where that tells two apart. A language that
/// is alone keeps those that commonly do.
pub fn shortest_names(tags: &[Tag]) -> Vec<String> {
    let name = |tag: &Tag| {
        let varies = |part: fn(&Tag) -> &Option<String>, languages: &[&str]| {
            let differs = tags.iter().any(|other| other.base == tag.base && part(other) != part(tag));
            part(tag).clone().filter(|_| differs || tags.len() == 1 && languages.contains(&&*tag.base))
        };
        let script =
            varies(|tag| &tag.script, &["sr", "zh"]).map(|script| script[..1].to_ascii_uppercase() + &script[1..]);
        let region = varies(|tag| &tag.region, &["pt"]).map(|region| region.to_ascii_uppercase());
        Vec::from_iter([Some(tag.base.clone()), script, region].into_iter().flatten()).join("-")
    };
    tags.iter().map(name).collect()
}

/// The indexes of those `codes` that fit `wanted` best. More than one means that it is ambiguous.
pub fn best_fits(wanted: &str, codes: &[Tag]) -> Vec<usize> {
    let wanted = Tag::parse(wanted);
    let fits = codes.iter().map(|code| wanted.fit(code));
    let best = fits.clone().max().flatten();
    fits.enumerate().filter(|(_, fit)| fit.is_some() && *fit == best).map(|(index, _)| index).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_means_those_of_its_language_and_script_that_are_closest_in_region() {
        let nllb = "aka_Latn deu_Latn pes_Arab por_Latn prs_Arab srp_Cyrl tgl_Latn twi_Latn zho_Hans zho_Hant";
        for (codes, wanted, meant) in [
            (nllb, "de", "deu_Latn"),
            (nllb, "DE-at", "deu_Latn"),
            (nllb, "pt-BR", "por_Latn"),
            (nllb, "zh-Hant", "zho_Hant"),
            (nllb, "zh_TW", "zho_Hant"),
            (nllb, "zh", "zho_Hans zho_Hant"),
            (nllb, "fa", "pes_Arab"),
            (nllb, "fa-AF", "prs_Arab"),
            (nllb, "tl", "tgl_Latn"),
            (nllb, "tw", "twi_Latn"),
            (nllb, "sr-Latn", ""),
            (nllb, "sr@latin", ""),
            (nllb, "de-CH-1901", "deu_Latn"),
            ("kor_Hang", "ko-Kore", "kor_Hang"),
            (nllb, "es", ""),
            (nllb, "", ""),
            ("por_Latn por_Latn_BR", "pt-BR", "por_Latn_BR"),
            ("por_Latn por_Latn_BR", "pt-PT", "por_Latn"),
            ("de_DE es_XX zh_CN", "de-CH", "de_DE"),
            ("de_DE es_XX zh_CN", "spa_Latn", "es_XX"),
            ("de_DE es_XX zh_CN", "zh-Hant", ""),
            ("de zh", "zho_Hant", "zh"),
            ("pob por", "pt-BR", "pob"),
            ("bul bul_Latn", "bg", "bul"),
            ("cnr srp_Cyrl srp_Latn", "sr", "srp_Cyrl srp_Latn"),
        ] {
            let (codes, tags): (Vec<_>, Vec<_>) = codes.split(' ').map(|code| (code, Tag::parse(code))).unzip();
            let fits: Vec<_> = best_fits(wanted, &tags).into_iter().map(|index| codes[index]).collect();
            assert_eq!(fits.join(" "), meant, "{wanted} among {codes:?}");
        }
    }
}
