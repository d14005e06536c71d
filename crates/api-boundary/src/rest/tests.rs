use novo_tool_catalog::github::{Endpoint, Response};
use serde_json::{Value, json};

use super::*;
use crate::testing::{Agent, assert_refused, response};

const DIFF: &str = "application/vnd.github.v3.diff";

fn confine_for(agent: &Agent, target: &str, accept: &str) -> Result<Confined, ToolError> {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    Confined::new(Get::parse(path, query, accept)?, agent)
}

fn sent(target: &str) -> Result<String, ToolError> {
    let confined = confine_for(&Agent::without(&[]), target, "")?;
    let Endpoint::Rest(sent) = &confined.request().endpoint else { panic!("not REST") };
    Ok(sent.clone())
}

fn filter_for(
    agent: &Agent,
    target: &str,
    accept: &str,
    response: Response,
) -> Result<Filtered, ToolError> {
    let addresses =
        Addresses { github: "https://api.test".into(), gateway: "https://novo.test/api/v3".into() };
    confine_for(agent, target, accept)?.filter(response, agent, &addresses)
}

fn shown(target: &str, accept: &str, reply: &Value) -> Value {
    let filtered = filter_for(&Agent::without(&[]), target, accept, response(reply)).unwrap();
    serde_json::from_slice(&filtered.body).unwrap()
}

#[test]
fn a_url_is_rebuilt_on_the_repositorys_id() {
    for (given, rebuilt) in [
        ("/repos/Acme/App", "/repositories/1"),
        ("/repositories/2/pulls/7/", "/repositories/2/pulls/7"),
        (
            "/repos/acme/app/contents/a%2Fb%3Fc%252F?ref=x%26y",
            "/repositories/1/contents/a/b%3Fc%252F?ref=x%26y",
        ),
        ("/repos/acme/app/commits/novo/fix/status", "/repositories/1/commits/novo/fix/status"),
        (
            "/repos/acme/app/issues?per_page=500&page=1&page=2",
            "/repositories/1/issues?per_page=100&page=2",
        ),
        (
            "/search/issues?q=(+a+)+repo:acme/app+type:pr&advanced_search=true",
            "/search/issues?q=repo%3Aacme%2Fapp%20a%20type%3Apr%20is%3Apr",
        ),
    ] {
        assert_eq!(sent(given).unwrap(), rebuilt);
    }
}

#[test]
fn a_repository_outside_the_grant_is_refused() {
    for target in ["/repos/up/app/issues", "/repositories/9", "/search/code?q=a+repo:up/app"] {
        assert_refused(sent(target), "is not granted");
    }
}

#[test]
fn a_route_that_is_not_listed_is_refused() {
    for target in [
        "/user/repos",
        "/search/repositories?q=a",
        "/repos/acme/app/forks",
        "/repos/acme/app/issues/1/sub_issues",
        "/repos/acme",
    ] {
        assert_refused(sent(target), "does not offer GET");
    }
}

#[test]
fn a_dot_segment_is_refused_however_it_is_encoded() {
    for path in ["../../9", "%2e%2E/x", "a%2F..%2Fb", "a//b"] {
        assert_refused(
            sent(&format!("/repos/acme/app/contents/{path}")),
            "no empty, `.` or `..` part",
        );
    }
}

#[test]
fn a_ref_that_names_a_fork_or_another_route_is_refused() {
    for path in [
        "compare/main...up:main",
        "compare/main...up%3Amain",
        "commits/abc/pulls/pulls",
        "commits/abc%2Fcomments",
        "branches/main/protection",
    ] {
        assert_refused(sent(&format!("/repos/acme/app/{path}")), "does not offer GET");
    }
}

#[test]
fn a_parameter_that_is_not_listed_is_refused() {
    assert_refused(sent("/repos/acme/app/issues?access_token=a"), "does not take `access_token`");
}

