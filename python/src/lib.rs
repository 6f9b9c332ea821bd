//! `tokend._native`: the compiled part of the Python package. `tokend/_native.pyi` gives its types.
//!
//! A call is copied out of Python's objects into a [`request::Request`], and a [`backend::Backend`] runs
//! that without the GIL, in this process or through a server. Results stay in Rust's memory until an
//! attribute asks for them.

mod answer;
mod backend;
mod chunk;
mod encoding;
mod error;
mod flat;
mod items;
mod json;
mod local;
mod remote;
mod request;
mod threads;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;
    use std::process::ExitCode;

    use pyo3::prelude::*;
    use tokend::internal::{Source, run_with};

    #[pymodule_export]
    use crate::{backend::Backend, encoding::Encoding, items::ArrowStrings, remote::Connection};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `tokend` command, and tells whether it succeeded.
    #[pyfunction]
    fn run_command(py: Python, arguments: Vec<OsString>) -> bool {
        py.detach(|| run_with(arguments) == ExitCode::SUCCESS)
    }

    /// Whether a model of the config folder, or else a built-in one, has this name.
    #[pyfunction]
    fn is_configured(name: &str, config: Option<PathBuf>) -> bool {
        Source::new(config, None).has(name)
    }
}
