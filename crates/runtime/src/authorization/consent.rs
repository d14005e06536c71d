//! From a client's request to a person's answer.

use std::time::Duration;

use novo_oauth::{
    Answer, AuthorizationRequest, Client, ClientId, Code, Consent, DEVICE_CODE_LIFE, ErrorCode,
    OauthError, POLL_INTERVAL, Parameters, Rejection, UserCode, paths,
};
use novo_primitives::{AgentId, ExposeSecret, InvalidField, Name};
use novo_signing::{Digest, new_token};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Authorization, GatewayError, Member};

/// On each node. With a code's life, it bounds what strangers can have stored, and a flood shuts
/// nobody out once it is over.
const MAX_DEVICE_CODES_PER_SECOND: u32 = 20;

/// How a request reaches a person.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Asking {
    /// The query that the client sent their browser with.
    Query(String),
    /// What they typed from a device's screen.
    UserCode(String),
}

/// What a person is asked.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    /// The client's own claim.
    pub client_name: Name,
    /// The host that publishes the client's document.
    pub publisher: Option<String>,
    /// Where the code goes. None for a device.
    pub destination: Option<String>,
    /// Whether that is a program on the person's own machine.
    pub is_local: bool,
    pub agents: Vec<OfferedAgent>,
}

#[derive(Debug, Clone, Serialize)]
pub struct OfferedAgent {
    pub id: AgentId,
    pub name: Option<Name>,
}

/// The reply of RFC 8628. It has no link that holds the code: a person who must type it has the
/// device in front of them, and one who clicks may have been sent a stranger's.
#[derive(Serialize)]
pub struct DeviceAuthorization {
    device_code: String,
    user_code: String,
    verification_uri: String,
    expires_in: u64,
    interval: u64,
}

