//! Which parameters are credentials, and whether the connection sends those that are required.

use std::collections::HashSet;

use novo_tools::visible;
use serde_json::{Map, Value};
use url::Url;

use super::resolve;
use crate::{
    Auth, AuthMethod,
    resource::Slot,
    schema::{list, shortened},
};

/// Names that mean a credential even where no security scheme says so, without `-` and `_`.
const CREDENTIAL_NAMES: [&str; 6] =
    ["accesstoken", "apikey", "apitoken", "authorization", "xapikey", "xauthtoken"];
/// A parameter called `token` is a credential only if its description has one of these.
const CREDENTIAL_PHRASES: [&str; 8] = [
    "access token",
    "api key",
    "api token",
    "auth token",
    "authentication token",
    "authorization token",
    "bearer",
    "oauth",
];
/// How many of an operation's alternatives, and of the schemes in one, are looked at.
const MAX_REQUIREMENTS: usize = 32;
const MAX_NAME_BYTES: usize = 200;

pub(super) struct Security<'a> {
    document: &'a Value,
    /// What each request of the connection carries.
    sent: HashSet<Slot>,
    /// The API keys of the security schemes.
    declared: HashSet<Slot>,
}

impl<'a> Security<'a> {
    pub(super) fn new(document: &'a Value, auth: Option<&Auth>, base_url: &Url) -> Self {
        let in_url = base_url.query_pairs().map(|(name, _)| Slot::Query(name.into()));
        let sent = auth.into_iter().flat_map(Auth::methods).map(AuthMethod::slot).chain(in_url);
        let schemes = schemes(document).as_object().into_iter().flat_map(Map::values);
        let declared = schemes.filter_map(|scheme| key_of(resolve(document, scheme).ok()?));
        Self { document, sent: sent.collect(), declared: declared.collect() }
    }

    /// Whether the parameter or form field at `slot` is not the model's to fill.
    pub(super) fn is_credential(&self, slot: &Slot, declaration: &Value) -> bool {
        if self.sent.contains(slot) || self.declared.contains(slot) {
            return true;
        }
        let name = plain_name(slot);
        if name != "token" {
            return CREDENTIAL_NAMES.contains(&name.as_str()) || *slot == Slot::header("cookie");
        }
        let description = declaration["description"].as_str().unwrap_or_default();
        let description = shortened(description, MAX_NAME_BYTES).to_ascii_lowercase();
        (description.is_empty() && matches!(slot, Slot::Header(_)))
            || CREDENTIAL_PHRASES.iter().any(|phrase| description.contains(phrase))
    }

    /// The names that no value may add to a query.
    pub(super) fn query_keys(&self) -> impl Iterator<Item = &str> {
        self.sent.iter().filter_map(|slot| match slot {
            Slot::Query(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// What a call of `operation` would go without. `required` is its credential parameters.
    pub(super) fn missing(&self, operation: &Value, required: &[Slot]) -> Option<String> {
        let alternatives = list(operation.get("security").unwrap_or(&self.document["security"]));
        let lacking = alternatives.iter().take(MAX_REQUIREMENTS).map(|alternative| {
            let names = alternative.as_object().into_iter().flat_map(Map::keys);
            let slots = names.take(MAX_REQUIREMENTS).filter_map(|name| self.slot_of_scheme(name));
            slots.filter(|slot| !self.sends(slot)).collect::<Vec<_>>()
        });
        let mut lacking = lacking.min_by_key(Vec::len).unwrap_or_default();
        // APIs that take a token as a parameter take it as a bearer too.
        let has_bearer = self.sends(&Slot::authorization());
        for slot in required.iter().take(MAX_REQUIREMENTS) {
            let is_token = matches!(plain_name(slot).as_str(), "token" | "accesstoken");
            let is_replaced = has_bearer && is_token && !self.declared.contains(slot);
            if !(self.sends(slot) || is_replaced || lacking.contains(slot)) {
                lacking.push(slot.clone());
            }
        }
        let names: Vec<_> = lacking.iter().map(ToString::to_string).collect();
        (!names.is_empty()).then(|| visible(&names.join(" and "), 2 * MAX_NAME_BYTES).into())
    }

    fn sends(&self, slot: &Slot) -> bool {
        let cookies = Slot::header("cookie");
        self.sent.contains(slot)
            || (matches!(slot, Slot::Cookie(_)) && self.sent.contains(&cookies))
            || (*slot == cookies && self.sent.iter().any(|sent| matches!(sent, Slot::Cookie(_))))
    }

    /// None for a scheme that is not defined, or that no part of a request can satisfy.
    fn slot_of_scheme(&self, name: &str) -> Option<Slot> {
        let scheme = resolve(self.document, &schemes(self.document)[name]).ok()?;
        match scheme["type"].as_str()? {
            "http" | "basic" | "oauth2" | "openIdConnect" => Some(Slot::authorization()),
            _ => key_of(scheme),
        }
    }
}

fn schemes(document: &Value) -> &Value {
    document.get("securityDefinitions").unwrap_or(&document["components"]["securitySchemes"])
}

fn key_of(scheme: &Value) -> Option<Slot> {
    let name = scheme["name"].as_str().filter(|name| name.len() <= MAX_NAME_BYTES)?;
    slot(scheme["in"].as_str().filter(|_| scheme["type"] == "apiKey")?, name)
}

/// Servers read a form's fields as they read the query's.
pub(super) fn slot(place: &str, name: &str) -> Option<Slot> {
    match place {
        "header" => Some(Slot::header(name)),
        "query" | "formData" => Some(Slot::Query(name.to_owned())),
        "cookie" => Some(Slot::Cookie(name.to_owned())),
        _ => None,
    }
}

fn plain_name(slot: &Slot) -> String {
    let (Slot::Header(name) | Slot::Query(name) | Slot::Cookie(name)) = slot;
    name.to_ascii_lowercase().replace(['-', '_'], "")
}
