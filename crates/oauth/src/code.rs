//! A one-use code, which reaches its client through a browser or starts on a device.

use std::time::Duration;

use novo_primitives::{AgentId, KeyId, Name, OrganizationId, PersonId, Timestamp};
use novo_signing::Digest;
use serde::{Deserialize, Serialize};

use crate::{
    AuthorizationRequest, Client,
    ErrorCode::{AccessDenied, AuthorizationPending, ExpiredToken, InvalidGrant},
    OauthError, Proof,
};

const CODE_LIFE: Duration = Duration::from_mins(5);
pub const DEVICE_CODE_LIFE: Duration = Duration::from_mins(10);
/// How long a device waits between asking whether the person has answered.
pub const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// A person lets a client act for them as this agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Consent {
    pub organization: OrganizationId,
    pub person: PersonId,
    pub agent: AgentId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Allowed(Consent),
    Denied,
}

/// What is known of a code. The code itself is not: only its digest is stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    /// Of the `client_id`.
    pub client: Digest,
    pub client_name: Name,
    /// None for a device's.
    binding: Option<Binding>,
    pub answer: Option<Answer>,
    /// The token that it was traded for.
    pub token: Option<KeyId>,
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Binding {
    challenge: String,
    redirect_uri: String,
}

impl Code {
    pub fn allowed(request: &AuthorizationRequest, consent: Consent, now: Timestamp) -> Self {
        let binding = Binding {
            challenge: request.challenge.clone(),
            redirect_uri: request.redirect_uri().as_str().to_owned(),
        };
        Self {
            binding: Some(binding),
            answer: Some(Answer::Allowed(consent)),
            expires_at: now + CODE_LIFE,
            ..Self::for_device(&request.client, now)
        }
    }

    pub fn for_device(client: &Client, now: Timestamp) -> Self {
        Self {
            client: Digest::of(&client.id),
            client_name: client.name.clone(),
            binding: None,
            answer: None,
            token: None,
            expires_at: now + DEVICE_CODE_LIFE,
        }
    }

    /// What the person allowed, if the request is that of the code's own client. Ask this before
    /// looking at [`token`](Self::token), or a stolen code alone could end its owner's login.
    pub fn consent(
        &self,
        client: Digest,
        proof: &Proof,
        now: Timestamp,
    ) -> Result<Consent, OauthError> {
        let is_proved = match (&self.binding, proof) {
            (Some(own), Proof::Verifier { challenge, redirect_uri }) => {
                own.challenge == *challenge
                    && redirect_uri.as_ref().is_none_or(|uri| *uri == own.redirect_uri)
            }
            (None, Proof::Device) => true,
            _ => false,
        };
        if client != self.client || !is_proved {
            let reason = "the code was made for another client, verifier or redirect URI";
            return Err(InvalidGrant.because(reason));
        }
        if now >= self.expires_at {
            let code = if self.binding.is_none() { ExpiredToken } else { InvalidGrant };
            return Err(code.because("the code has expired. Sign in again"));
        }
        match self.answer {
            Some(Answer::Allowed(consent)) => Ok(consent),
            Some(Answer::Denied) => Err(AccessDenied.because("the person did not allow it")),
            None => Err(AuthorizationPending.because("the person has not answered yet")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ClientId, Issuer, LOGIN_CLIENT_ID, Parameters};

    const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

    #[test]
    fn a_code_is_refused_once_it_has_expired_and_as_the_other_kind() {
        let (ambient, issuer) = (novo_signing::system_ambient(), Issuer("https://novo.test"));
        let Ok(ClientId::Known(client)) = ClientId::parse(issuer, LOGIN_CLIENT_ID) else {
            panic!()
        };
        let query =
            format!("response_type=code&code_challenge_method=S256&code_challenge={CHALLENGE}");
        let parameters = Parameters::parse(query.as_bytes()).unwrap();
        let request = AuthorizationRequest::read(issuer, client.clone(), &parameters).unwrap();
        let (organization, person, agent) = (ambient.new_id(), ambient.new_id(), ambient.new_id());
        let (consent, now) = (Consent { organization, person, agent }, ambient.now());
        let (allowed, device) =
            (Code::allowed(&request, consent, now), Code::for_device(&client, now));
        let verifier = Proof::Verifier { challenge: CHALLENGE.into(), redirect_uri: None };
        for (code, proof, age, expected) in [
            (&allowed, &verifier, Duration::ZERO, Ok(consent)),
            (&allowed, &verifier, CODE_LIFE, Err(InvalidGrant)),
            (&allowed, &Proof::Device, Duration::ZERO, Err(InvalidGrant)),
            (&device, &verifier, Duration::ZERO, Err(InvalidGrant)),
            (&device, &Proof::Device, CODE_LIFE, Err(AuthorizationPending)),
            (&device, &Proof::Device, DEVICE_CODE_LIFE, Err(ExpiredToken)),
        ] {
            let outcome = code.consent(Digest::of(LOGIN_CLIENT_ID), proof, now + age);
            assert_eq!(outcome.map_err(|error| error.code), expected);
        }
    }
}
