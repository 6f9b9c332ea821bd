//! The error responses of a route, with the statuses and the shapes of the APIs that it speaks.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{Schemas, answers, foreign_answers};
use crate::server::http::dialect::Dialect;
use crate::server::http::error_codes::{self, ListedError, Step};

/// By status, the failures of the route at `path`, which takes these `steps`.
pub fn responses(path: &str, steps: &[Step], schemas: &mut Schemas) -> Value {
    let mut by_status = BTreeMap::<_, Vec<_>>::new();
    for error in error_codes::of_request(steps) {
        let status = StatusCode::from_u16(error.status).expect("it has three digits");
        for &dialect in dialects(path, error) {
            by_status.entry(dialect.status(status, error.code)).or_default().push((dialect, error));
        }
    }
    by_status
        .into_iter()
        .map(|(status, errors)| (status.as_str().to_owned(), response(status, &errors, schemas)))
        .collect()
}

fn dialects(path: &str, error: ListedError) -> &'static [Dialect] {
    match Dialect::all_of_route(path) {
        // The router refuses these before any handler has seen the request.
        _ if matches!(error.code, "unknown_route" | "wrong_method") => &[Dialect::Own],
        dialects => dialects,
    }
}

fn response(status: StatusCode, errors: &[(Dialect, ListedError)], schemas: &mut Schemas) -> Value {
    let codes = errors.iter().filter(|(dialect, _)| *dialect == Dialect::Own).map(|(_, error)| error.code);
    let (codes, mut shapes, mut lines) = (Vec::from_iter(codes), Vec::new(), Vec::new());
    for &(dialect, ListedError { code, cause, .. }) in errors {
        let shape = shape(dialect, &codes, schemas);
        shapes.extend((!shapes.contains(&shape)).then_some(shape));
        // The errors of other servers have no codes of ours.
        lines.push(if dialect == Dialect::Own { format!("`{code}`: {cause}") } else { cause.into() });
    }
    lines.dedup();
    let schema = if shapes.len() == 1 { shapes.remove(0) } else { json!({"anyOf": shapes}) };
    let mut response = json!({"description": lines.join("\n\n"), "content": {"application/json": {"schema": schema}}});
    if matches!(status, StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS) {
        response["headers"]["Retry-After"] =
            json!({"description": "The number of seconds to wait before retrying.", "schema": {"type": "integer"}});
    }
    response
}

fn shape(dialect: Dialect, codes: &[&str], schemas: &mut Schemas) -> Value {
    match dialect {
        Dialect::Own => {
            let mut shape = schemas.refer_to::<answers::Error>();
            shape["properties"]["error"]["properties"]["code"]["enum"] = json!(codes);
            shape
        }
        Dialect::Tei => schemas.refer_to::<foreign_answers::TeiError>(),
        Dialect::Vllm | Dialect::LlamaCpp => schemas.refer_to::<foreign_answers::OpenAiError>(),
    }
}
