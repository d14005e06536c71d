//! Who is asking for a token. Anyone may register, so a client's name is only its own claim.

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use novo_primitives::Name;
use novo_replies::visible;
use novo_signing::Digest;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::{
    DEVICE_GRANT,
    ErrorCode::{InvalidClient, InvalidClientMetadata, InvalidRedirectUri},
    Issuer, OauthError, RedirectUri,
};

/// The client that every gateway knows.
pub const LOGIN_CLIENT_ID: &str = "novo-cli";
/// Of a registration, or of a client's published document.
pub const MAX_METADATA_BYTES: usize = 8 * 1024;
const MAX_CLIENT_ID_BYTES: usize = 2048;
const MAX_REDIRECT_URIS: usize = 10;
const MAX_SHOWN_NAME_BYTES: usize = 100;
const REGISTERED_PREFIX: &str = "client_";
const CHECK_DIGITS: usize = 16;

/// Fetches the documents in which clients describe themselves.
#[async_trait]
pub trait ClientDocuments: Send + Sync {
    /// The body of a 200, of at most [`MAX_METADATA_BYTES`], or why there is none. It follows no
    /// redirect, and reaches no internal address.
    async fn fetch(&self, url: &Url) -> Result<Vec<u8>, String>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Client {
    pub id: String,
    pub name: Name,
    /// The host that publishes its document. Unlike the name, this is proved.
    pub publisher: Option<String>,
    redirect_uris: Vec<RedirectUri>,
}

/// What a `client_id` says by itself.
#[derive(Debug, PartialEq, Eq)]
pub enum ClientId {
    Known(Client),
    /// The rest is in the document at this URL.
    Published(Url),
}

/// The fields of RFC 7591 that are used. It says to ignore the others.
#[derive(Deserialize)]
struct Metadata {
    client_id: Option<String>,
    client_name: Option<String>,
    #[serde(default)]
    redirect_uris: Vec<String>,
    #[serde(default)]
    grant_types: Vec<String>,
}

impl Metadata {
    fn parse(json: &[u8]) -> Result<Self, OauthError> {
        let is_readable = json.len() <= MAX_METADATA_BYTES && json.trim_ascii().starts_with(b"{");
        is_readable.then(|| serde_json::from_slice(json).ok()).flatten().ok_or_else(|| {
            InvalidClientMetadata.because(format!(
                "a client's metadata is a JSON object of at most {MAX_METADATA_BYTES} bytes, with \
                 `client_name` and a list of `redirect_uris`"
            ))
        })
    }
}

impl ClientId {
    pub fn parse(issuer: Issuer<'_>, id: &str) -> Result<Self, OauthError> {
        let parsed = match id {
            _ if id.len() > MAX_CLIENT_ID_BYTES => None,
            LOGIN_CLIENT_ID => {
                let redirect = ["http://127.0.0.1/callback".to_owned()];
                Some(Self::Known(Client::new(id.to_owned(), Some("novo login"), &redirect)?))
            }
            _ if id.starts_with("https:") => document_url(id).map(Self::Published),
            _ => Client::registered(issuer, id).map(Self::Known),
        };
        parsed.ok_or_else(|| {
            InvalidClient.because("this gateway does not know the client. It must register again")
        })
    }

    pub async fn resolve(self, documents: &dyn ClientDocuments) -> Result<Client, OauthError> {
        match self {
            Self::Known(client) => Ok(client),
            Self::Published(url) => {
                let document = documents.fetch(&url).await.map_err(|cause| {
                    InvalidClient.because(format!("the client's document cannot be read: {cause}"))
                })?;
                Client::published(&url, &document)
            }
        }
    }
}

/// It must be written as a parser would write it, which rules out `..` and other disguises.
fn document_url(id: &str) -> Option<Url> {
    Url::parse(id).ok().filter(|url| {
        let has_user = !url.username().is_empty() || url.password().is_some();
        url.as_str() == id && url.path() != "/" && url.fragment().is_none() && !has_user
    })
}

impl Client {
    /// Answers a registration. Nothing is stored, so no flood of them can fill or block anything.
    pub fn register(issuer: Issuer<'_>, json: &[u8]) -> Result<Value, OauthError> {
        let Metadata { client_name, redirect_uris, grant_types, .. } = Metadata::parse(json)?;
        let is_on_device = grant_types.iter().any(|grant| grant == DEVICE_GRANT);
        if redirect_uris.is_empty() && !is_on_device {
            return Err(InvalidRedirectUri.because("`redirect_uris` needs at least one entry"));
        }
        let content =
            BASE64_URL_SAFE_NO_PAD.encode(json!([client_name, redirect_uris]).to_string());
        let id = format!("{REGISTERED_PREFIX}{}{content}", check_digits(issuer, &content));
        let client = Self::new(id, client_name.as_deref(), &redirect_uris)?;
        if client.id.len() > MAX_CLIENT_ID_BYTES {
            let reason =
                "the name and the redirect URIs are too long. Keep them within 1,400 bytes";
            return Err(InvalidClientMetadata.because(reason));
        }
        let grants = ["authorization_code", "refresh_token"].into_iter();
        Ok(json!({
            "client_id": client.id,
            "client_name": client.name,
            "redirect_uris": redirect_uris,
            "grant_types": grants.chain(is_on_device.then_some(DEVICE_GRANT)).collect::<Vec<_>>(),
            "response_types": ["code"],
            "token_endpoint_auth_method": "none",
        }))
    }

