//! Decides which redirects a token may follow.

use novo_grants::Repository;
use url::{Position, Url};

use crate::transport::Base;

/// Where a redirect from `target` leads.
pub(crate) fn resolve(api: &Base, target: &str, location: &str) -> Option<Url> {
    api.url.join(&[api.path(), target].concat()).ok()?.join(location).ok()
}

/// The target to ask next, or None if `destination` lies outside the API or outside
/// `repositories`. It always goes by id, since a name may have passed to another repository.
pub(crate) fn next_target(
    api: &Base,
    repositories: &[Repository],
    destination: &Url,
) -> Option<String> {
    // Parsing has resolved dot segments, so the path is the one that the server will see.
    let next = destination[Position::BeforePath..Position::AfterQuery].strip_prefix(api.path())?;
    if destination.origin() != api.url.origin() {
        return None;
    }
    repositories.iter().find_map(|repository| {
        let by_id = format!("/repositories/{}", repository.id);
        let rest = below(next, &by_id).or(below(next, &format!("/repos/{}", repository.name)))?;
        Some(by_id + rest)
    })
}

/// Compares decoded paths, since GitHub may spell an escape differently when it repeats one.
pub(crate) fn is_same_resource(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|target| {
        percent_encoding::percent_decode_str(target.split('?').next().unwrap_or_default())
    });
    one.eq(other)
}

fn below<'a>(target: &'a str, root: &str) -> Option<&'a str> {
    target.strip_prefix(root).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']))
}

#[cfg(test)]
mod tests {
    use novo_grants::RepositoryId;

    use super::*;

    fn follow(location: &str) -> Option<String> {
        let api = Base::new(&"https://acme.test/api/v3".parse().unwrap()).unwrap();
        let name = "acme/app".parse().unwrap();
        let granted = [Repository { id: RepositoryId(7), name, private: true }];
        next_target(&api, &granted, &resolve(&api, "/repositories/7/issues/1", location)?)
    }

    #[test]
    fn a_redirect_inside_the_repository_is_followed_by_id() {
        for location in [
            "2",
            "https://acme.test/api/v3/repositories/7/issues/2",
            "/api/v3/repos/acme/app/issues/2",
        ] {
            assert_eq!(follow(location).unwrap(), "/repositories/7/issues/2");
        }
    }

    #[test]
    fn a_redirect_out_of_the_repository_is_refused() {
        for location in [
            "https://other.test/api/v3/repositories/7/issues/1",
            "http://acme.test/api/v3/repositories/7/issues/1",
            "https://acme.test:8443/api/v3/repositories/7/issues/1",
            "/repositories/7/issues/1",
            "/api/v3/repositories/70/issues/1",
            "/api/v3/repositories/7/../8/issues/1",
            "/api/v3/repositories/7/%2e%2e/8/issues/1",
            "/api/v3/repos/acme/app2/issues/1",
            "/api/v3/user",
        ] {
            assert_eq!(follow(location), None, "{location}");
        }
    }
}
