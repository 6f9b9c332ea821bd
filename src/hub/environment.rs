//! The variables that `huggingface_hub` reads, with the meanings that it gives them.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const DEFAULT_TIMEOUT_SECONDS: u32 = 10;

pub struct Token {
    pub secret: String,
    /// Whether `hf auth login` left it, as opposed to a variable.
    pub is_stored: bool,
}

pub fn endpoint() -> String {
    variable("HF_ENDPOINT").as_deref().unwrap_or(DEFAULT_ENDPOINT).trim_end_matches('/').to_owned()
}

pub fn is_offline() -> bool {
    is_true(variable("HF_HUB_OFFLINE").or_else(|| variable("TRANSFORMERS_OFFLINE")))
}

/// How long to wait for the hub before a cached file is used.
pub fn timeout() -> Duration {
    let seconds = variable("HF_HUB_ETAG_TIMEOUT").and_then(|seconds| seconds.parse().ok());
    Duration::from_secs(seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into())
}

pub fn home() -> Option<PathBuf> {
    let caches = || path("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    path("HF_HOME").or_else(|| Some(caches()?.join("huggingface")))
}

pub fn cache() -> Option<PathBuf> {
    path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE")).or_else(|| Some(home()?.join("hub")))
}

pub fn token() -> Option<Token> {
    if is_true(variable("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
        return None;
    }
    if let Some(secret) = variable("HF_TOKEN").or_else(|| variable("HUGGING_FACE_HUB_TOKEN")) {
        return Some(Token { secret, is_stored: false });
    }
    let file = path("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")))?;
    Some(Token { secret: trimmed(&fs::read_to_string(file).ok()?)?, is_stored: true })
}

fn variable(name: &str) -> Option<String> {
    trimmed(&env::var(name).ok()?)
}

fn trimmed(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// No shell has expanded the `~` or `$NAME` in a value from a Dockerfile, a unit file or a `.env`.
fn path(name: &str) -> Option<PathBuf> {
    let home = || env::home_dir()?.into_os_string().into_string().ok();
    Some(shellexpand::full_with_context_no_errors(&variable(name)?, home, |name| env::var(name).ok()).as_ref().into())
}

fn is_true(value: Option<String>) -> bool {
    value.is_some_and(|value| matches!(value.to_lowercase().as_str(), "1" | "true" | "yes" | "on"))
}
