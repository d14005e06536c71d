//! Which of the gateway's routes a request is for. The command may use git's, GitHub's API and MCP.
//! With the REST API it could open runs, and so leave its thread or outlive the relay.

use hyper::{Request, header::HOST};
use percent_encoding::percent_decode_str;

use crate::{addresses::Addresses, gateway::OPEN_PATH, remote_url::RemoteUrl};

const GIT_SERVICES: [&str; 3] = ["info/refs", "git-upload-pack", "git-receive-pack"];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Route {
    /// The path and query at the gateway.
    pub(super) target: String,
    /// Where this client finds the REST API of GitHub.
    pub(super) api_base: String,
}

impl Route {
    /// The error is for the person or agent who reads the command's output.
    pub(super) fn of<B>(
        request: &Request<B>,
        addresses: &Addresses,
        own_address: &str,
    ) -> Result<Self, String> {
        let (uri, header) = (request.uri(), request.headers().get(HOST));
        let host = uri.authority().map(hyper::http::uri::Authority::as_str);
        let host = host.or_else(|| header?.to_str().ok()).unwrap_or_default();
        let elsewhere =
            || format!("`novo exec` relays requests to GitHub, and {host} is another host");
        let whole = format!("https://{host}{}", uri.path());
        let url = RemoteUrl::parse(&whole).ok_or_else(elsewhere)?;

        let (path, api_base) = if addresses.is_api_host(&url.host) {
            let path = if url.path == "graphql" {
                "api/graphql".into()
            } else {
                format!("api/v3/{}", url.path)
            };
            (Some(path), format!("https://{host}"))
        } else if host == own_address {
            (allowed(url.path), format!("http://{host}/api/v3"))
        } else {
            let path = addresses.path_of(&url).ok_or_else(elsewhere)?;
            (allowed(path), format!("https://{}/api/v3", addresses.shown_host()))
        };
        let path = path.filter(|path| !can_climb(path)).ok_or_else(|| match uri.path() {
            OPEN_PATH => {
                "this already runs inside `novo exec`. Run the command by itself".to_owned()
            }
            path => {
                format!("`novo exec` relays git, GitHub's API and MCP, and {path} is none of them")
            }
        })?;
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        Ok(Self { target: format!("/{path}{query}"), api_base })
    }
}

fn allowed(path: &str) -> Option<String> {
    if matches!(path, "mcp" | "api/graphql" | "api/v3") || path.starts_with("api/v3/") {
        return Some(path.to_owned());
    }
    let (owner, rest) = path.split_once('/')?;
    let (name, service) = rest.split_once('/')?;
    let name = name.strip_suffix(".git").unwrap_or(name);
    let is_git = GIT_SERVICES.contains(&service) || service.starts_with("info/lfs/");
    is_git.then(|| format!("{owner}/{name}.git/{service}"))
}

/// A proxy in front of the gateway may decode a path and resolve its `..`.
fn can_climb(path: &str) -> bool {
    percent_decode_str(path)
        .decode_utf8_lossy()
        .split(['/', '\\', ';'])
        .any(|segment| segment == "..")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::addresses;

    fn route(host: &str, target: &str) -> Result<Route, String> {
        let request = Request::get(target).header(HOST, host).body(()).unwrap();
        Route::of(&request, &addresses::for_tests("https://git.corp.test"), "127.0.0.1:9")
    }

    #[test]
    fn each_host_maps_onto_the_gateways_routes() {
        for (host, target, expected) in [
            ("api.github.com", "/graphql", "/api/graphql"),
            ("api.github.com", "/", "/api/v3/"),
            (
                "api.github.com",
                "/repos/a/b/compare/x...y?page=2",
                "/api/v3/repos/a/b/compare/x...y?page=2",
            ),
            (
                "api.github.com",
                "/repos/a/b/git/refs/heads%2Fx",
                "/api/v3/repos/a/b/git/refs/heads%2Fx",
            ),
            ("api.github.com", "/v1/runs", "/api/v3/v1/runs"),
            ("git.corp.test", "/api/graphql", "/api/graphql"),
            ("novo.test", "/gate/api/v3/user", "/api/v3/user"),
            ("127.0.0.1:9", "/mcp", "/mcp"),
            ("", "http://github.com/a/b/info/refs?service=x", "/a/b.git/info/refs?service=x"),
            ("", "http://git.corp.test/a/b.git/git-receive-pack", "/a/b.git/git-receive-pack"),
            (
                "",
                "http://github.com/a/b.git/info/lfs/objects/batch",
                "/a/b.git/info/lfs/objects/batch",
            ),
        ] {
            assert_eq!(route(host, target).unwrap().target, expected, "{host} {target}");
        }
    }

    #[test]
    fn another_host_or_route_is_refused() {
        for (host, target, reason) in [
            ("uploads.github.com", "/api/v3/user", "another host"),
            ("", "http://other.test/a/b.git/info/refs", "another host"),
            ("", "/mcp", "another host"),
            ("127.0.0.1:9", "/v1/runs", "none of them"),
            ("novo.test", "/gate/v1/approvals", "none of them"),
            ("api.github.com", "/../../v1/runs", "none of them"),
            ("127.0.0.1:9", "/api/v3/%2e%2E%2f..%2fv1/runs", "none of them"),
            ("127.0.0.1:9", "/v1/local-runs", "already runs inside"),
        ] {
            let refusal = route(host, target).unwrap_err();
            assert!(refusal.contains(reason), "{host} {target}: {refusal}");
        }
    }
}
