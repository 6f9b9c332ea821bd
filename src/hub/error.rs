//! Why a hub file is not at hand, and what to do about it. Clients can read these messages.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Clone, Debug, thiserror::Error)]
pub enum HubError {
    #[error("there is no home folder to download into; set --download-dir or HF_HOME")]
    NoFolder,
    #[error("this file is not downloaded yet, and HF_HUB_OFFLINE is set; run `tokend pull` without that variable")]
    Offline,
    #[error("the hub returned 404; check the repository, the revision and the file name")]
    NoFile,
    #[error("the repository has no revision `{0}`; use one of its branches, tags or commits")]
    NoRevision(String),
    #[error("the hub returned {status}; check the repository's name, and if it is private, {}", advice(*.sent_token))]
    Denied { status: u16, sent_token: bool },
    #[error("this model is gated; ask for access at {page}, and {}", advice(*.sent_token))]
    Gated { page: String, sent_token: bool },
    #[error("the hub returned {status}; try again {}", when(*.retry_after))]
    Busy { status: u16, retry_after: Option<Duration> },
    #[error("the hub, or a proxy in front of it, returned {0}; check HF_ENDPOINT and the proxy settings")]
    Status(ureq::http::StatusCode),
    #[error("{0} sent a web page instead of the file; log in to the network or the proxy, or check HF_ENDPOINT")]
    WebPage(String),
    #[error("cannot reach {endpoint}: {cause}; check the network, the proxy settings and HF_ENDPOINT")]
    Unreachable { endpoint: String, cause: String, was_connected: bool },
    #[error("the download from {endpoint} failed: {cause}; try again")]
    CutShort { endpoint: String, cause: String },
    #[error(
        "cannot write to {}: {cause}; free some disk space, or choose another folder with --download-dir",
        folder.display()
    )]
    Write { folder: PathBuf, cause: String },
    #[error("cannot write to {}: {cause}; choose another folder with --download-dir", folder.display())]
    ReadOnly { folder: PathBuf, cause: String },
}

impl HubError {
    pub fn writing(folder: &Path, error: &io::Error) -> Self {
        let (folder, cause) = (folder.into(), error.to_string());
        match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => Self::ReadOnly { folder, cause },
            _ => Self::Write { folder, cause },
        }
    }

    /// Whether the same request may succeed in a moment. A machine without a network should fail at once.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Busy { .. } | Self::CutShort { .. } | Self::Unreachable { was_connected: true, .. })
    }

    /// The pause that the hub asked for, or zero.
    pub fn retry_after(&self) -> Duration {
        match self {
            Self::Busy { retry_after: Some(pause), .. } => *pause,
            _ => Duration::ZERO,
        }
    }

    /// Whether a cached answer may stand in. It may not where the hub has corrected it, or the disk is full.
    pub fn allows_cache(&self) -> bool {
        !matches!(self, Self::NoFile | Self::NoRevision(_) | Self::Write { .. })
    }

    /// Whether a cached snapshot may stand for the whole repository. As for Transformers, it may not
    /// where the hub denies that the repository exists.
    pub fn allows_snapshot(&self) -> bool {
        self.is_outage() || matches!(self, Self::Gated { .. } | Self::Denied { status: 403, .. } | Self::Status(_))
    }

    /// Whether a request for any other file would fail too.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Offline | Self::Busy { .. } | Self::WebPage(_) | Self::Unreachable { .. })
    }
}

fn advice(sent_token: bool) -> &'static str {
    if sent_token {
        "check that the token from HF_TOKEN or `hf auth login` is valid and has access to it"
    } else {
        "run `hf auth login` or set HF_TOKEN"
    }
}

fn when(retry_after: Option<Duration>) -> String {
    retry_after.map_or("later".into(), |wait| format!("in {} s", wait.as_secs()))
}