#[test]
fn a_route_is_refused_without_each_tool_whose_data_it_holds() {
    for (tool, target, accept) in [
        ("github_list_pull_request_files", "/repos/acme/app/pulls/1", DIFF),
        ("github_get_pull_request", "/repos/acme/app/pulls/1", ""),
        ("github_get_issue", "/repos/acme/app/issues", ""),
        ("github_get_pull_request_checks", "/repos/acme/app/commits/a%2Fstatus", ""),
        ("github_get_pull_request", "/search/issues?q=is:pr", ""),
    ] {
        assert_refused(confine_for(&Agent::without(&[tool]), target, accept), tool);
    }
}

#[test]
fn pull_requests_among_issues_need_their_own_tool() {
    let agent = Agent::without(&["github_get_pull_request"]);
    let pull = json!({"number": 2, "pull_request": {}});
    let list =
        filter_for(&agent, "/repos/acme/app/issues", "", response(&json!([{"number": 1}, pull])));
    assert_eq!(list.unwrap().body, r#"[{"number":1}]"#);
    assert_refused(
        filter_for(&agent, "/repos/acme/app/issues/2", "", response(&pull)),
        "github_get_pull_request",
    );
}

#[test]
fn other_repositories_are_dropped_or_thinned() {
    let theirs = json!({"id": 9, "full_name": "up/app", "description": "theirs"});
    let ours = json!({"id": 2, "full_name": "acme/lib", "description": "ours"});
    let pull = |id| json!({"base": {"repo": {"id": id}}});
    let reply = json!({
        "parent": theirs, "source": ours, "head_repository": theirs, "pull_requests": [pull(9), pull(1)],
        "parent_issue_url": "https://api.test/repos/up/app/issues/1",
    });
    let expected = json!({"source": ours, "head_repository": {"id": 9, "full_name": "up/app"}, "pull_requests": [pull(1)]});
    assert_eq!(shown("/repos/acme/app", "", &reply), expected);
}

#[test]
fn githubs_temporary_tokens_never_come_back() {
    assert_eq!(shown("/repos/acme/app", "", &json!({"temp_clone_token": "t"})), json!({}));
    let folder = json!([{"git_url": "g", "download_url": "https://raw.test/a?token=t"}]);
    for accept in ["", "application/vnd.github.raw+json"] {
        let expected = json!([{"git_url": "g", "download_url": null}]);
        assert_eq!(shown("/repos/acme/app/contents/src", accept, &folder), expected);
    }
}

#[test]
fn links_lead_to_the_gateway_and_text_stays_as_it_is() {
    let link = "https://api.test/repos/acme/app/actions/runs/1/jobs";
    let expected = json!({"jobs_url": "https://novo.test/api/v3/repos/acme/app/actions/runs/1/jobs", "body": link});
    assert_eq!(
        shown("/repos/acme/app/actions/runs/1", "", &json!({"jobs_url": link, "body": link})),
        expected
    );

    let page = Response { has_next_page: true, ..response(&json!([])) };
    let filtered =
        filter_for(&Agent::without(&[]), "/repos/acme/app/issues?page=2&labels=a%3Eb", "", page);
    assert_eq!(
        filtered.unwrap().links.unwrap(),
        "<https://novo.test/api/v3/repos/acme/app/issues?labels=a%3Eb&page=3>; rel=\"next\", \
         <https://novo.test/api/v3/repos/acme/app/issues?labels=a%3Eb&page=1>; rel=\"prev\""
    );
}

#[test]
fn hits_outside_the_grant_are_neither_shown_nor_counted() {
    let hit = |id| json!({"repository": {"id": id}});
    let reply = json!({"total_count": 70, "items": [hit(9), hit(2)]});
    let expected = json!({"total_count": 1, "incomplete_results": false, "items": [hit(2)]});
    assert_eq!(shown("/search/code?q=a", "", &reply), expected);

    let hit = |name| json!({"repository_url": format!("https://web.test/repos/{name}")});
    let reply = json!({"total_count": 70, "items": [hit("acme/app"), hit("up/app")]});
    assert_eq!(shown("/search/issues?q=a", "", &reply)["items"], json!([hit("acme/app")]));
}
