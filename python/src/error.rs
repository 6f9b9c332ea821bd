//! An error with one of the API's codes. `tokend/_errors.py` chooses the class of its exception.

use pyo3::prelude::*;
use tokend::internal::{ClientError, EmbeddedError, Response, ServerError};

pub type Result<T> = std::result::Result<T, Error>;

pub enum Error {
    Api {
        code: String,
        message: String,
        /// The index of the item that it is about, if it is about one item of a batch.
        index: Option<usize>,
    },
    /// What a signal handler raised, such as `KeyboardInterrupt`.
    Interrupted(PyErr),
}

impl Error {
    pub fn new(code: &str, message: impl ToString) -> Self {
        Self::Api { code: code.into(), message: message.to_string(), index: None }
    }

    pub fn about(self, index: Option<usize>) -> Self {
        match self {
            Self::Api { code, message, .. } => Self::Api { code, message, index },
            interrupted => interrupted,
        }
    }

    /// What an answer with a status other than 200 means.
    pub fn refusal(response: &Response) -> Self {
        ServerError::of(response).map_or_else(|| Self::bad_answer(response.status()), Self::from)
    }

    /// For an answer that did not come from tokend, or that something on the way has changed.
    pub fn bad_answer(cause: impl ToString) -> Self {
        Self::new("bad_answer", format!("the response is not that of a tokend server: {}", cause.to_string()))
    }
}

impl From<EmbeddedError> for Error {
    fn from(EmbeddedError { code, message, item }: EmbeddedError) -> Self {
        Self::Api { code: code.into(), message, index: item }
    }
}

impl From<ServerError> for Error {
    fn from(ServerError { code, message }: ServerError) -> Self {
        Self::Api { code, message, index: None }
    }
}

impl From<ClientError> for Error {
    fn from(ClientError { server, cause, code, gave_up_after }: ClientError) -> Self {
        let patience = gave_up_after.map(|time| format!("; gave up after retry_seconds={}", time.as_secs_f64()));
        let message = format!("{server}: {cause}{}", patience.unwrap_or_default());
        Self::new(code.as_deref().unwrap_or("unreachable"), message)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::bad_answer(error)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Interrupted(exception) => exception,
            Error::Api { code, message, index } => Python::attach(|py| {
                let make = || py.import("tokend._errors")?.call_method1("from_code", (code, message, index));
                make().map_or_else(|failure| failure, Self::from_value)
            }),
        }
    }
}
