//! The command's variables: the person's, without their credentials.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
};

/// They lead to a credential, or to a program that hands one out.
const CREDENTIAL_ROUTES: [&str; 8] = [
    "SSH_AUTH_SOCK",
    "SSH_AGENT_PID",
    "SSH_ASKPASS",
    "GIT_ASKPASS",
    "GIT_SSH",
    "GIT_SSH_COMMAND",
    "GNOME_KEYRING_CONTROL",
    "DBUS_SESSION_BUS_ADDRESS",
];
/// The gateway's settings hold its secrets, and the editor's lead to its own sign-in.
const DROPPED_PREFIXES: [&str; 2] = ["NOVO_", "VSCODE_GIT_"];
const GITHUB_WORDS: [&str; 2] = ["GH", "GITHUB"];
const SECRET_WORDS: [&str; 5] = ["TOKEN", "PAT", "SECRET", "KEY", "PASSWORD"];
const TOKEN_PREFIXES: [&str; 12] = [
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "novo_admin_",
    "novo_approver_",
    "novo_agent_",
    "novo_run_",
    "novo_person_",
    "novo_refresh_",
];
/// A shorter text is a word rather than a secret, and could be part of any value by chance.
const MIN_SECRET_BYTES: usize = 20;
const PROXIES: [&str; 3] = ["http_proxy", "https_proxy", "all_proxy"];

#[derive(Debug, Clone)]
pub(crate) struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub(crate) fn current() -> Self {
        Self(std::env::vars_os().collect())
    }

    /// Drops each variable that is named like a credential, and each that holds one under any name.
    pub(crate) fn without_credentials(&self) -> Self {
        let text = |value: &OsString| value.to_string_lossy().into_owned();
        let named = self.0.iter().filter(|(name, _)| names_github_secret(&text(name)));
        let secrets: Vec<_> = named
            .map(|(_, value)| text(value))
            .filter(|value| value.len() >= MIN_SECRET_BYTES && !value.starts_with('/'))
            .collect();
        let is_credential = |name: &str, value: &str| {
            CREDENTIAL_ROUTES.contains(&name)
                || DROPPED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
                || names_github_secret(name)
                || holds_token(value)
                || secrets.iter().any(|secret| value.contains(secret))
                || (name.starts_with("GIT_CONFIG_") && holds_authorization(value))
        };
        let (dropped, mut kept): (BTreeMap<_, _>, _) = self
            .0
            .clone()
            .into_iter()
            .partition(|(name, value)| is_credential(&text(name), &text(value)));
        // Git fails if one of the settings that this counts is missing.
        let is_counted = |name: &str| {
            name.starts_with("GIT_CONFIG_KEY_") || name.starts_with("GIT_CONFIG_VALUE_")
        };
        if dropped.keys().any(|name| is_counted(&text(name))) {
            kept.remove(OsStr::new("GIT_CONFIG_COUNT"));
        }
        Self(kept)
    }

    /// Git skips any proxy for a host that `NO_PROXY` lists, and would then miss the relay.
    pub(crate) fn keep_proxy_for(&mut self, host: &str) {
        for name in ["NO_PROXY", "no_proxy"] {
            let Some(list) = self.get(name).map(|list| list.to_string_lossy().into_owned()) else {
                continue;
            };
            if list.trim() == "*" {
                // For other programs, no proxy at all means the same.
                self.0.retain(|name, _| {
                    !PROXIES.iter().any(|proxy| name.eq_ignore_ascii_case(proxy))
                });
            }
            let covers = |entry: &str| {
                let domain = entry.trim_start_matches(['*', '.']).to_ascii_lowercase();
                domain.is_empty() || host == domain || host.ends_with(&format!(".{domain}"))
            };
            let others: Vec<_> = list.split([',', ' ']).filter(|entry| !covers(entry)).collect();
            self.set(name, others.join(","));
        }
    }

    /// None if it is unset or empty.
    pub(crate) fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.0.remove(OsStr::new(name));
    }

    pub(crate) fn variables(&self) -> &BTreeMap<OsString, OsString> {
        &self.0
    }
}

fn names_github_secret(name: &str) -> bool {
    let has = |words: &[&str]| {
        name.split('_').any(|part| words.iter().any(|word| part.eq_ignore_ascii_case(word)))
    };
    has(&GITHUB_WORDS) && has(&SECRET_WORDS)
}

/// Whether a token of GitHub's or a key of the gateway's is anywhere in `text`.
pub(crate) fn holds_token(text: &str) -> bool {
    let is_token_byte = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    TOKEN_PREFIXES.iter().any(|prefix| {
        let mut rests = text.split(prefix).skip(1);
        rests.any(|rest| rest.bytes().take_while(is_token_byte).count() >= MIN_SECRET_BYTES)
    })
}

/// Whether `text` has a header of the kind that CI systems put into `http.extraHeader`.
pub(crate) fn holds_authorization(text: &str) -> bool {
    text.to_ascii_lowercase().contains("authorization:")
}

#[cfg(test)]
impl<const N: usize> From<[(&str, &str); N]> for Environment {
    fn from(variables: [(&str, &str); N]) -> Self {
        Self(variables.map(|(name, value)| (name.into(), value.into())).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_dropped_by_its_name_or_its_value() {
        let (token, old_token) = (format!("ghp_{}", "a".repeat(36)), "b".repeat(40));
        let environment = Environment::from([
            ("GH_TOKEN", old_token.as_str()),
            ("COPY", &format!("https://{old_token}@github.com")),
            ("HOMEBREW_GITHUB_API_TOKEN", "x"),
            ("INNOCENT", &format!("Bearer {token}")),
            ("APPROVER", &format!("novo_approver_{}", "c".repeat(64))),
            ("NOVO_MASTER_KEY", "x"),
            ("SSH_AUTH_SOCK", "/agent"),
            ("GIT_CONFIG_COUNT", "1"),
            ("GIT_CONFIG_VALUE_0", "AUTHORIZATION: basic eDp5"),
            ("ANTHROPIC_API_KEY", "the agent's own"),
            ("GITHUB_PATH", "/path"),
            ("PWD", "/src/ghp_notes"),
        ]);
        let kept = environment.without_credentials();
        assert_eq!(kept.0.keys().collect::<Vec<_>>(), ["ANTHROPIC_API_KEY", "GITHUB_PATH", "PWD"]);
    }

    #[test]
    fn no_proxy_stops_covering_the_relays_host_and_nothing_else() {
        let mut listed = Environment::from([
            ("NO_PROXY", "localhost, .com,GitHub.com,hub.com"),
            ("HTTPS_PROXY", "proxy"),
        ]);
        listed.keep_proxy_for("github.com");
        assert_eq!(listed.get("NO_PROXY").unwrap(), "localhost,hub.com");
        assert_eq!(listed.get("HTTPS_PROXY").unwrap(), "proxy");

        let mut all = Environment::from([("no_proxy", "*"), ("HTTPS_PROXY", "proxy")]);
        all.keep_proxy_for("github.com");
        assert_eq!([all.get("no_proxy"), all.get("HTTPS_PROXY")], [None, None]);
    }
}
