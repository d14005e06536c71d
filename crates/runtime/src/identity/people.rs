//! An organization's people, as its admins keep them.

pub(crate) mod entry;
pub(crate) mod groups;
pub(crate) mod handles;
pub(crate) mod record;
pub(crate) mod sign_in;
pub(crate) mod store;
pub(crate) mod trip;

use std::collections::{BTreeSet, HashMap};

use novo_connections::ConnectionError;
use novo_grants::Login;
use novo_primitives::{
    AgentId, ConnectionId, InvalidField, Name, OrganizationId, Page, PageRequest, PersonId,
};

use crate::{
    Account, Admin, Gateway, GatewayError, GithubLogin, GroupMapping, Identity, NewPerson,
    OperatorSession, PeopleChange, PeopleRefusal, Person, PersonPatch, PersonRole,
};

const MAX_AGENTS: usize = 200;
const NO_SUCH_PERSON: GatewayError = GatewayError::NotFound("person");

/// Whom GitHub knows, among some logins.
#[derive(Default)]
pub(crate) struct GithubAccounts(HashMap<String, novo_connections::Account>);

impl GithubAccounts {
    pub(crate) fn of(&self, login: &GithubLogin) -> Result<Option<Account>, GatewayError> {
        let refusal = |why: &str| InvalidField::new("githubLogin", why);
        if login.as_str().parse::<Login>().is_err() {
            return Err(refusal("GitHub has no such login").into());
        }
        match self.0.get(login.as_str()).map(Account::on_github) {
            Some(None) => Err(refusal("that is an organization. Add each of its people").into()),
            account => Ok(account.flatten()),
        }
    }
}

