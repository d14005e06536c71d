//! Whether an organization lets in someone whom a provider has identified, and as whom.

use std::{collections::BTreeSet, time::Duration};

use novo_primitives::{Name, OrganizationId, PersonId, Timestamp};

use crate::{Account, Email, GroupMapping, Person, SignInError};

/// How long a login that GitHub could not look up stands for whoever has it.
const UNRESOLVED_LOGIN_LIFE: Duration = Duration::from_hours(7 * 24);

/// What a provider has proved about someone.
#[derive(Debug, Clone)]
pub struct Identified {
    pub account: Account,
    pub verified_email: Option<Email>,
    /// What they call themselves, which proves nothing.
    pub name: Option<Name>,
    pub groups: BTreeSet<Name>,
}

/// An organization, as far as one sign-in goes.
pub(super) struct Door<'a> {
    pub organization: OrganizationId,
    /// Those of its people who have the account, or its login or address.
    pub matching: Vec<&'a Person>,
    pub mappings: &'a [GroupMapping],
}

#[derive(Debug, PartialEq)]
pub(super) enum Entry {
    Known(PersonId),
    ByGroup(Box<Person>),
}

impl Identified {
    /// The login or the address that an admin would have listed.
    pub(super) fn handle(&self) -> Option<&str> {
        match &self.account {
            Account::Github { login, .. } => Some(login.as_str()),
            Account::Oidc { .. } => self.verified_email.as_ref().map(Email::as_str),
        }
    }

    pub(super) fn is(&self, person: &Person) -> bool {
        person.account.as_ref().is_some_and(|own| own.stable_id() == self.account.stable_id())
    }

    pub(super) fn not_listed(&self) -> SignInError {
        self.handle().map_or(SignInError::Unverified, |it| SignInError::NotListed(it.to_owned()))
    }

    /// `new_id` is for a person who comes by group for the first time.
    pub(super) fn entry(
        &self,
        door: &Door<'_>,
        new_id: PersonId,
        now: Timestamp,
    ) -> Result<Entry, SignInError> {
        let bound = door.matching.iter().find(|person| self.is(person));
        let unbound = || door.matching.iter().find(|person| person.account.is_none());
        let is_in_group = door.mappings.iter().any(|it| self.groups.contains(&it.group));
        let handle = self.handle().unwrap_or_default().to_owned();
        match bound.or_else(unbound) {
            Some(person) if !person.enabled => Err(SignInError::Disabled),
            Some(person) if person.role.is_none() && !is_in_group => Err(self.not_listed()),
            Some(Person { account: None, github_login: Some(_), created_at, .. })
                if now >= *created_at + UNRESOLVED_LOGIN_LIFE =>
            {
                Err(SignInError::Lapsed(handle))
            }
            Some(person) => Ok(Entry::Known(person.id)),
            None if is_in_group => Ok(Entry::ByGroup(self.newcomer(door, new_id, now).into())),
            None if door.matching.is_empty() => Err(self.not_listed()),
            None => Err(SignInError::OtherAccount(handle)),
        }
    }

    /// An address that is listed for another account stays with that person.
    fn newcomer(&self, door: &Door<'_>, id: PersonId, now: Timestamp) -> Person {
        let email = self.verified_email.clone().filter(|_| door.matching.is_empty());
        // A name of their own choosing is marked, so that it cannot pass for somebody's address.
        let own = || format!("{} (unverified)", self.name.as_ref().map_or("Unnamed", Name::as_str));
        let name = email.as_ref().map_or_else(own, Email::to_string).parse();
        Person {
            id,
            organization: door.organization,
            name: name.or_else(|_| id.to_string().parse()).expect("an id is a name"),
            github_login: None,
            email,
            role: None,
            agent_ids: BTreeSet::new(),
            enabled: true,
            account: Some(self.account.clone()),
            groups: self.groups.clone(),
            access: None,
            last_signed_in_at: Some(now),
            created_at: now,
        }
    }
}

#[cfg(test)]
mod tests {
    use novo_primitives::{AgentId, Id};

    use super::*;
    use crate::PersonRole;

