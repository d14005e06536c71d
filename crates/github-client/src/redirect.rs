//! Decides which redirects a token may follow.

use novo_grants::Repository;
use url::{Position, Url};

use crate::transport::Base;

/// A redirect that stays inside a permitted repository. It holds the new target.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Redirect {
    /// To the same resource under the repository's id, because the name has changed.
    Renamed(String),
    /// To another resource, as for a branch that was renamed.
    Within(String),
}

/// Where a redirect from `target` leads.
pub(crate) fn resolve(api: &Base, target: &str, location: &str) -> Option<Url> {
    api.url.join(&[api.path(), target].concat()).ok()?.join(location).ok()
}

/// None if `destination` lies outside the API or outside `repositories`.
pub(crate) fn check(
    api: &Base,
    repositories: &[Repository],
    target: &str,
    destination: &Url,
) -> Option<Redirect> {
    // Parsing has resolved dot segments, so the path is the one that the server will see.
    let next = destination[Position::BeforePath..Position::AfterQuery].strip_prefix(api.path())?;
    if destination.origin() != api.url.origin() {
        return None;
    }
    repositories.iter().find_map(|repository| {
        let by_name = format!("/repos/{}", repository.name);
        let by_id = below(next, &format!("/repositories/{}", repository.id));
        if by_id.is_some() && by_id.map(path) == below(target, &by_name).map(path) {
            Some(Redirect::Renamed(next.into()))
        } else {
            by_id.or(below(next, &by_name)).map(|_| Redirect::Within(next.into()))
        }
    })
}

fn below<'a>(target: &'a str, root: &str) -> Option<&'a str> {
    target.strip_prefix(root).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']))
}

/// Decoded, since GitHub may spell an escape differently when it repeats a path.
fn path(target: &str) -> Vec<u8> {
    let path = target.split_once('?').map_or(target, |(path, _)| path);
    percent_encoding::percent_decode_str(path).collect()
}

#[cfg(test)]
mod tests {
    use novo_grants::RepositoryId;

    use super::*;

    fn follow(location: &str) -> Option<Redirect> {
        let api = Base::new(&"https://acme.test/api/v3".parse().unwrap()).unwrap();
        let name = "acme/app".parse().unwrap();
        let granted = [Repository { id: RepositoryId(7), name, private: true }];
        let target = "/repos/acme/app/issues/1";
        check(&api, &granted, target, &resolve(&api, target, location)?)
    }

    #[test]
    fn a_rename_is_told_from_a_move_inside_the_repository() {
        assert_eq!(
            follow("https://acme.test/api/v3/repositories/7/issues/1"),
            Some(Redirect::Renamed("/repositories/7/issues/1".into()))
        );
        assert_eq!(follow("2"), Some(Redirect::Within("/repos/acme/app/issues/2".into())));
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
