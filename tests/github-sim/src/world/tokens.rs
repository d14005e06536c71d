//! Installation tokens, user tokens and one-time codes.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::World;
use crate::{Delivery, TokenScope, crypto::random_text};

const INSTALLATION_TOKEN_LENGTH: usize = 520;
const CODE_LIFETIME_SECONDS: i64 = 600;
const INSTALLATION_TOKEN_SECONDS: i64 = 3600;
const USER_TOKEN_SECONDS: i64 = 28_800;
const REFRESH_TOKEN_SECONDS: i64 = 15_897_600;
/// Past this many tokens for one person, GitHub revokes the oldest.
const MAX_TOKENS_PER_USER: usize = 10;

/// How long a new installation token is refused while it "replicates".
#[derive(Clone, Copy, Debug)]
pub enum Lag {
    /// For its first requests.
    Requests(u32),
    /// For this much real time.
    Time(Duration),
}

#[derive(Clone)]
pub(crate) enum Holder {
    Installation(TokenScope),
    User(u64),
}

pub(crate) struct Token {
    pub(crate) holder: Holder,
    pub(crate) expires_at: i64,
    serial: u64,
    issued: Instant,
    lag: Option<(Lag, u16)>,
}

impl Token {
    /// The status that refuses this use of the token, while it lags.
    pub(crate) fn lagging(&mut self) -> Option<u16> {
        match self.lag.as_mut()? {
            (Lag::Requests(left), status) => {
                *left = left.checked_sub(1)?;
                Some(*status)
            }
            (Lag::Time(lag), status) => (self.issued.elapsed() < *lag).then_some(*status),
        }
    }

    fn belongs_to(&self, user: u64) -> bool {
        matches!(self.holder, Holder::User(holder) if holder == user)
    }
}

pub(crate) struct Code {
    pub(crate) user: u64,
    pub(crate) expires_at: i64,
    pub(crate) redirect_uri: String,
    pub(crate) challenge: Option<String>,
}

struct Refresh {
    user: u64,
    access_token: String,
    expires_at: i64,
}

#[derive(Default)]
pub(crate) struct Tokens {
    /// Dead tokens stay, so that the log can still say whose they were.
    pub(crate) issued: HashMap<String, Token>,
    refresh: HashMap<String, Refresh>,
    pub(crate) codes: HashMap<String, Code>,
    /// Codes of the App manifest flow, with their expiry and manifest.
    pub(crate) manifests: HashMap<String, (i64, Value)>,
    pub(crate) lag: Option<(Lag, u16)>,
}

impl Tokens {
    pub(crate) fn kill(&mut self, doomed: impl Fn(&Token) -> bool) {
        for token in self.issued.values_mut().filter(|token| doomed(token)) {
            token.expires_at = i64::MIN;
        }
    }

    pub(crate) fn revoke(&mut self, text: &str) {
        if let Some(token) = self.issued.get_mut(text) {
            token.expires_at = i64::MIN;
        }
    }

    pub(crate) fn live_for_installations(&self, now: i64) -> usize {
        let live = self.issued.values().filter(|token| token.expires_at > now);
        live.filter(|token| matches!(token.holder, Holder::Installation(_))).count()
    }
}

impl World {
    fn issue(&mut self, text: &str, holder: Holder, expires_at: i64, lag: Option<(Lag, u16)>) {
        let token =
            Token { holder, expires_at, serial: self.next_id(), issued: Instant::now(), lag };
        self.tokens.issued.insert(text.into(), token);
    }

    /// Returns the token and its expiry.
    pub(crate) fn mint(&mut self, scope: TokenScope) -> (String, i64) {
        let [header, claims, more] = [36, 200, 100].map(random_text);
        let prefix = format!("ghs_{}_{header}.{claims}-{more}.", self.app.credentials.id);
        let text = self.new_secret(&prefix, INSTALLATION_TOKEN_LENGTH - prefix.len());
        let expires_at = self.now() + INSTALLATION_TOKEN_SECONDS;
        self.issue(&text, Holder::Installation(scope), expires_at, self.tokens.lag);
        (text, expires_at)
    }

    pub(crate) fn issue_code(
        &mut self,
        user: u64,
        redirect_uri: String,
        challenge: Option<String>,
    ) -> String {
        let code = self.new_secret("", 20);
        let expires_at = self.now() + CODE_LIFETIME_SECONDS;
        self.tokens.codes.insert(code.clone(), Code { user, expires_at, redirect_uri, challenge });
        code
    }

    /// Returns the fields of the OAuth reply.
    pub(crate) fn issue_user_token(&mut self, user: u64) -> Value {
        let now = self.now();
        let (access_token, refresh_token) =
            (self.new_secret("ghu_", 36), self.new_secret("ghr_", 76));
        self.issue(&access_token, Holder::User(user), now + USER_TOKEN_SECONDS, None);
        self.revoke_surplus_tokens(user);
        self.quirks.authorize(user);
        let reply = json!({
            "access_token": access_token,
            "scope": "",
            "token_type": "bearer",
            "expires_in": USER_TOKEN_SECONDS,
            "refresh_token": refresh_token,
            "refresh_token_expires_in": REFRESH_TOKEN_SECONDS,
        });
        let refresh = Refresh { user, access_token, expires_at: now + REFRESH_TOKEN_SECONDS };
        self.tokens.refresh.insert(refresh_token, refresh);
        reply
    }

    fn revoke_surplus_tokens(&mut self, user: u64) {
        let now = self.now();
        let live = self
            .tokens
            .issued
            .iter()
            .filter(|(_, token)| token.belongs_to(user) && token.expires_at > now);
        let live: Vec<_> = live.map(|(text, token)| (token.serial, text.clone())).collect();
        if let Some((_, oldest)) = live.iter().min().filter(|_| live.len() > MAX_TOKENS_PER_USER) {
            self.tokens.revoke(oldest);
            self.tokens.refresh.retain(|_, refresh| refresh.access_token != *oldest);
        }
    }

    /// Uses up a refresh token, and with it the access token that it came with.
    pub(crate) fn refresh_user_token(&mut self, refresh_token: &str) -> Option<Value> {
        let refresh = self
            .tokens
            .refresh
            .remove(refresh_token)
            .filter(|refresh| refresh.expires_at > self.now())?;
        self.tokens.revoke(&refresh.access_token);
        Some(self.issue_user_token(refresh.user))
    }

    pub(crate) fn revoke_authorization(&mut self, user: u64) {
        self.tokens.kill(|token| token.belongs_to(user));
        self.tokens.refresh.retain(|_, refresh| refresh.user != user);
        self.tokens.codes.retain(|_, code| code.user != user);
        self.quirks.sso_authorizations.remove(&user);
        let payload = json!({"action": "revoked", "sender": self.user_json(user)});
        self.send_webhook(Delivery::new("github_app_authorization", payload));
    }
}
