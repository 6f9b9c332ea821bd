//! Language codes, which every model family spells in its own way.

/// The three-letter codes of NLLB and OPUS-MT, for the languages that have rules here.
const THREE_LETTERS: &str = "asm:as ben:bn cat:ca ces:cs cmn:zh deu:de ell:el eng:en est:et fin:fi fra:fr gle:ga \
    guj:gu hin:hi hun:hu isl:is ita:it jpn:ja kan:kn khm:km lao:lo lav:lv lit:lt lvs:lv mal:ml mar:mr mya:my nld:nl \
    ory:or pan:pa pol:pl por:pt ron:ro rus:ru slk:sk slv:sl spa:es swe:sv tam:ta tel:te tha:th zho:zh";

/// `de` for each of `de`, `DE-at`, `de_DE`, `deu_Latn` and `>>deu<<`.
pub fn base(code: &str) -> String {
    let first = code.split(|c: char| !c.is_ascii_alphabetic()).find(|part| !part.is_empty());
    let first = first.unwrap_or_default().to_ascii_lowercase();
    let mut pairs = THREE_LETTERS.split(' ').filter_map(|pair| pair.split_once(':'));
    pairs.find(|(long, _)| *long == first).map_or(first, |(_, short)| short.into())
}
