//! Downloads files from the Hugging Face hub, once.
//!
//! A file appears under its final name only when it is whole, so one that is there is used without
//! asking the hub, and processes that share the folder need no lock. Where a package was searched
//! for a file that it lacks, an empty file under `.absent` says so.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Duration;
use std::{env, fs, io};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokend_core::files::{Hub, HubFile};
use ureq::config::RedirectAuthHeaders;
use ureq::tls::{RootCerts, TlsConfig};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
/// What a URL's path must escape. `%` stays, for revisions such as `refs%2Fpr%2F1`.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'%');

#[derive(Clone, Debug, thiserror::Error)]
enum HubError {
    #[error("no home folder to download into; set --download-dir or HF_HOME")]
    NoFolder,
    #[error("not downloaded yet, and HF_HUB_OFFLINE is set; run `tokend pull` without it")]
    Offline,
    #[error("the hub answered {0}; check the repository's name, and set HF_TOKEN if it is private or gated")]
    Denied(u16),
    #[error("the hub answered 404; check the repository, the revision and the file name")]
    Missing,
    #[error("the hub answered {0}; try again later")]
    Status(u16),
    #[error("the download from {endpoint} failed: {cause}")]
    Transfer { endpoint: String, cause: String },
    #[error("cannot write to {}: {cause}; choose another folder with --download-dir", folder.display())]
    Write { folder: PathBuf, cause: String },
}

type Download = Arc<OnceLock<Result<(), HubError>>>;

pub struct HubClient {
    folder: Option<PathBuf>,
    endpoint: String,
    token: Option<String>,
    offline: bool,
    /// Models that name the same file wait for one download.
    downloads: Mutex<HashMap<PathBuf, Download>>,
    progress: MultiProgress,
}

impl Hub for HubClient {
    fn fetch(&self, file: &HubFile) -> Result<PathBuf, String> {
        self.local_copy(file).map_err(|error| error.to_string())
    }

    fn has(&self, file: &HubFile) -> Result<bool, String> {
        let is_marked_absent = self.absence_mark(file).is_ok_and(|mark| mark.is_file());
        match (!is_marked_absent).then(|| self.local_copy(file)) {
            None | Some(Err(HubError::Missing)) => Ok(false),
            Some(outcome) => outcome.map(|_| true).map_err(|error| error.to_string()),
        }
    }

    fn mark_absent(&self, file: &HubFile) -> Result<(), String> {
        self.write_absence_mark(file).map_err(|error| error.to_string())
    }
}

impl HubClient {
    /// Reads the variables that the hub's own clients read.
    pub fn from_env(folder: Option<PathBuf>) -> Self {
        let var = |name| env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let cache = || var("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
        let home = || var("HF_HOME").map(PathBuf::from).or_else(|| Some(cache()?.join("huggingface")));
        let is_on = |value: String| matches!(value.to_lowercase().as_str(), "1" | "true" | "yes" | "on");
        Self {
            folder: folder.or_else(|| Some(home()?.join("tokend"))),
            endpoint: var("HF_ENDPOINT").as_deref().unwrap_or(DEFAULT_ENDPOINT).trim_end_matches('/').to_owned(),
            token: var("HF_TOKEN"),
            offline: var("HF_HUB_OFFLINE").is_some_and(is_on),
            downloads: Mutex::default(),
            progress: MultiProgress::new(),
        }
    }

    fn local_copy(&self, file: &HubFile) -> Result<PathBuf, HubError> {
        let path = self.revision_folder(file)?.join(&file.file);
        if !path.is_file() {
            let download = self.downloads.lock().expect("no holder panics").entry(path.clone()).or_default().clone();
            download.get_or_init(|| self.download(file, &path)).clone()?;
        }
        Ok(path)
    }

    fn write_absence_mark(&self, file: &HubFile) -> Result<(), HubError> {
        let mark = self.absence_mark(file)?;
        // The folder of a pulled config may be read-only.
        if mark.is_file() {
            return Ok(());
        }
        let folder = mark.parent().expect("the path is under the download folder");
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&mark, []));
        written.map_err(|error| HubError::Write { folder: folder.into(), cause: error.to_string() })
    }

    fn revision_folder(&self, file: &HubFile) -> Result<PathBuf, HubError> {
        Ok(self.folder.as_ref().ok_or(HubError::NoFolder)?.join(&file.repo).join(&file.revision))
    }

    fn absence_mark(&self, file: &HubFile) -> Result<PathBuf, HubError> {
        Ok(self.revision_folder(file)?.join(".absent").join(&file.file))
    }

    fn download(&self, file: &HubFile, path: &Path) -> Result<(), HubError> {
        if self.offline {
            return Err(HubError::Offline);
        }
        let body = self.request(file)?;
        tracing::info!(%file, "downloading");
        let folder = path.parent().expect("the path is under the download folder");
        let cannot_write = |error: io::Error| HubError::Write { folder: folder.into(), cause: error.to_string() };
        fs::create_dir_all(folder).map_err(cannot_write)?;
        // Made as any file is, not private to its owner: one user may pull for another to serve.
        let part = tempfile::Builder::new().prefix(".part").make_in(folder, |path| fs::File::create_new(path));
        let mut part = part.map_err(cannot_write)?;

        let bar = self.progress_bar(file, body.content_length());
        let copied = io::copy(&mut bar.wrap_read(body.into_reader()), &mut part);
        bar.finish_and_clear();
        let bytes = copied.map_err(|error| self.transfer_failed(error))?;
        part.as_file().sync_all().map_err(cannot_write)?;
        part.persist(path).map_err(|error| cannot_write(error.error))?;
        tracing::info!(%file, bytes, "downloaded");
        Ok(())
    }

    fn request(&self, file: &HubFile) -> Result<ureq::Body, HubError> {
        let path = format!("{}/resolve/{}/{}", file.repo, file.revision, file.file);
        let mut request = AGENT.get(format!("{}/{}", self.endpoint, utf8_percent_encode(&path, ESCAPED)));
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        request.call().map(|response| response.into_body()).map_err(|error| match error {
            ureq::Error::StatusCode(status @ (401 | 403)) => HubError::Denied(status),
            ureq::Error::StatusCode(404) => HubError::Missing,
            ureq::Error::StatusCode(status) => HubError::Status(status),
            error => self.transfer_failed(error),
        })
    }

    fn transfer_failed(&self, cause: impl ToString) -> HubError {
        // Clients can read this message, and a mirror's address may hold a password.
        let endpoint = self.endpoint.rsplit('@').next().unwrap_or_default().to_owned();
        HubError::Transfer { endpoint, cause: cause.to_string() }
    }

    /// Drawn only on a terminal; elsewhere the log lines tell the progress.
    fn progress_bar(&self, file: &HubFile, bytes: Option<u64>) -> ProgressBar {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec}");
        let bar = bytes.map_or_else(ProgressBar::no_length, ProgressBar::new);
        self.progress.add(bar.with_style(style.expect("the template is valid")).with_message(file.to_string()))
    }
}

static AGENT: LazyLock<ureq::Agent> = LazyLock::new(|| {
    ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .user_agent(concat!("tokend/", env!("CARGO_PKG_VERSION")))
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .timeout_resolve(Some(Duration::from_secs(10)))
        .timeout_connect(Some(Duration::from_secs(10)))
        .timeout_recv_response(Some(Duration::from_secs(60)))
        .timeout_recv_body(Some(Duration::from_secs(600)))
        .build()
        .into()
});
