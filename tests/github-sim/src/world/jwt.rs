//! Verifies the App's JWT.

use base64::prelude::*;
use serde_json::Value;

use super::World;
use crate::crypto::AppKey;

const MAX_LIFETIME_SECONDS: i64 = 600;
const UNDECODABLE: &str = "A JSON web token could not be decoded";
// Clients recognise clock skew by these texts, so they are GitHub's own.
const BAD_ISSUE_TIME: &str = "'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued";
const EXPIRED: &str = "'Expiration time' claim ('exp') must be a numeric value representing the future time at \
     which the assertion expires";
const EXPIRES_TOO_LATE: &str = "'Expiration time' claim ('exp') is too far in the future";

impl World {
    /// The error is the message of the 401.
    pub(super) fn verify_jwt(&self, jwt: &str) -> Result<(), &'static str> {
        let claims = signed_claims(jwt, &self.app.key).ok_or(UNDECODABLE)?;
        let app = &self.app.credentials;
        let issuer = &claims["iss"];
        if *issuer != app.id && *issuer != app.id.to_string().as_str() && *issuer != app.client_id {
            return Err(UNDECODABLE);
        }
        let now = self.now();
        claims["iat"].as_i64().filter(|&issued| issued <= now).ok_or(BAD_ISSUE_TIME)?;
        let expiry = claims["exp"].as_i64().filter(|&expiry| expiry > now).ok_or(EXPIRED)?;
        if expiry > now + MAX_LIFETIME_SECONDS { Err(EXPIRES_TOO_LATE) } else { Ok(()) }
    }
}

fn signed_claims(jwt: &str, key: &AppKey) -> Option<Value> {
    let decode = |part| BASE64_URL_SAFE_NO_PAD.decode(part).ok();
    let parse = |part| serde_json::from_slice::<Value>(&decode(part)?).ok();
    let (message, signature) = jwt.rsplit_once('.')?;
    let (header, claims) = message.split_once('.')?;
    let valid =
        parse(header)?["alg"] == "RS256" && key.signed(message.as_bytes(), &decode(signature)?);
    parse(claims).filter(|_| valid)
}
