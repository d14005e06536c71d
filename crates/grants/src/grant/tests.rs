use novo_primitives::{Ambient, ManualClock};
use proptest::{collection::btree_set, option, prelude::*, test_runner::RngSeed};

use super::*;

const ISSUES: Permissions = Permissions::read(Permission::Issues);

fn repository(id: u64) -> Repository {
    Repository { id: RepositoryId(id), name: format!("acme/r{id}").parse().unwrap(), private: true }
}

fn grant(granted: &[u64], narrowed_to: Option<&[u64]>) -> Grant {
    let ambient = Ambient::repeatable(Arc::new(ManualClock::default()));
    let connection = ConnectionGrant {
        organization: ambient.new_id(),
        connection: ambient.new_id(),
        installation: InstallationId(1),
        permissions: ISSUES,
        repositories: granted.iter().copied().map(repository).collect(),
        owners: vec!["acme".parse().unwrap()],
        account: None,
    };
    Grant::new(
        connection.into(),
        narrowed_to.map(|ids| ids.iter().copied().map(RepositoryId).collect()),
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_permit_exists_exactly_within_the_intersection(
        granted in btree_set(0..8_u64, 0..6),
        narrowed in option::of(btree_set(0..8_u64, 0..6)),
        asked in 0..8_u64,
    ) {
        let expected = granted.contains(&asked) && narrowed.as_ref().is_none_or(|ids| ids.contains(&asked));
        let grant = grant(&Vec::from_iter(granted), narrowed.map(Vec::from_iter).as_deref());
        prop_assert_eq!(grant.permit(&repository(asked), ISSUES).is_ok(), expected);
        prop_assert_eq!(grant.repository(Some(&repository(asked).name)).is_ok(), expected);
    }
}

#[test]
fn only_a_grant_of_one_repository_needs_no_name() {
    assert_eq!(grant(&[1, 2], Some(&[2, 3])).repository(None), Ok(&repository(2)));
    assert_eq!(grant(&[1, 2], None).repository(None), Err(Refusal::RepositoryNotNamed));
    assert_eq!(grant(&[1], Some(&[2])).repository(None), Err(Refusal::NoRepository));
}

#[test]
fn a_permission_that_the_installation_lacks_is_refused() {
    let needed = Permissions::write(Permission::Issues);
    let refusal = grant(&[1], None).permit(&repository(1), needed);
    assert_eq!(refusal, Err(Refusal::PermissionMissing(needed)));
}

#[test]
fn a_permit_is_never_empty() {
    let grant = grant(&[1], None);
    assert_eq!(grant.permit_several([], ISSUES), Err(Refusal::NoRepository));
    let permit = grant.permit(&repository(1), Permissions::NONE).unwrap();
    let permissions = Permissions::read(Permission::Metadata);
    assert_eq!(
        permit.scope(),
        &Scope::Repositories { repositories: vec![repository(1)], permissions }
    );
}

#[test]
fn account_access_and_other_owners_are_refused_by_default() {
    let grant = grant(&[1], None);
    assert_eq!(grant.permit_account(), Err(Refusal::NoAccountAccess));
    assert!(grant.check_owner(&"ACME".parse().unwrap()).is_ok());
    assert!(grant.check_owner(&"other".parse().unwrap()).is_err());
}
