//! The request that a client sends a person's browser with, and the reply that goes back.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use url::Url;

use crate::{
    Client,
    ErrorCode::{AccessDenied, InvalidRequest, UnsupportedResponseType},
    Issuer, OauthError, Parameters, RedirectUri,
};

const CHALLENGE_BYTES: usize = 32;

/// A request that a person may be asked to allow.
#[derive(Debug)]
pub struct AuthorizationRequest {
    pub client: Client,
    pub(crate) challenge: String,
    way_back: WayBack,
}

#[derive(Debug)]
struct WayBack {
    uri: RedirectUri,
    state: Option<String>,
    issuer: String,
}

/// Why a request is not put to a person.
#[derive(Debug)]
pub struct Rejection {
    pub error: OauthError,
    /// Where the client hears of it, if that is on loopback. Anyone may register, so a redirect to
    /// any other place would lend the gateway's address to every link.
    pub redirect: Option<Box<Url>>,
}

impl From<OauthError> for Rejection {
    fn from(error: OauthError) -> Self {
        Self { error, redirect: None }
    }
}

impl AuthorizationRequest {
    /// `client` is the one that the parameters name.
    pub fn read(
        issuer: Issuer<'_>,
        client: Client,
        parameters: &Parameters,
    ) -> Result<Self, Rejection> {
        let way_back = WayBack {
            uri: client.redirect_uri(parameters.optional("redirect_uri")?)?,
            state: parameters.optional("state")?.map(str::to_owned),
            issuer: issuer.0.to_owned(),
        };
        match issuer.check_resource(parameters).and_then(|()| challenge_of(parameters)) {
            Ok(challenge) => Ok(Self { client, challenge, way_back }),
            Err(error) => {
                let redirect = way_back.uri.is_loopback().then(|| way_back.refusing(&error).into());
                Err(Rejection { error, redirect })
            }
        }
    }

    pub fn redirect_uri(&self) -> &RedirectUri {
        &self.way_back.uri
    }

    /// Where the browser goes once the person has allowed it.
    pub fn allowed(&self, code: &str) -> Url {
        self.way_back.with(vec![("code", code)])
    }

    pub fn denied(&self) -> Url {
        self.way_back.refusing(&AccessDenied.because("the person did not allow it"))
    }
}

fn challenge_of(parameters: &Parameters) -> Result<String, OauthError> {
    if parameters.required("response_type")? != "code" {
        return Err(UnsupportedResponseType.because("`response_type` must be `code`"));
    }
    let is_s256 = parameters.optional("code_challenge_method")? == Some("S256");
    let is_digest = |text: &&str| {
        BASE64_URL_SAFE_NO_PAD.decode(text).is_ok_and(|bytes| bytes.len() == CHALLENGE_BYTES)
    };
    let challenge = parameters.optional("code_challenge")?.filter(is_digest).filter(|_| is_s256);
    challenge.map(str::to_owned).ok_or_else(|| {
        InvalidRequest
            .because("the client must use PKCE, with a `code_challenge` of the method S256")
    })
}

impl WayBack {
    fn refusing(&self, error: &OauthError) -> Url {
        self.with(vec![
            ("error", error.code.into()),
            ("error_description", error.description.as_str()),
        ])
    }

    fn with<'a>(&'a self, mut pairs: Vec<(&'a str, &'a str)>) -> Url {
        pairs.extend(self.state.as_deref().map(|state| ("state", state)));
        pairs.push(("iss", &self.issuer));
        self.uri.with(&pairs)
    }
}
