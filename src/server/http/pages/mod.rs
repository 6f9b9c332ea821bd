//! The playground at `/` and the API reference at `/docs`: static files, built into the binary.
//!
//! Their links are relative, so they also work behind a proxy that adds a prefix.

use axum::Router;
use axum::http::header;
use axum::response::Redirect;
use axum::routing::get;

/// Nothing inline, nothing from elsewhere, and no string may become markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

/// The page's relative links would not work from here.
const DOCS_FOLDER: &str = "/docs/";

const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

const FILES: &[(&str, &str, &str)] = &[
    ("/", HTML, include_str!("playground.html")),
    ("/docs", HTML, include_str!("reference.html")),
    ("/static/icon.svg", "image/svg+xml", include_str!("icon.svg")),
    ("/static/base.css", CSS, include_str!("base.css")),
    ("/static/playground.css", CSS, include_str!("playground.css")),
    ("/static/reference.css", CSS, include_str!("reference.css")),
    ("/static/diff.js", SCRIPT, include_str!("diff.js")),
    ("/static/dom.js", SCRIPT, include_str!("dom.js")),
    ("/static/editor.js", SCRIPT, include_str!("editor.js")),
    ("/static/playground.js", SCRIPT, include_str!("playground.js")),
    ("/static/reference.js", SCRIPT, include_str!("reference.js")),
    ("/static/result.js", SCRIPT, include_str!("result.js")),
    ("/static/server.js", SCRIPT, include_str!("server.js")),
    ("/static/snippets.js", SCRIPT, include_str!("snippets.js")),
    ("/static/state.js", SCRIPT, include_str!("state.js")),
];

pub fn is_page(route: &str) -> bool {
    route == DOCS_FOLDER || FILES.iter().any(|&(path, ..)| path == route)
}

pub fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let router = Router::new().route(DOCS_FOLDER, get(async || Redirect::permanent("../docs")));
    FILES.iter().fold(router, |router, &(path, content_type, contents)| {
        let headers = [
            (header::CONTENT_TYPE, content_type),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            // A script of the last release must not meet a page of this one.
            (header::CACHE_CONTROL, "no-cache"),
        ];
        router.route(path, get(async move || (headers, contents)))
    })
}
