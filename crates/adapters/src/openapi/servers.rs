//! Which URL each operation's path is added to.

use novo_tools::visible;
use serde_json::Value;
use url::{Origin, Url};

use super::{ImportError, METHODS, request::fill, style::text};
use crate::{Endpoint, HttpConnection, schema::list};

/// How many entries of one `servers` list are looked at.
const MAX_SERVERS: usize = 16;
const MAX_TEMPLATE_BYTES: usize = 2_048;
const MAX_VARIABLE_BYTES: usize = 256;
const MAX_QUOTED_BYTES: usize = 200;

pub(super) struct Servers {
    /// Where an operation without a server of its own goes.
    base: Url,
    /// The description's own servers, for each of which `base` stands.
    declared: Vec<Url>,
    allowed_origins: Vec<Origin>,
}

impl Servers {
    pub(super) fn new(document: &Value, connection: &HttpConnection) -> Result<Self, ImportError> {
        let spec_url = connection.spec_url.as_ref().map(Endpoint::as_url);
        let base_url = connection.base_url.as_ref().map(Endpoint::as_url);
        let allowed = connection.allowed_origins.iter().flatten();
        let allowed_origins: Vec<_> = allowed.map(|each| each.as_url().origin()).collect();
        let resolved = |server: &str| absolute(server, spec_url.or(base_url));
        let written = root_servers(document, spec_url);
        let declared: Vec<_> = written.iter().filter_map(|server| resolved(server)).collect();
        if let Some(base) = base_url {
            return Ok(Self { base: base.clone(), declared, allowed_origins });
        }
        let implied = list(&document["servers"]).is_empty().then_some("/");
        let base = written.first().map(String::as_str).or(implied).and_then(resolved);
        let base = base.ok_or(ImportError::NoServer)?;
        // Whoever can edit a fetched description must not be able to choose where the Secret goes.
        let is_foreign = spec_url.is_some_and(|url| url.origin() != base.origin());
        if connection.auth.is_some() && is_foreign && !allowed_origins.contains(&base.origin()) {
            return Err(ImportError::ForeignServer);
        }
        Ok(Self { base, declared, allowed_origins })
    }

    pub(super) fn base(&self) -> &Url {
        &self.base
    }

    /// The first server of an operation that the connection may reach.
    pub(super) fn of(&self, item: &Value, operation: &Value) -> Result<Url, String> {
        let own = own_servers(item, operation);
        if own.is_empty() {
            return Ok(self.base.clone());
        }
        let root = self.declared.first().unwrap_or(&self.base);
        let own = own.iter().take(MAX_SERVERS).filter_map(filled);
        let own: Vec<_> = own.filter_map(|server| absolute(&server, Some(root))).collect();
        let first = own.first().ok_or("its own server is not an http or https URL")?;
        own.iter().find_map(|server| self.reaching(server)).ok_or_else(|| {
            let origin = first.origin().ascii_serialization();
            let origin = visible(&origin, MAX_QUOTED_BYTES);
            format!("its own server is on `{origin}`; add that to `allowedOrigins` to call it")
        })
    }

    fn reaching(&self, server: &Url) -> Option<Url> {
        let roots = self.declared.iter().filter(|root| root.origin() == server.origin());
        let Some(root) = roots.max_by_key(|root| below(root, server).map(|_| path(root).len()))
        else {
            let origin = server.origin();
            let is_allowed = origin == self.base.origin() || self.allowed_origins.contains(&origin);
            return is_allowed.then(|| server.clone());
        };
        // `base` may be a proxy that puts a prefix before each of the API's paths.
        let moved = if let Some(rest) = below(root, server) {
            format!("{}{rest}", path(&self.base))
        } else {
            let prefix = path(&self.base).strip_suffix(path(root)).unwrap_or_default();
            format!("{prefix}{}", path(server))
        };
        let mut url = self.base.clone();
        url.set_path(&moved);
        Some(url)
    }
}

fn path(url: &Url) -> &str {
    url.path().trim_end_matches('/')
}

/// What the path of `server` adds to that of `root`, if it lies at or below it.
fn below<'a>(root: &Url, server: &'a Url) -> Option<&'a str> {
    path(server).strip_prefix(path(root)).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn absolute(server: &str, base: Option<&Url>) -> Option<Url> {
    let url = Url::options().base_url(base).parse(server).ok()?;
    Some(Endpoint::try_from(String::from(url)).ok()?.as_url().clone())
}

fn own_servers<'a>(item: &'a Value, operation: &'a Value) -> &'a [Value] {
    match list(&operation["servers"]) {
        [] => list(&item["servers"]),
        own => own,
    }
}

/// The servers of the description as a whole, which may be relative to its own URL.
fn root_servers(document: &Value, spec_url: Option<&Url>) -> Vec<String> {
    let base_path = document["basePath"].as_str();
    if let Some(host) = document["host"].as_str() {
        let scheme = match list(&document["schemes"]) {
            [] => spec_url.map_or("https", Url::scheme),
            schemes if schemes.iter().any(|scheme| scheme == "https") => "https",
            _ => "http",
        };
        return vec![format!("{scheme}://{host}{}", base_path.unwrap_or_default())];
    }
    let servers = match list(&document["servers"]) {
        [] => servers_in_place_of_the_roots(document),
        servers => servers,
    };
    let servers = servers.iter().take(MAX_SERVERS).filter_map(filled);
    servers.chain(base_path.map(str::to_owned)).collect()
}

/// Where every operation names a server, those of the first count as the description's.
fn servers_in_place_of_the_roots(document: &Value) -> &[Value] {
    let items = document["paths"].as_object().into_iter().flat_map(serde_json::Map::values);
    let mut lists = items.flat_map(|item| {
        let operations = METHODS.into_iter().filter_map(move |(key, _)| item.get(key));
        operations.map(move |operation| own_servers(item, operation))
    });
    let first = lists.next().unwrap_or_default();
    if lists.all(|own| !own.is_empty()) { first } else { &[] }
}

/// A server's URL with the default of each variable. None if one has no default.
fn filled(server: &Value) -> Option<String> {
    let template = server["url"].as_str().filter(|url| url.len() <= MAX_TEMPLATE_BYTES)?;
    let url = fill(template, |name| {
        let variable = &server["variables"][name];
        let value = variable.get("default").or_else(|| list(&variable["enum"]).first());
        let value = value.filter(|value| !value.is_array() && !value.is_object()).map(text);
        let value = value.filter(|value| value.len() <= MAX_VARIABLE_BYTES);
        value.map(String::from).ok_or(())
    });
    url.ok()
}