impl Identity<'_> {
    /// A login is looked up at once, so that it stays the person's who has it now.
    pub async fn create_person(
        self,
        admin: &Admin,
        new: NewPerson,
    ) -> Result<Person, GatewayError> {
        let account = match &new.github_login {
            Some(login) => self.github_account(admin, login).await?,
            None => None,
        };
        self.add_person(admin, new, account).await
    }

    /// Makes whoever has just connected GitHub from the operator's session an admin. None if the
    /// organization has people already, or if the connection's link was for somebody else.
    pub async fn add_first_admin(
        self,
        operator: &OperatorSession,
        connection: ConnectionId,
    ) -> Result<Option<Person>, GatewayError> {
        let admin = operator.admin();
        let user = self.gateway.connections().connected_by(admin.organization(), connection).await;
        let user = user.map_err(|error| match error {
            ConnectionError::Store(fault) => fault.into(),
            _ => GatewayError::NotFound("connection"),
        })?;
        let account = user.as_ref().and_then(Account::on_github);
        let Some(Account::Github { login, .. }) = &account else { return Ok(None) };
        if !self.people(&admin, PageRequest::new(Some(1), None)?).await?.items.is_empty() {
            return Ok(None);
        }
        let new = NewPerson {
            github_login: Some(login.clone()),
            email: None,
            name: None,
            role: PersonRole::Admin,
            agent_ids: BTreeSet::new(),
            enabled: None,
        };
        self.add_person(&admin, new, account).await.map(Some)
    }

    /// None if GitHub does not say. Some hosts learn of a user only when they first sign in.
    pub(crate) async fn github_account(
        self,
        admin: &Admin,
        login: &GithubLogin,
    ) -> Result<Option<Account>, GatewayError> {
        self.github_accounts(admin, std::slice::from_ref(login)).await?.of(login)
    }

    /// The same for many, with one token and several requests at once.
    pub(crate) async fn github_accounts(
        self,
        admin: &Admin,
        logins: &[GithubLogin],
    ) -> Result<GithubAccounts, GatewayError> {
        let (asked, logins): (Vec<_>, Vec<_>) = logins
            .iter()
            .filter_map(|login| Some((login.as_str().to_owned(), login.as_str().parse().ok()?)))
            .unzip::<String, Login, _, _>();
        let mut found = GithubAccounts::default();
        if logins.is_empty() {
            return Ok(found);
        }
        let warn = |error: &dyn std::fmt::Display| {
            tracing::warn!(%error, "a person's login could not be looked up on GitHub");
        };
        match self.gateway.connections().accounts_named(admin.organization(), &logins).await {
            Ok(answers) => {
                for (login, answer) in asked.into_iter().zip(answers) {
                    let account = answer.inspect_err(|error| warn(error)).ok().flatten();
                    found.0.extend(account.map(|account| (login, account)));
                }
            }
            Err(ConnectionError::NoApp) => {}
            Err(ConnectionError::Store(fault)) => return Err(fault.into()),
            Err(error) => warn(&error),
        }
        Ok(found)
    }

    async fn add_person(
        self,
        admin: &Admin,
        new: NewPerson,
        account: Option<Account>,
    ) -> Result<Person, GatewayError> {
        let person = self.new_person(admin.organization(), new, account)?;
        self.check_agents(admin.organization(), Some(&person.agent_ids)).await?;
        let id = person.id;
        self.change_people(admin, "person.create", PeopleChange::Add(person.into())).await?;
        self.person(admin, id).await
    }

    /// One who is not stored yet.
    pub(crate) fn new_person(
        self,
        organization: OrganizationId,
        new: NewPerson,
        account: Option<Account>,
    ) -> Result<Person, GatewayError> {
        let by_handle = new.default_name()?;
        Ok(Person {
            id: self.ambient().new_id(),
            organization,
            name: new.name.unwrap_or(by_handle),
            account,
            github_login: new.github_login,
            email: new.email,
            role: Some(new.role),
            agent_ids: new.agent_ids,
            enabled: new.enabled.unwrap_or(true),
            groups: BTreeSet::new(),
            access: None,
            last_signed_in_at: None,
            created_at: self.ambient().now(),
        })
    }

    pub async fn person(self, admin: &Admin, id: PersonId) -> Result<Person, GatewayError> {
        self.store().person(admin.organization(), id).await?.ok_or(NO_SUCH_PERSON)
    }

    pub async fn people(
        self,
        admin: &Admin,
        page: PageRequest<PersonId>,
    ) -> Result<Page<Person>, GatewayError> {
        Ok(self.store().people(admin.organization(), page).await?)
    }

    /// Whatever the person loses by it ends, and enabling them again brings none of it back.
    pub async fn update_person(
        self,
        admin: &Admin,
        id: PersonId,
        patch: PersonPatch,
    ) -> Result<Person, GatewayError> {
        self.check_agents(admin.organization(), patch.agent_ids.as_ref()).await?;
        self.change_people(admin, "person.update", PeopleChange::Update(id, patch)).await?;
        self.person(admin, id).await
    }

    pub async fn delete_person(self, admin: &Admin, id: PersonId) -> Result<(), GatewayError> {
        self.change_people(admin, "person.delete", PeopleChange::Delete(id)).await
    }

    async fn check_agents(
        self,
        organization: OrganizationId,
        agents: Option<&BTreeSet<AgentId>>,
    ) -> Result<(), GatewayError> {
        agents.map(check_agent_count).transpose()?;
        for &agent in agents.into_iter().flatten() {
            let unknown = GatewayError::NoSuchReference { field: "agentIds", kind: "agent" };
            self.store().agent_is_enabled(organization, agent).await?.ok_or(unknown)?;
        }
        Ok(())
    }

    async fn change_people(
        self,
        admin: &Admin,
        name: &str,
        change: PeopleChange,
    ) -> Result<(), GatewayError> {
        let (kind, id) = match &change {
            PeopleChange::Add(person) => ("person", person.id.to_string()),
            PeopleChange::Update(id, _)
            | PeopleChange::SignIn { person: id, .. }
            | PeopleChange::Delete(id) => ("person", id.to_string()),
            PeopleChange::AddMapping(GroupMapping { id, .. })
            | PeopleChange::UpdateMapping(id, _)
            | PeopleChange::DeleteMapping(id) => ("group mapping", id.to_string()),
        };
        // Whoever holds a key or the operator's link keeps that way in.
        let (organization, keeps_an_admin) =
            (admin.organization(), admin.actor().person().is_some());
        let work = |gateway: Gateway| async move {
            let changed =
                gateway.store().change_people(organization, change, keeps_an_admin).await?;
            changed.map_err(|refusal| match refusal {
                PeopleRefusal::NotFound => GatewayError::NotFound(kind),
                PeopleRefusal::Taken => GatewayError::AlreadyListed(kind),
                PeopleRefusal::LastAdmin => GatewayError::LastAdmin,
                PeopleRefusal::TooManyMappings => {
                    let most = GroupMapping::MAX_PER_ORGANIZATION;
                    InvalidField::new("group", format!("{most} groups are mapped. Delete one"))
                        .into()
                }
            })
        };
        self.gateway.change(admin, name, work, move |()| id).await
    }
}

impl NewPerson {
    /// Their login or their address. Fails unless they have exactly one.
    pub(crate) fn default_name(&self) -> Result<Name, InvalidField> {
        let (field, handle) = match (&self.github_login, &self.email) {
            (Some(login), None) => ("githubLogin", login.as_str()),
            (None, Some(email)) => ("email", email.as_str()),
            _ => return Err(InvalidField::new("githubLogin", "give either this or `email`")),
        };
        handle.parse().map_err(|fault: String| InvalidField::new(field, fault))
    }
}

pub(crate) fn check_agent_count(agents: &BTreeSet<AgentId>) -> Result<(), InvalidField> {
    if agents.len() > MAX_AGENTS {
        return Err(InvalidField::new("agentIds", format!("name at most {MAX_AGENTS}")));
    }
    Ok(())
}
