//! Whom rules take a call to be for.

use novo_primitives::{Name, OrganizationId, PersonId, StoreError};

use crate::{Gateway, Person};

/// The `person` and `signedIn` of rules.
#[derive(Debug, Clone, Default)]
pub(crate) struct Asker {
    pub(crate) handle: String,
    pub(crate) is_signed_in: bool,
}

impl Asker {
    /// By the login or address that they are listed under, which never changes.
    pub(crate) fn signed_in(person: &Person) -> Self {
        let login = person.github_login.as_ref().map(ToString::to_string);
        let listed = login.or_else(|| person.email.as_ref().map(ToString::to_string));
        Self { handle: listed.unwrap_or_else(|| person.id.to_string()), is_signed_in: true }
    }
}

impl Gateway {
    /// Goes by a key's `onBehalfOf`, unless that would pass for one of the organization's people.
    pub(crate) async fn claimed_asker(
        &self,
        organization: OrganizationId,
        on_behalf_of: Option<&Name>,
    ) -> Result<Asker, StoreError> {
        let Some(claim) = on_behalf_of.map(Name::as_str) else { return Ok(Asker::default()) };
        let is_taken = claim.parse::<PersonId>().is_ok()
            || self.store().lists_handle(organization, &claim.to_ascii_lowercase()).await?;
        let handle = if is_taken { String::new() } else { claim.to_owned() };
        Ok(Asker { handle, is_signed_in: false })
    }
}
