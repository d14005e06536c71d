//! What a tool can work on, beside one repository.

use novo_grants::{Grant, Permissions, Permit, Refusal, Repository};
use novo_journal::ToolError;
use serde_json::{Map, Value};

use super::context::{REPOSITORY, Target};
use crate::{Audience, InputSchema};

/// GitHub narrows a token to at most this many repositories.
const MAX_SEARCHED: usize = 500;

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
        if input.contains_key(REPOSITORY) || grant.repositories().nth(MAX_SEARCHED).is_some() {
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

    fn audience(&self) -> Audience {
        if self.0.iter().any(|each| each.private) { Audience::Private } else { Audience::Public }
    }
}

/// Every public repository, and the granted ones.
pub(super) struct Visible(Searched);

impl Target for Visible {
    fn resolve(grant: &Grant, _: &Map<String, Value>) -> Result<Self, ToolError> {
        Ok(Self(Searched(grant.repositories().take(MAX_SEARCHED).cloned().collect())))
    }

    fn permit(&self, grant: &Grant, permissions: Permissions) -> Result<Permit, Refusal> {
        self.0.permit(grant, permissions)
    }

    fn audience(&self) -> Audience {
        self.0.audience()
    }
}