    fn day(count: i64) -> Timestamp {
        Timestamp::from_unix_seconds(count * 86_400)
    }

    fn github(id: u64) -> Identified {
        let account = Account::Github { id, login: "ada".parse().unwrap() };
        Identified { account, verified_email: None, name: None, groups: BTreeSet::new() }
    }

    fn oidc(subject: &str, group: &str) -> Identified {
        Identified {
            account: Account::Oidc { issuer: "https://id.test".into(), subject: subject.into() },
            verified_email: "ada@example.com".parse().ok(),
            name: None,
            groups: [group.parse().unwrap()].into(),
        }
    }

    fn agent() -> AgentId {
        Id::first_at(day(1))
    }

    fn mappings() -> [GroupMapping; 1] {
        [GroupMapping {
            id: Id::first_at(day(0)),
            organization: Id::first_at(day(0)),
            group: "core".parse().unwrap(),
            role: PersonRole::Approver,
            agent_ids: [agent()].into(),
            created_at: day(0),
        }]
    }

    fn entry(who: &Identified, matching: &[&Person], now: i64) -> Result<Entry, SignInError> {
        let (organization, matching) = (Id::first_at(day(0)), matching.to_vec());
        who.entry(
            &Door { organization, matching, mappings: &mappings() },
            Id::first_at(day(now)),
            day(now),
        )
    }

    fn by_group() -> Person {
        let Ok(Entry::ByGroup(person)) = entry(&oidc("1", "core"), &[], 0) else {
            panic!("refused")
        };
        *person
    }

    fn listed(account: Option<Account>) -> Person {
        let (github_login, role) = ("ada".parse().ok(), Some(PersonRole::Member));
        Person { github_login, email: None, role, account, groups: BTreeSet::new(), ..by_group() }
    }

    #[test]
    fn a_login_lets_in_only_the_account_that_it_was_bound_to() {
        let ada = listed(Some(github(1).account));
        assert_eq!(entry(&github(1), &[&ada], 900), Ok(Entry::Known(ada.id)));
        assert_eq!(entry(&github(2), &[&ada], 0), Err(SignInError::OtherAccount("ada".into())));
        assert_eq!(entry(&github(2), &[], 0), Err(SignInError::NotListed("ada".into())));
    }

    #[test]
    fn a_login_that_was_never_resolved_lapses() {
        let ada = listed(None);
        assert_eq!(entry(&github(1), &[&ada], 6), Ok(Entry::Known(ada.id)));
        assert_eq!(entry(&github(1), &[&ada], 7), Err(SignInError::Lapsed("ada".into())));
    }

    #[test]
    fn no_group_lets_in_someone_who_is_disabled() {
        let disabled = Person { enabled: false, ..by_group() };
        assert_eq!(entry(&oidc("1", "core"), &[&disabled], 0), Err(SignInError::Disabled));
        assert_eq!(disabled.seen_at(&mappings(), day(0)).access, None);
    }

    #[test]
    fn the_next_holder_of_an_address_is_another_person() {
        let first = Person { role: Some(PersonRole::Admin), ..by_group() };
        assert!(matches!(
            entry(&oidc("2", "sales"), &[&first], 1),
            Err(SignInError::OtherAccount(_))
        ));
        let Ok(Entry::ByGroup(next)) = entry(&oidc("2", "core"), &[&first], 1) else {
            panic!("refused")
        };
        assert_eq!(
            (next.role, next.email, next.name.as_str()),
            (None, None, "Unnamed (unverified)")
        );
    }

    #[test]
    fn what_a_group_gives_ends_a_week_after_the_sign_in() {
        let member = Person { role: Some(PersonRole::Member), ..by_group() };
        let [fresh, stale] = [6, 7].map(|now| member.clone().seen_at(&mappings(), day(now)));
        assert!(fresh.may_use(agent()) && fresh.is_at_least(PersonRole::Approver));
        assert!(!stale.may_use(agent()) && !stale.is_at_least(PersonRole::Approver));
        assert!(stale.is_at_least(PersonRole::Member) && !stale.is_in(&mappings()[0].group));
        assert_eq!(by_group().seen_at(&mappings(), day(7)).access, None);
    }
}
