use std::io;

/// Why the command was not started, or could not be followed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("NOVO_API_KEY is not a key")]
    MalformedKey,
    #[error("{0}")]
    NoCredential(String),
    #[error("no answer from the gateway at {url}: {cause}. Start `novo serve`, or set NOVO_URL")]
    Unreachable { url: String, cause: String },
    #[error("the gateway refused: {0}")]
    Refused(String),
    #[error("{0} does not answer as a gateway of this version. Check NOVO_URL, or upgrade it")]
    NotAGateway(String),
    #[error("git cannot read its settings: {0}")]
    GitSettings(String),
    #[error("cannot {action}")]
    Io { action: &'static str, source: io::Error },
}

impl Error {
    /// For `map_err`. `action` continues the word "cannot".
    pub(crate) fn cannot(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, source }
    }
}
