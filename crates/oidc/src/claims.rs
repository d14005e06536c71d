//! Who a provider's claims say that a person is.

use std::collections::BTreeSet;

use novo_primitives::Name;
use novo_runtime::{Account, Email, Identified, SignInError};
use serde_json::Value;

const MAX_GROUPS: usize = 1000;
const MAX_SUBJECT_BYTES: usize = 255;

/// Whether the `UserInfo` endpoint could add nothing.
pub(crate) fn is_complete(claims: &Value, groups_claim: &str) -> bool {
    verified_email(claims).is_some() && find(claims, groups_claim).is_some()
}

/// `sources` are the ID token's claims, and then those from the `UserInfo` endpoint.
pub(crate) fn identify(
    issuer: &str,
    sources: &[Value],
    groups_claim: &str,
) -> Result<Identified, SignInError> {
    let is_usable = |subject: &&str| {
        (1..=MAX_SUBJECT_BYTES).contains(&subject.len())
            && !subject.contains(char::is_control)
            && sources.iter().all(|claims| claims["sub"] == *subject)
    };
    let subject = sources.first().and_then(|claims| claims["sub"].as_str()).filter(is_usable);
    let subject = subject.ok_or(SignInError::Provider("it did not name one person".into()))?;
    let groups = groups_in(sources.iter().find_map(|claims| find(claims, groups_claim)));
    if groups.len() > MAX_GROUPS {
        return Err(SignInError::Provider(format!(
            "it names more than {MAX_GROUPS} groups. Have it send only those that Novo needs"
        )));
    }
    let name = |claim: &str| sources.iter().find_map(|it| it[claim].as_str()?.parse::<Name>().ok());
    Ok(Identified {
        account: Account::Oidc { issuer: issuer.to_owned(), subject: subject.to_owned() },
        verified_email: sources.iter().find_map(verified_email),
        name: name("preferred_username").or_else(|| name("name")),
        groups,
    })
}

/// Amazon Cognito gives its booleans as text. Microsoft Entra has `xms_edov` for the same fact.
fn verified_email(claims: &Value) -> Option<Email> {
    let is_true = |claim: &str| claims[claim] == true || claims[claim] == "true";
    claims["email"]
        .as_str()
        .filter(|_| is_true("email_verified") || is_true("xms_edov"))?
        .parse()
        .ok()
}

/// A claim's own name can have dots, as a URL does.
fn find<'a>(claims: &'a Value, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| name.split('.').try_fold(claims, |within, part| within.get(part)))
}

/// A name that would change on being read is left out, or it could pass for another group's.
fn groups_in(claim: Option<&Value>) -> BTreeSet<Name> {
    let listed =
        claim.map_or(&[][..], |it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    let exact = |text: &str| text.parse::<Name>().ok().filter(|name| name.as_str() == text);
    listed.iter().filter_map(|group| exact(group.as_str()?)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_address_counts_only_where_the_same_source_has_verified_it() {
        let email = |sources: &[Value]| identify("i", sources, "groups").unwrap().verified_email;
        let unverified = json!({"sub": "1", "email": "ada@example.com", "email_verified": false});
        assert_eq!(email(&[unverified.clone(), json!({"sub": "1", "email_verified": true})]), None);
        let verified = json!({"sub": "1", "email": "kim@example.com", "email_verified": "true"});
        assert_eq!(email(&[unverified, verified]), "kim@example.com".parse().ok());
    }

    #[test]
    fn user_info_about_somebody_else_is_refused() {
        assert!(identify("i", &[json!({"sub": "1"}), json!({"sub": "2"})], "groups").is_err());
    }

    #[test]
    fn groups_are_read_from_a_list_one_name_or_a_nested_claim() {
        let claims = json!({
            "sub": "1", "groups": ["a", " admins", 7], "https://a.test/g": "b", "realm": {"roles": ["c"]},
        });
        for (claim, group) in [("groups", "a"), ("https://a.test/g", "b"), ("realm.roles", "c")] {
            let found = identify("i", std::slice::from_ref(&claims), claim).unwrap().groups;
            assert_eq!(json!(found), json!([group]));
        }
        let many: Vec<_> = (0..=MAX_GROUPS).map(|number| number.to_string()).collect();
        assert!(identify("i", &[json!({"sub": "1", "groups": many})], "groups").is_err());
    }
}
