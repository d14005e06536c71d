//! What a client sends to the token endpoint.

use std::ops::RangeInclusive;

use novo_signing::{Digest, pkce_challenge};

use crate::{
    ErrorCode::{InvalidGrant, InvalidRequest, UnsupportedGrantType},
    Issuer, OauthError, Parameters, RefreshToken,
};

pub const DEVICE_GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";
const VERIFIER_BYTES: RangeInclusive<usize> = 43..=128;

pub struct TokenRequest {
    /// Of the `client_id`.
    pub client: Digest,
    pub grant: Grant,
}

pub enum Grant {
    Code { code: Digest, proof: Proof },
    Refresh(RefreshToken),
}

/// What shows that a code is the sender's own.
pub enum Proof {
    Verifier {
        /// Computed from the verifier.
        challenge: String,
        /// OAuth 2.1 lets a client leave it out.
        redirect_uri: Option<String>,
    },
    /// A device's code never passes through a browser.
    Device,
}

impl TokenRequest {
    pub fn read(issuer: Issuer<'_>, parameters: &Parameters) -> Result<Self, OauthError> {
        let code = |name| parameters.required(name).map(Digest::of);
        let grant = match parameters.required("grant_type")? {
            "authorization_code" => {
                Grant::Code { code: code("code")?, proof: verifier(parameters)? }
            }
            DEVICE_GRANT => Grant::Code { code: code("device_code")?, proof: Proof::Device },
            "refresh_token" => {
                let token = RefreshToken::parse(parameters.required("refresh_token")?);
                Grant::Refresh(token.ok_or_else(|| InvalidGrant.because("it is no refresh token"))?)
            }
            _ => {
                let reason = "use an authorization code, a device code or a refresh token";
                return Err(UnsupportedGrantType.because(reason));
            }
        };
        issuer.check_resource(parameters)?;
        Ok(Self { client: Digest::of(parameters.required("client_id")?), grant })
    }
}

fn verifier(parameters: &Parameters) -> Result<Proof, OauthError> {
    let verifier = parameters.required("code_verifier")?;
    if !VERIFIER_BYTES.contains(&verifier.len()) {
        return Err(InvalidRequest.because("`code_verifier` has 43 to 128 characters"));
    }
    Ok(Proof::Verifier {
        challenge: pkce_challenge(&verifier.into()),
        redirect_uri: parameters.optional("redirect_uri")?.map(str::to_owned),
    })
}