    /// Whoever builds an id themselves gets what registering would have given: the same checks apply.
    fn registered(issuer: Issuer<'_>, id: &str) -> Option<Self> {
        let (check, content) =
            id.strip_prefix(REGISTERED_PREFIX)?.split_at_checked(CHECK_DIGITS)?;
        let json = BASE64_URL_SAFE_NO_PAD.decode(content).ok()?;
        let (name, redirect_uris): (Option<String>, Vec<String>) =
            serde_json::from_slice(&json).ok()?;
        let client = Self::new(id.to_owned(), name.as_deref(), &redirect_uris).ok()?;
        (check == check_digits(issuer, content)).then_some(client)
    }

    fn published(url: &Url, document: &[u8]) -> Result<Self, OauthError> {
        let Metadata { client_id, client_name, redirect_uris, .. } = Metadata::parse(document)?;
        let id = client_id.filter(|id| id == url.as_str()).ok_or_else(|| {
            InvalidClient.because("the `client_id` in the client's document is not its own URL")
        })?;
        let client = Self::new(id, client_name.as_deref(), &redirect_uris)?;
        Ok(Self { publisher: url.host_str().map(str::to_owned), ..client })
    }

    fn new(id: String, name: Option<&str>, redirect_uris: &[String]) -> Result<Self, OauthError> {
        let name = name.filter(|name| !name.trim().is_empty()).unwrap_or("Unnamed client");
        let name = name
            .parse::<Name>()
            .and_then(|name| visible(name.as_str(), MAX_SHOWN_NAME_BYTES).parse());
        let name =
            name.map_err(|need| InvalidClientMetadata.because(format!("`client_name`: {need}")))?;
        if redirect_uris.len() > MAX_REDIRECT_URIS {
            let reason = format!("a client has {MAX_REDIRECT_URIS} redirect URIs at most");
            return Err(InvalidRedirectUri.because(reason));
        }
        let redirect_uris = redirect_uris.iter().map(|text| RedirectUri::parse(text));
        Ok(Self {
            id,
            name,
            publisher: None,
            redirect_uris: redirect_uris.collect::<Result<_, _>>()?,
        })
    }

    /// A client with one redirect URI need not name it.
    pub(crate) fn redirect_uri(&self, asked: Option<&str>) -> Result<RedirectUri, OauthError> {
        let admitted = match (asked, &self.redirect_uris[..]) {
            (None, [only]) => Some(only.clone()),
            (None, _) => None,
            (Some(asked), own) => RedirectUri::parse(asked)
                .ok()
                .filter(|asked| own.iter().any(|own| own.admits(asked))),
        };
        admitted.ok_or_else(|| {
            InvalidRedirectUri.because("`redirect_uri` is not one that the client registered")
        })
    }
}

/// They tell an id that was damaged or is another gateway's. They are no signature.
fn check_digits(issuer: Issuer<'_>, content: &str) -> String {
    let digest = Digest::of_parts(&[issuer.0.as_bytes(), content.as_bytes()]);
    digest.to_string()[..CHECK_DIGITS].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ISSUER: Issuer<'static> = Issuer("https://novo.test");
    const DONE: &str = "https://app.test/done";

    fn register(metadata: &Value) -> Result<String, OauthError> {
        let reply = Client::register(ISSUER, metadata.to_string().as_bytes())?;
        Ok(reply["client_id"].as_str().unwrap().to_owned())
    }

    #[test]
    fn an_id_gives_back_its_registration_only_whole_and_at_its_own_gateway() {
        let id = register(&json!({"client_name": "App\u{202e}", "redirect_uris": [DONE]})).unwrap();
        let Ok(ClientId::Known(client)) = ClientId::parse(ISSUER, &id) else { panic!("{id}") };
        assert!(client.name.as_str().starts_with("App") && client.name.as_str().is_ascii());
        assert_eq!(client.redirect_uri(None).unwrap().as_str(), DONE);
        assert!(ClientId::parse(Issuer("https://other.test"), &id).is_err());
        for end in 0..id.len() {
            assert!(ClientId::parse(ISSUER, &id[..end]).is_err());
        }
    }

    #[test]
    fn a_registration_past_a_limit_is_refused() {
        let long = |bytes| format!("{DONE}/{}", "a".repeat(bytes));
        assert!(register(&json!({"redirect_uris": [long(1350)]})).is_ok());
        for metadata in [
            json!({}),
            json!([null, null, [DONE]]),
            json!({"redirect_uris": DONE}),
            json!({"redirect_uris": vec![DONE; MAX_REDIRECT_URIS + 1]}),
            json!({"redirect_uris": [long(1600)]}),
            json!({"redirect_uris": [DONE], "client_name": "a".repeat(201)}),
            json!({"redirect_uris": [DONE], "logo_uri": long(MAX_METADATA_BYTES)}),
        ] {
            assert!(register(&metadata).is_err(), "{metadata}");
        }
    }

    #[test]
    fn a_document_must_be_at_a_plain_https_url_and_name_that_url() {
        for id in [
            "http://app.test/client",
            "https://app.test/",
            "https://app.test/a/../client",
            "https://user@app.test/client",
            "https://app.test/client#part",
        ] {
            assert!(ClientId::parse(ISSUER, id).is_err(), "{id}");
        }
        let url = document_url("https://app.test/client").unwrap();
        let read = |id: &str| {
            let document = json!({"client_id": id, "redirect_uris": [DONE]}).to_string();
            Client::published(&url, document.as_bytes())
        };
        assert_eq!(read(url.as_str()).unwrap().publisher.as_deref(), Some("app.test"));
        assert!(read("https://other.test/client").is_err());
    }
}
