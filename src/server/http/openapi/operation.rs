//! One route, and how it is written as an operation of OpenAPI.

use serde_json::{Value, json};

use super::{Schemas, failures};
use crate::server::http::error_codes::{self, Step};
use crate::server::http::headers;

pub const TAGS: [&str; 7] = [TEXTS, BATCHES, DOCUMENTS, MODELS, OPERATIONS, OTHER_SERVERS, PAGES];
pub const TEXTS: &str = "Texts";
pub const BATCHES: &str = "Batches";
pub const DOCUMENTS: &str = "Documents";
pub const MODELS: &str = "Models";
pub const OPERATIONS: &str = "Operations";
pub const OTHER_SERVERS: &str = "TEI, vLLM and llama.cpp";
pub const PAGES: &str = "Pages";

pub struct Operation {
    pub path: &'static str,
    pub id: &'static str,
    pub tag: &'static str,
    pub summary: &'static str,
    pub description: &'static str,
    pub steps: &'static [Step],
    pub request: Option<Content>,
    pub answer: Content,
}

pub enum Content {
    /// A schema, and an example.
    Json(fn(&mut Schemas) -> Value, &'static str),
    /// A media type, and an example.
    Text(&'static str, &'static str),
}

impl Operation {
    pub fn method(&self) -> &'static str {
        if self.request.is_some() || self.steps.contains(&Step::Reload) { "post" } else { "get" }
    }

    pub fn describe(&self, schemas: &mut Schemas) -> Value {
        let header = |description| json!({"description": description, "schema": {"type": "string"}});
        let mut success = json!({"description": "The request succeeded.", "content": self.answer.describe(schemas)});
        let mut operation = json!({
            "operationId": self.id,
            "tags": [self.tag],
            "summary": self.summary,
            "description": self.description,
            "responses": failures::responses(self.path, self.steps, schemas),
        });
        if let Some(request) = &self.request {
            operation["requestBody"] = json!({"required": true, "content": request.describe(schemas)});
            success["headers"][headers::FINGERPRINT.as_str()] = header("The fingerprint of the model that was used.");
            success["headers"][headers::MODEL.as_str()] =
                header("The name of the model that was used, unless the request gave that name.");
        }
        if self.steps.contains(&Step::ReadBatch) {
            success["x-item-errors"] = error_codes::of_items(self.steps).map(|it| (it.code, it.cause)).collect();
        }
        if self.tag == TEXTS {
            success["headers"][headers::CACHE.as_str()] = header(
                "`hit` if the response came from the cache, and `miss` if not. Send `Cache-Control: no-store` \
                        to bypass the cache.",
            );
        }
        if self.path.contains("{name}") {
            operation["parameters"] = json!([{
                "name": "name", "in": "path", "required": true, "description": "The name of the model.",
                "schema": {"type": "string"}, "example": "t5",
            }]);
        }
        if self.steps.contains(&Step::CheckKey) {
            operation["security"] = json!([{}, {"apiKey": []}]);
        } else if self.steps.contains(&Step::Reload) {
            operation["security"] = json!([{"adminKey": []}]);
        }
        operation["responses"]["200"] = success;
        operation
    }
}

impl Content {
    fn describe(&self, schemas: &mut Schemas) -> Value {
        match *self {
            Self::Json(schema, example) => {
                let example: Value = serde_json::from_str(example).expect("a test reads the document");
                json!({"application/json": {"schema": schema(schemas), "example": example}})
            }
            Self::Text(media_type, example) => json!({media_type: {"schema": {"type": "string"}, "example": example}}),
        }
    }
}
