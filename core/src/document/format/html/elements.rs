//! What HTML's elements mean for a translation, by name. An element that is not named here is inline.

/// What an element holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Text,
    /// It is seen, and left alone.
    Verbatim,
    /// The reader sees no words of it.
    Hidden,
}

#[rustfmt::skip]
pub fn content(name: &str) -> Content {
    match name {
        "code" | "kbd" | "math" | "pre" | "samp" | "tt" | "var" => Content::Verbatim,
        "iframe" | "noembed" | "plaintext" | "script" | "style" | "svg" | "textarea" | "xmp" => Content::Hidden,
        _ => Content::Text,
    }
}

#[rustfmt::skip]
pub fn ends_sentence(name: &str) -> bool {
    ends_paragraph(name) || matches!(name,
        "audio" | "body" | "br" | "button" | "canvas" | "caption" | "col" | "colgroup" | "datalist" | "head" | "html"
        | "iframe" | "legend" | "link" | "meta" | "noscript" | "object" | "optgroup" | "option" | "rp" | "rt"
        | "select" | "tbody" | "td" | "template" | "textarea" | "tfoot" | "th" | "thead" | "title" | "tr" | "video")
}

#[rustfmt::skip]
pub fn is_void(name: &str) -> bool {
    matches!(name,
        "area" | "base" | "br" | "col" | "embed" | "hr" | "img" | "input" | "link" | "meta" | "param" | "source"
        | "track" | "wbr")
}

/// Whether the start of an element called `next` ends an `open` one, whose end tag may be left out.
pub fn implies_end(open: &str, next: &str) -> bool {
    match open {
        "p" => ends_paragraph(next) || matches!(next, "td" | "th" | "tr"),
        "li" => next == "li",
        "dd" | "dt" => matches!(next, "dd" | "dt"),
        "rp" | "rt" => matches!(next, "rp" | "rt"),
        "option" => matches!(next, "option" | "optgroup"),
        "td" | "th" => matches!(next, "td" | "th" | "tr" | "tbody" | "tfoot"),
        "tr" => matches!(next, "tr" | "tbody" | "tfoot"),
        "head" => next == "body",
        _ => false,
    }
}

#[rustfmt::skip]
fn ends_paragraph(name: &str) -> bool {
    matches!(name,
        "address" | "article" | "aside" | "blockquote" | "center" | "dd" | "details" | "dialog" | "div" | "dl" | "dt"
        | "fieldset" | "figcaption" | "figure" | "footer" | "form" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6"
        | "header" | "hgroup" | "hr" | "li" | "main" | "menu" | "nav" | "ol" | "p" | "pre" | "search" | "section"
        | "summary" | "table" | "ul")
}