impl Authorization<'_> {
    /// The page on which a person answers the request in `query`. Nothing is stored or fetched for
    /// a stranger, so a client with a published document is checked only there.
    pub fn consent_url(self, query: &str) -> Result<String, Rejection> {
        let parameters = Parameters::parse(query.as_bytes())?;
        if let ClientId::Known(client) = self.client_id(&parameters)? {
            AuthorizationRequest::read(self.issuer(), client, &parameters)?;
        }
        Ok(format!("{}?{query}", self.issuer().url(paths::CONSENT)))
    }

    pub async fn authorize_device(
        self,
        parameters: &Parameters,
    ) -> Result<DeviceAuthorization, OauthError> {
        let ClientId::Known(client) = self.client_id(parameters)? else {
            return Err(ErrorCode::InvalidClient.because("a device's client must register first"));
        };
        self.issuer().check_resource(parameters)?;
        let (now, second) = (self.ambient().now(), Duration::from_secs(1));
        if self.gateway.0.device_codes.admit(now, second, MAX_DEVICE_CODES_PER_SECOND).is_err() {
            return Err(ErrorCode::SlowDown.because("many devices are signing in. Try again"));
        }
        let secret = new_token("novo_device_", self.ambient());
        let (user_code, code) = (UserCode::new(self.ambient()), Code::for_device(&client, now));
        self.store()
            .insert_code(Digest::of(secret.expose_secret()), Some(&user_code), &code)
            .await?;
        Ok(DeviceAuthorization {
            device_code: secret.expose_secret().to_owned(),
            user_code: user_code.to_string(),
            verification_uri: self.issuer().url(paths::CONSENT),
            expires_in: DEVICE_CODE_LIFE.as_secs(),
            interval: POLL_INTERVAL.as_secs(),
        })
    }

    pub async fn question(
        self,
        member: &Member,
        asking: &Asking,
    ) -> Result<Question, GatewayError> {
        let agents = self.agents_of(member).await?;
        Ok(match asking {
            Asking::Query(query) => {
                let request = self.request(query).await?;
                let redirect = request.redirect_uri();
                let (destination, is_local) =
                    (Some(redirect.destination().to_owned()), redirect.is_local());
                let Client { name: client_name, publisher, .. } = request.client;
                Question { client_name, publisher, destination, is_local, agents }
            }
            Asking::UserCode(typed) => {
                let (_, code) = self.device_code(typed).await?;
                if code.answer.is_some() {
                    return Err(answered_already());
                }
                let client_name = code.client_name;
                Question {
                    client_name,
                    publisher: None,
                    destination: None,
                    is_local: false,
                    agents,
                }
            }
        })
    }

    /// Allows the client to act as `agent` or, without one, denies it. Gives the browser's next
    /// address, unless a device asked. Answering twice does no harm: only a code that is traded
    /// makes a token.
    pub async fn answer(
        self,
        member: &Member,
        asking: &Asking,
        agent: Option<AgentId>,
    ) -> Result<Option<Url>, GatewayError> {
        let (organization, person) = (member.organization(), member.person().id);
        if let Some(agent) = agent
            && !self.is_offered(member, agent).await?
        {
            return Err(InvalidField::new("agentId", "choose one of your own agents").into());
        }
        let consent = agent.map(|agent| Consent { organization, person, agent });
        match asking {
            Asking::Query(query) => {
                let request = self.request(query).await?;
                let Some(consent) = consent else { return Ok(Some(request.denied())) };
                let secret = new_token("novo_code_", self.ambient());
                let code = Code::allowed(&request, consent, self.ambient().now());
                self.store().insert_code(Digest::of(secret.expose_secret()), None, &code).await?;
                Ok(Some(request.allowed(secret.expose_secret())))
            }
            Asking::UserCode(typed) => {
                self.answer_device(typed, consent.map_or(Answer::Denied, Answer::Allowed)).await?;
                Ok(None)
            }
        }
    }

    async fn answer_device(self, typed: &str, answer: Answer) -> Result<(), GatewayError> {
        loop {
            let (digest, code) = self.device_code(typed).await?;
            if let Some(first) = code.answer {
                return (first == answer).then_some(()).ok_or_else(answered_already);
            }
            let mut answered = code.clone();
            answered.answer = Some(answer);
            if self.store().replace_code(digest, &code, &answered).await? {
                return Ok(());
            }
        }
    }

    fn client_id(self, parameters: &Parameters) -> Result<ClientId, OauthError> {
        ClientId::parse(self.issuer(), parameters.required("client_id")?)
    }

    async fn request(self, query: &str) -> Result<AuthorizationRequest, InvalidField> {
        let invalid = |error: OauthError| InvalidField::new("query", error);
        let parameters = Parameters::parse(query.as_bytes()).map_err(invalid)?;
        let documents = &*self.gateway.0.services.client_documents;
        let client = self.client_id(&parameters).map_err(invalid)?.resolve(documents).await;
        AuthorizationRequest::read(self.issuer(), client.map_err(invalid)?, &parameters)
            .map_err(|rejection| invalid(rejection.error))
    }

    async fn device_code(self, typed: &str) -> Result<(Digest, Code), GatewayError> {
        let unknown = || {
            InvalidField::new(
                "userCode",
                "no device is waiting with this code. Check it, or start again",
            )
        };
        let found = self.store().device_code(&UserCode::parse(typed).ok_or_else(unknown)?).await?;
        Ok(found.filter(|(_, code)| self.ambient().now() < code.expires_at).ok_or_else(unknown)?)
    }

    async fn is_offered(self, member: &Member, agent: AgentId) -> Result<bool, GatewayError> {
        Ok(member.person().may_use(agent)
            && self.store().agent_is_enabled(member.organization(), agent).await? == Some(true))
    }

    async fn agents_of(self, member: &Member) -> Result<Vec<OfferedAgent>, GatewayError> {
        let own = member.person().access.as_ref().map(|access| access.agent_ids.clone());
        let mut agents = Vec::new();
        for id in own.unwrap_or_default() {
            if self.is_offered(member, id).await? {
                let name = self.store().agent_name(member.organization(), id).await?;
                agents.push(OfferedAgent { id, name });
            }
        }
        Ok(agents)
    }
}

fn answered_already() -> GatewayError {
    InvalidField::new("userCode", "this code has been answered. Start again on the device").into()
}
