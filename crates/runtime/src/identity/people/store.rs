//! What is stored about people.

use std::collections::BTreeSet;

use async_trait::async_trait;
use novo_primitives::{
    GroupMappingId, Name, OrganizationId, Page, PageRequest, PersonId, StoreError, Timestamp,
};

use crate::{Account, GroupMapping, GroupMappingPatch, Person, PersonPatch};

#[derive(Debug, Clone)]
pub enum PeopleChange {
    Add(Box<Person>),
    Update(PersonId, PersonPatch),
    /// Refused if the person is bound to another account.
    SignIn {
        person: PersonId,
        account: Account,
        groups: BTreeSet<Name>,
        at: Timestamp,
    },
    Delete(PersonId),
    AddMapping(GroupMapping),
    UpdateMapping(GroupMappingId, GroupMappingPatch),
    DeleteMapping(GroupMappingId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PeopleRefusal {
    NotFound,
    /// The login, address, account or group is there already.
    Taken,
    TooManyMappings,
    LastAdmin,
}

/// Every person comes with their [access](Person::seen_at) as it is at that moment.
#[async_trait]
pub trait PeopleStore: Send + Sync {
    /// An organization's changes are made one at a time. The same transaction ends what anybody has
    /// lost by it: their sessions, what they have approved and is unsent, and their tokens with
    /// the runs and open approvals of those.
    /// With `keeps_an_admin`, a change that leaves nobody an admin is refused.
    async fn change_people(
        &self,
        organization: OrganizationId,
        change: PeopleChange,
        keeps_an_admin: bool,
    ) -> Result<Result<(), PeopleRefusal>, StoreError>;

    async fn person(
        &self,
        organization: OrganizationId,
        id: PersonId,
    ) -> Result<Option<Person>, StoreError>;

    async fn people(
        &self,
        organization: OrganizationId,
        page: PageRequest<PersonId>,
    ) -> Result<Page<Person>, StoreError>;

    /// In every organization: those bound to `account`, and those listed by this login or address.
    async fn people_matching(
        &self,
        account: &Account,
        handle: Option<&str>,
    ) -> Result<Vec<Person>, StoreError>;

    /// Whether somebody is listed by this login or address, in lower case.
    async fn lists_handle(
        &self,
        organization: OrganizationId,
        handle: &str,
    ) -> Result<bool, StoreError>;

    /// Also of a person who was deleted.
    async fn person_name(
        &self,
        organization: OrganizationId,
        id: PersonId,
    ) -> Result<Option<Name>, StoreError>;

    /// All of them, newest first.
    async fn group_mappings(
        &self,
        organization: OrganizationId,
    ) -> Result<Vec<GroupMapping>, StoreError>;
}
