//! The person's answer to the page that asks which installation to connect.

use std::{sync::Arc, time::Duration};

use novo_grants::InstallationId;
use novo_primitives::ConnectionId;
use novo_signing::Digest;
use tokio::time::sleep;

use crate::{
    CallbackError, ConnectionRecord, Connections, Landing,
    callback::HOW_TO_RETRY,
    link::{Fingerprint, claimed_connection},
    proof::Rejection,
    record::Step,
};

/// A second click waits this long for each look at the first, and gives up after half a minute.
const REPEAT_POLL: Duration = Duration::from_millis(100);
const REPEAT_POLLS: u32 = 300;

/// The person's answer to an [`Offer`](crate::Offer).
#[derive(Clone)]
pub struct Confirmation {
    pub form_token: String,
    pub browser_token: String,
    /// None declines.
    pub installation: Option<InstallationId>,
}

impl Confirmation {
    /// The connection that `form_token` claims to be for, which tells parallel offers apart.
    pub fn claimed_connection(form_token: &str) -> Option<ConnectionId> {
        claimed_connection(form_token).map(|reference| reference.id)
    }

    fn digest(&self) -> Digest {
        let choice = self.installation.map(|id| id.to_string()).unwrap_or_default();
        Digest::of_parts(&[&self.form_token, &self.browser_token, &choice].map(String::as_bytes))
    }

    fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&self.digest().to_string())
    }
}

impl Connections {
    /// The same answer from the same browser, as after a double click, gets the same outcome on
    /// any node.
    pub async fn confirm(self: &Arc<Self>, answer: Confirmation) -> Result<Landing, CallbackError> {
        let (connections, first) = (self.clone(), answer.clone());
        let step = async move { connections.act_on(first).await };
        match self.land_once(answer.digest(), step).await {
            Err(CallbackError::UnknownLink) => self.outcome_of_earlier(&answer).await,
            landing => landing,
        }
    }

    async fn act_on(&self, answer: Confirmation) -> Result<Landing, CallbackError> {
        let presented =
            (&Fingerprint::of(&answer.form_token), &Fingerprint::of(&answer.browser_token));
        let spend = |record: &mut ConnectionRecord| match &record.authorization.step {
            Step::AwaitingConfirmation { person, form_token, browser_token }
                if (form_token, browser_token) == presented =>
            {
                let offered = (person.clone(), record.secrets.0.offered_grant.take()?);
                record.authorization.answer = Some(answer.fingerprint());
                Some(offered)
            }
            _ => None,
        };
        let (attempt, (person, grant)) = self.spend(&answer.form_token, spend).await?;
        match answer.installation {
            Some(installation) => attempt.bind(installation, person, grant).await,
            None => attempt.fail(Rejection::Declined).await,
        }
    }

    /// What came of this very answer when it was first given. It changes nothing.
    async fn outcome_of_earlier(&self, answer: &Confirmation) -> Result<Landing, CallbackError> {
        let reference = claimed_connection(&answer.form_token).ok_or(CallbackError::UnknownLink)?;
        let fingerprint = Some(answer.fingerprint());
        for _ in 0..REPEAT_POLLS {
            let (record, now) = (self.find(reference).await?, self.ambient.now());
            let Some(record) = record.filter(|record| {
                record.authorization.answer == fingerprint && now < record.authorization.offer_end()
            }) else {
                break;
            };
            let return_url = record.authorization.return_url.clone();
            match &record.authorization.step {
                Step::Completed => {
                    let organization_name =
                        self.store.organization_name(reference.organization).await?;
                    let connection = Box::new(record.resource(now));
                    return Ok(Landing::Connected { organization_name, connection, return_url });
                }
                Step::Failed { .. } if answer.installation.is_none() => {
                    return Ok(Landing::Declined { return_url });
                }
                Step::Failed { reason } => {
                    let reason = reason.trim_end_matches(HOW_TO_RETRY).to_owned();
                    return Err(CallbackError::Failed {
                        reason,
                        return_url: return_url.map(Box::new),
                    });
                }
                _ => sleep(REPEAT_POLL).await,
            }
        }
        Err(CallbackError::UnknownLink)
    }
}
