//! Signing a person in through GitHub or OpenID Connect.

use std::collections::BTreeSet;

use novo_primitives::{OrganizationId, SecretString};
use url::Url;

use super::entry::{Door, Entry};
use crate::{
    Account, Actor, AuditEntry, AuditKind, GatewayError, Identified, Identity, OidcProvider,
    Organization, PeopleChange, Person, Provider, SignInError, SignInRecord, Trip,
    identity::fresh::Subject,
};

/// Where a provider's answer leaves a person.
#[derive(Debug)]
pub enum Arrival {
    /// The token of their session.
    SignedIn(SecretString),
    /// They belong to several organizations. Nothing was bound: they go round again, naming one.
    MustChoose(Vec<Organization>),
}

impl<'a> Identity<'a> {
    /// The ways in which people can sign in here.
    pub fn providers(self) -> Vec<Provider> {
        let github = self.gateway.connections().app().ok().map(|_| Provider::Github);
        github.into_iter().chain(self.oidc().ok().map(|_| Provider::Oidc)).collect()
    }

    /// A trip, whose secret the browser must keep, and where the browser goes.
    pub async fn start_sign_in(self, provider: Provider) -> Result<(Trip, Url), GatewayError> {
        let trip = Trip::new(provider, self.ambient());
        let url = match provider {
            Provider::Github => {
                let app = self.gateway.connections().app().map_err(|_| SignInError::NotOffered)?;
                app.oauth_url(&trip.state().into(), &trip.challenge())
            }
            Provider::Oidc => self.oidc()?.sign_in_url(&trip).await?,
        };
        Ok((trip, url))
    }

    /// `secret` is what the browser has kept, and `state` and `code` are what it came back with.
    pub async fn finish_sign_in(
        self,
        secret: SecretString,
        (state, code): (&str, &str),
        organization: Option<OrganizationId>,
    ) -> Result<Arrival, GatewayError> {
        let trip = Trip::provider_of(state).map(|provider| Trip { provider, secret });
        let trip = trip.filter(|trip| trip.state() == state).ok_or(SignInError::OtherBrowser)?;
        let who = self.identify(code, &trip).await?;
        let matching = self.store().people_matching(&who.account, who.handle()).await?;
        for person in matching.iter().filter(|person| who.is(person)) {
            self.drop_left_groups(person, &who).await?;
        }
        let (mut open, mut refusal) = (Vec::new(), who.not_listed());
        for each in self.store().organizations().await? {
            let mappings = self.store().group_mappings(each.id).await?;
            let own = matching.iter().filter(|person| person.organization == each.id).collect();
            let door = Door { organization: each.id, matching: own, mappings: &mappings };
            match who.entry(&door, self.ambient().new_id(), self.ambient().now()) {
                Ok(entry) => open.push((each, entry)),
                Err(_) if door.matching.is_empty() => {}
                Err(why) => {
                    self.note_refused(door.matching[0]);
                    refusal = why;
                }
            }
        }
        open.retain(|(each, _)| organization.is_none_or(|chosen| chosen == each.id));
        if open.len() > 1 {
            return Ok(Arrival::MustChoose(open.into_iter().map(|(each, _)| each).collect()));
        }
        let (organization, entry) = open.pop().ok_or(refusal)?;
        self.let_in(organization.id, entry, who).await.map(Arrival::SignedIn)
    }

    fn oidc(self) -> Result<&'a dyn OidcProvider, SignInError> {
        self.gateway.0.services.oidc.as_deref().ok_or(SignInError::NotOffered)
    }

    async fn identify(self, code: &str, trip: &Trip) -> Result<Identified, SignInError> {
        if trip.provider == Provider::Oidc {
            return self.oidc()?.identify(code, trip).await;
        }
        let user = self.gateway.connections().identify(code, &trip.verifier()).await?;
        let account = Account::on_github(&user)
            .ok_or(SignInError::Provider("GitHub did not name a person".into()))?;
        Ok(Identified { account, verified_email: None, name: None, groups: BTreeSet::new() })
    }

    /// A group that they have left stops counting in every organization, even if they get into
    /// none. Only the organization that they enter learns anything new of them.
    async fn drop_left_groups(self, person: &Person, who: &Identified) -> Result<(), GatewayError> {
        let Some(at) = person.last_signed_in_at.filter(|_| !person.groups.is_subset(&who.groups))
        else {
            return Ok(());
        };
        let (account, groups) = (who.account.clone(), &person.groups & &who.groups);
        let change = PeopleChange::SignIn { person: person.id, account, groups, at };
        if self.store().change_people(person.organization, change, false).await?.is_ok() {
            self.note_change(person, "person.leave_group").await;
        }
        Ok(())
    }

    async fn let_in(
        self,
        organization: OrganizationId,
        entry: Entry,
        Identified { account, groups, .. }: Identified,
    ) -> Result<SecretString, GatewayError> {
        let (person, change) = match &entry {
            Entry::Known(person) => {
                let at = self.ambient().now();
                (*person, PeopleChange::SignIn { person: *person, account, groups, at })
            }
            Entry::ByGroup(person) => (person.id, PeopleChange::Add(person.clone())),
        };
        // An admin, or another sign-in of theirs, has come between.
        self.store().change_people(organization, change, false).await?.map_err(|_| {
            GatewayError::Unauthenticated("your access changed as you signed in. Sign in again")
        })?;
        match &entry {
            Entry::Known(_) => self.gateway.outdate(Subject::Organization(organization)),
            Entry::ByGroup(person) => self.note_change(person, "person.create").await,
        }
        let holder = Actor::Person(person);
        self.start_session(SignInRecord { organization, holder, is_operator: false }).await
    }

    async fn note_change(self, person: &Person, name: &str) {
        let entry =
            self.gateway.records().entry(person.organization, AuditKind::Configuration, name);
        self.gateway.record_change(entry.by(Actor::Person(person.id)).of_resource(person.id)).await;
    }

    /// It names the person as its subject and not as its actor, since it may have been somebody else.
    fn note_refused(self, person: &Person) {
        let entry = self.gateway.records().entry(
            person.organization,
            AuditKind::Refusal,
            "console.sign_in",
        );
        let entry = AuditEntry { status: Some("403".into()), ..entry.of_resource(person.id) };
        self.gateway.0.recorder.audit(entry);
    }
}
