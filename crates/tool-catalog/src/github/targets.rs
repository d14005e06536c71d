//! What a tool can work on.

use novo_grants::{Grant, Permissions, Permit, Refusal, Repository, RepositoryName};
use novo_tools::{Audience, InputSchema, ToolError};
use serde_json::{Map, Value};

use super::api::refused;

pub(super) const REPOSITORY: &str = "repository";

/// Resolving a target is the grant check.
pub(super) trait Target: Sized + Send + Sync + 'static {
    /// Adds the arguments that name the target, for a grant of one repository and of several.
    fn schemas(schema: InputSchema) -> [InputSchema; 2] {
        [schema.clone(), schema]
    }

    /// Whether the grant holds any target of this kind.
    fn check_reach(grant: &Grant) -> Result<(), Refusal> {
        grant.repositories().next().map(drop).ok_or(Refusal::NoRepository)
    }

    fn resolve(grant: &Grant, input: &Map<String, Value>) -> Result<Self, ToolError>;

    fn permit(&self, grant: &Grant, permissions: Permissions) -> Result<Permit, Refusal>;

    fn repository(&self) -> Option<&Repository> {
        None
    }

    /// The repositories that a search looks through.
    fn searched(&self) -> &[Repository] {
        &[]
    }

    fn audience(&self) -> Audience;
}

impl Target for Repository {
    fn schemas(schema: InputSchema) -> [InputSchema; 2] {
        let for_several = schema.clone().with_argument(REPOSITORY, Some("owner/name"));
        [schema.with_argument(REPOSITORY, None), for_several.requiring(REPOSITORY)]
    }

    fn resolve(grant: &Grant, input: &Map<String, Value>) -> Result<Self, ToolError> {
        let name = input.get(REPOSITORY).and_then(Value::as_str).map(str::parse::<RepositoryName>);
        let name = name.transpose().map_err(|fault| ToolError::invalid_input(REPOSITORY, fault))?;
        grant.repository(name.as_ref()).cloned().map_err(refused)
    }

    fn permit(&self, grant: &Grant, permissions: Permissions) -> Result<Permit, Refusal> {
        grant.permit(self, permissions)
    }

    fn repository(&self) -> Option<&Repository> {
        Some(self)
    }

    fn audience(&self) -> Audience {
        Audience::of(self)
    }
}

/// The person who installed the App.
pub(super) struct Account;

impl Target for Account {
    fn check_reach(grant: &Grant) -> Result<(), Refusal> {
        grant.account().map(drop)
    }

    fn resolve(_: &Grant, _: &Map<String, Value>) -> Result<Self, ToolError> {
        Ok(Self)
    }

    fn permit(&self, grant: &Grant, _: Permissions) -> Result<Permit, Refusal> {
        grant.permit_account()
    }

    fn audience(&self) -> Audience {
        Audience::Public
    }
}

/// A granted repository, reached as the person who installed the App.
pub(super) struct AsPerson(pub(super) Repository);

impl Target for AsPerson {
    fn schemas(schema: InputSchema) -> [InputSchema; 2] {
        Repository::schemas(schema)
    }

    fn check_reach(grant: &Grant) -> Result<(), Refusal> {
        Account::check_reach(grant).and_then(|()| Repository::check_reach(grant))
    }

    fn resolve(grant: &Grant, input: &Map<String, Value>) -> Result<Self, ToolError> {
        Repository::resolve(grant, input).map(Self)
    }

    fn permit(&self, grant: &Grant, _: Permissions) -> Result<Permit, Refusal> {
        grant.permit_account()
    }

    fn repository(&self) -> Option<&Repository> {
        Some(&self.0)
    }

    fn audience(&self) -> Audience {
        self.0.audience()
    }
}

/// The repository that a search names, or else all that are granted.
pub(super) struct Searched(pub(super) Vec<Repository>);

impl Target for Searched {
    fn schemas(schema: InputSchema) -> [InputSchema; 2] {
        [None, Some("owner/name. Default: all")]
            .map(|description| schema.clone().with_argument(REPOSITORY, description))
    }

    fn resolve(grant: &Grant, input: &Map<String, Value>) -> Result<Self, ToolError> {
        if input.contains_key(REPOSITORY)
            || grant.repositories().nth(Permit::MAX_REPOSITORIES).is_some()
        {
            return Ok(Self(vec![Repository::resolve(grant, input)?]));
        }
        Ok(Self(grant.repositories().cloned().collect()))
    }

    fn permit(&self, grant: &Grant, permissions: Permissions) -> Result<Permit, Refusal> {
        grant.permit_several(&self.0, permissions)
    }

    fn repository(&self) -> Option<&Repository> {
        self.0.first().filter(|_| self.0.len() == 1)
    }

    fn searched(&self) -> &[Repository] {
        &self.0
    }

    fn audience(&self) -> Audience {
        if self.0.iter().any(|each| each.private) { Audience::Private } else { Audience::Public }
    }
}

/// Every public repository, and the granted ones.
pub(super) struct Visible(Searched);

impl Target for Visible {
    fn resolve(grant: &Grant, _: &Map<String, Value>) -> Result<Self, ToolError> {
        Ok(Self(Searched(grant.repositories().take(Permit::MAX_REPOSITORIES).cloned().collect())))
    }

    fn permit(&self, grant: &Grant, permissions: Permissions) -> Result<Permit, Refusal> {
        self.0.permit(grant, permissions)
    }

    fn searched(&self) -> &[Repository] {
        self.0.searched()
    }

    fn audience(&self) -> Audience {
        self.0.audience()
    }
}
