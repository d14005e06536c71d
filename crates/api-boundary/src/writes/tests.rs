use serde_json::{Value, json};

use super::*;
use crate::{
    graphql::{Operation, Request},
    testing::{Agent, assert_refused, response},
};

fn mutation(name: &str, input: &Value, selection: &str) -> Result<Write, ToolError> {
    let query = format!("mutation($input: Input!) {{ {name}(input: $input) {{ {selection} }} }}");
    let body = json!({"query": query, "variables": {"input": input}}).to_string();
    let request = Request::read(body.as_bytes())?;
    let Operation::Mutation(field) = Operation::parse(&request)? else { panic!() };
    Write::mutation(&request, field)
}

fn rest(method: &str, below: &str, body: &Value) -> Result<Write, ToolError> {
    Write::rest(method, &format!("/repos/acme/app/{below}"), "", body.to_string().as_bytes())
}

/// The calls of a write on pull request 3, which has the label `bug` and is assigned to `ann`.
fn calls(write: Result<Write, ToolError>) -> Result<Value, ToolError> {
    let node = Node { repository: RepositoryId(1), kind: NodeKind::PullRequest(3) };
    let placed = write?.place(&Agent::without(&[]), Some(node))?;
    let item = json!({
        "__typename": "PullRequest", "title": "Fix", "body": "Text", "closed": false,
        "baseRefName": "main",
        "labels": {"nodes": [{"word": "bug"}]},
        "assignees": {"nodes": [{"word": "ann"}]},
    });
    let label = |id: &str, within: u64| json!({"id": id, "__typename": "Label", "word": "docs", "within": {"databaseId": within}});
    let nodes = [label("ours", 1), label("theirs", 9)];
    let data = json!({"repository": {"databaseId": 1, "item": item}, "nodes": nodes});
    let calls = placed.calls(&placed.facts(&response(&json!({"data": data})))?, Some("seen"))?;
    Ok(calls.into_iter().map(|call| json!([call.tool, call.input])).collect())
}

#[test]
fn an_edit_asks_only_for_what_does_not_hold_yet() {
    let same = json!({"title": "Fix", "labels": ["BUG"], "assignees": ["Ann"], "state": "open"});
    assert_eq!(calls(rest("PATCH", "issues/3", &same)).unwrap(), json!([]));
    let other = json!({"body": null, "labels": ["docs"], "assignees": []});
    let expected = json!([
        ["github_update_pull_request", {"clear": ["body", "assignees"], "number": 3}],
        ["github_add_labels", {"labels": ["docs"], "number": 3}],
        ["github_remove_label", {"label": "bug", "number": 3}],
    ]);
    assert_eq!(calls(rest("PATCH", "issues/3", &other)).unwrap(), expected);
}

#[test]
fn an_id_becomes_its_word_unless_it_is_another_repositorys() {
    let add = |id: &str| {
        let input = json!({"labelableId": "PR", "labelIds": [id]});
        calls(mutation("addLabelsToLabelable", &input, "__typename"))
    };
    assert_eq!(add("ours").unwrap()[0][1]["labels"], json!(["docs"]));
    assert_refused(add("theirs"), "not the id of a Label");
    assert_refused(add("unknown"), "not the id of a Label");
}

#[test]
fn a_named_head_is_used_in_place_of_the_one_that_was_seen() {
    let head =
        |body: Value| calls(rest("PUT", "pulls/3/merge", &body)).unwrap()[0][1]["headSha"].take();
    assert_eq!([head(json!({})), head(json!({"sha": "named"}))], ["seen", "named"]);
}

#[test]
fn an_id_of_the_wrong_kind_is_refused() {
    assert_refused(
        calls(mutation("closeIssue", &json!({"issueId": "PR"}), "__typename")),
        "an issue",
    );
}

#[test]
fn a_forks_branch_is_refused() {
    let open = json!({"head": "other:fix", "base": "main", "title": "Fix"});
    assert_refused(calls(rest("POST", "pulls", &open)), "a fork's branch");
}

#[test]
fn a_selection_that_a_reply_would_lack_is_refused_before_the_write() {
    let input = json!({"subjectId": "PR", "body": "Hello"});
    assert_refused(
        mutation("addComment", &input, "commentEdge { node { author { login } } }"),
        "`author`",
    );
}

#[test]
fn a_write_that_no_tool_does_names_the_nearest_thing() {
    assert_refused(
        mutation("enablePullRequestAutoMerge", &json!({}), "__typename"),
        "gh pr checks",
    );
    assert_refused(rest("PUT", "contents/a.txt", &json!({})), "git push");
    assert_refused(rest("DELETE", "git/refs/tags/v1", &json!({})), "does not offer");
}

/// Whatever else a write is given, one argument that nothing reads refuses it.
#[test]
fn no_argument_is_dropped_in_silence() {
    let line = json!({"path": "a", "line": 1, "body": "b"});
    let writes = [
        ("POST", "issues", json!({"title": "a", "labels": ["b"], "milestone": 1})),
        ("PATCH", "issues/3", json!({"state": "closed"})),
        ("POST", "issues/3/comments", json!({"body": "a"})),
        ("POST", "pulls", json!({"head": "a", "base": "b", "title": "c"})),
        ("PUT", "pulls/3/merge", json!({"merge_method": "squash"})),
        ("POST", "pulls/3/reviews", json!({"event": "APPROVE", "comments": [line]})),
        ("POST", "pulls/3/comments", line),
        ("POST", "actions/runs/1/rerun", json!({})),
        ("POST", "actions/workflows/ci.yml/dispatches", json!({"ref": "main"})),
    ];
    let values = [json!(null), json!(true), json!(7), json!("a"), json!(["a"]), json!({})];
    let mut random = fastrand::Rng::with_seed(1);
    for (method, path, body) in writes {
        rest(method, path, &body).unwrap();
        for value in &values {
            let name = format!("x{}", random.u32(..));
            let mut body = body.clone();
            let is_nested = body.get("comments").is_some() && random.bool();
            let place = if is_nested { &mut body["comments"][0] } else { &mut body };
            place[&name] = value.clone();
            assert_refused(rest(method, path, &body), &name);
        }
    }
}
