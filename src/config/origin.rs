//! A web origin that may call the API from a browser.

use std::str::FromStr;

use serde::Deserialize;

/// An origin as browsers send it: in lower case, and without a path.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

impl Origin {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_any(&self) -> bool {
        self.0 == "*"
    }
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let origin = Self(text.trim().trim_end_matches('/').to_ascii_lowercase());
        let is_part = |part: &str| {
            !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.+:[]".contains(&byte))
        };
        let is_valid = origin.0.split_once("://").is_some_and(|(scheme, host)| is_part(scheme) && is_part(host));
        if is_valid || origin.is_any() {
            Ok(origin)
        } else {
            Err(format!("`{text}` is not a web origin; use a scheme and a host, as in `https://app.example`, or `*`"))
        }
    }
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
