use super::{PersonRole::*, *};

const COMMENT: &str = "github_comment_issue";

fn person(role: PersonRole, groups: &[&str]) -> Person {
    let ambient = novo_signing::system_ambient();
    let person = Person {
        id: ambient.new_id(),
        organization: ambient.new_id(),
        name: "ada".parse().unwrap(),
        github_login: None,
        email: None,
        role: Some(role),
        agent_ids: BTreeSet::new(),
        enabled: true,
        account: None,
        groups: groups.iter().map(|group| group.parse().unwrap()).collect(),
        access: None,
        last_signed_in_at: Some(ambient.now()),
        created_at: ambient.now(),
    };
    person.seen_at(&[], ambient.now())
}

fn asked<'a>(tool: &'a str, by: Option<&Person>) -> Asked<'a> {
    Asked { tool, by: by.map(|person| person.id), first_approver: None }
}

#[test]
fn by_default_the_role_decides_also_for_ones_own_request() {
    let approvers = Approvers::default();
    for (role, expected) in [(Member, false), (Approver, true), (Admin, true)] {
        let ada = person(role, &[]);
        for by in [None, Some(&ada)] {
            let rights = approvers.rights(Decider::Person(&ada), asked(MERGE_TOOL, by));
            assert_eq!([rights.may_approve, rights.may_deny], [expected; 2], "{role}");
            assert!(!rights.needs_another);
        }
    }
    assert!(approvers.rights(Decider::Key, asked(MERGE_TOOL, None)).may_approve);
}

#[test]
fn a_list_admits_only_those_on_it_and_leaves_denial_to_every_approver() {
    let (named, in_group, admin) =
        (person(Member, &[]), person(Member, &["release"]), person(Admin, &["other"]));
    let (people, groups) = ([named.id].into(), ["release".parse().unwrap()].into());
    let approvers = Approvers { people, groups, ..Approvers::default() };
    let disabled = Person { access: None, ..named.clone() };
    for (decider, reason, may_deny) in [
        (Decider::Person(&named), None, true),
        (Decider::Person(&in_group), None, true),
        (Decider::Person(&admin), Some(NOT_NAMED), true),
        (Decider::Person(&disabled), Some(NOT_NAMED), false),
        (Decider::Key, Some(KEY_IS_NOBODY), true),
    ] {
        let rights = approvers.rights(decider, asked(COMMENT, None));
        assert_eq!((rights.reason, rights.may_deny), (reason, may_deny));
    }
}

#[test]
fn self_approval_concerns_only_ones_own_requests() {
    let (member, admin) = (person(Member, &[]), person(Admin, &[]));
    for (self_approval, decider, by, reason) in [
        (SelfApproval::Always, Decider::Person(&member), &member, None),
        (SelfApproval::Always, Decider::Person(&member), &admin, Some(NOT_AN_APPROVER)),
        (SelfApproval::Never, Decider::Person(&admin), &admin, Some(OWN_REQUEST)),
        (SelfApproval::Never, Decider::Person(&admin), &member, None),
        (SelfApproval::Never, Decider::Key, &admin, Some(KEY_IS_NOBODY)),
    ] {
        let approvers = Approvers { self_approval, ..Approvers::default() };
        assert_eq!(approvers.rights(decider, asked(COMMENT, Some(by))).reason, reason);
    }
}

#[test]
fn no_setting_lets_one_person_or_a_key_carry_a_merge_that_needs_two() {
    let (ada, kim) = (person(Admin, &[]), person(Approver, &[]));
    for self_approval in [SelfApproval::IfApprover, SelfApproval::Always, SelfApproval::Never] {
        for people in [BTreeSet::new(), [ada.id, kim.id].into()] {
            let approvers = Approvers {
                people,
                self_approval,
                second_person_for_merges: true,
                ..Approvers::default()
            };
            let completes = |decider, asked| {
                let rights = approvers.rights(decider, asked);
                rights.may_approve && !rights.needs_another
            };
            let by_key = asked(MERGE_TOOL, None);
            for begun in
                [asked(MERGE_TOOL, Some(&ada)), Asked { first_approver: Some(ada.id), ..by_key }]
            {
                assert!(completes(Decider::Person(&kim), begun));
                assert!(
                    !completes(Decider::Person(&ada), begun) && !completes(Decider::Key, begun)
                );
            }
            assert!(!completes(Decider::Person(&ada), by_key));
            assert!(approvers.rights(Decider::Person(&ada), by_key).may_approve);
        }
    }
}
