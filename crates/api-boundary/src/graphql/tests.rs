mod generated;
mod refusals;

use novo_grants::RepositoryId;
use novo_tools::ToolError;
use serde_json::{Value, json};

use super::*;
use crate::{
    Node, NodeKind, Sighting,
    testing::{Agent, assert_refused, response},
};

fn parse(query: &str, variables: &Value) -> Result<Operation, ToolError> {
    let variables = variables.as_object().cloned();
    Operation::parse(&Request { query: query.into(), variables, operation_name: None })
}

fn check(query: &str, variables: &Value) -> Result<Query, ToolError> {
    let Operation::Query(selection) = parse(query, variables)? else { panic!("a mutation") };
    Query::check(&selection, "novo[bot]")
}

/// The id `PR_1` is a pull request of `acme/app`, and `PR_9` one outside the grant.
fn confine_for(agent: &Agent, query: &str) -> Result<Confined, ToolError> {
    let node = |id| Node { repository: RepositoryId(id), kind: NodeKind::PullRequest(5) };
    let nodes = [("PR_1".into(), node(1)), ("PR_9".into(), node(9))];
    Confined::new(check(query, &Value::Null)?, agent, &nodes)
}

fn confine(query: &str) -> Result<Confined, ToolError> {
    confine_for(&Agent::without(&[]), query)
}

fn in_app(selection: &str) -> String {
    format!(r#"{{ repository(owner: "acme", name: "app") {{ {selection} }} }}"#)
}

fn shape(query: &str, reply: &Value) -> Result<Shaped, ToolError> {
    confine(query)?.shape(&response(reply), &Agent::without(&[]))
}

fn issue(repository: u64, more: Value) -> Value {
    let mut issue = json!({"id": "I", "number": 3, "within": {"databaseId": repository}});
    let Value::Object(more) = more else { panic!("not an object") };
    issue.as_object_mut().unwrap().extend(more);
    issue
}

#[test]
fn github_gets_no_variable_fragment_or_alias_of_the_callers() {
    let query = r#"
        query List($owner: String!, $states: [IssueState!] = OPEN, $after: String, $long: Boolean!) {
          mine: repository(owner: $owner, name: "APP") {
            issues(first: 2, states: $states, after: $after) { nodes { ...row body @include(if: $long) } }
          }
        }
        fragment row on Issue { within: title }"#;
    let query = check(query, &json!({"owner": "Acme", "long": false, "unused": 1})).unwrap();
    assert_eq!(query.tool(), "github_list_issues");
    assert_eq!(
        Confined::new(query, &Agent::without(&[]), &[]).unwrap().document(),
        "query{repository(owner:\"acme\",name:\"app\"){id databaseId issues(states:[OPEN],first:2)\
         {nodes{id number within:repository{databaseId} title }}}}"
    );
}

#[test]
fn a_string_cannot_leave_its_quotes() {
    let query = r#"query($name: String!) { repository(owner: "acme", name: "app") { label(name: $name) { id } } }"#;
    let name = "a\"){id} parent{id}\\\n#\u{0}é";
    let confined =
        Confined::new(check(query, &json!({"name": name})).unwrap(), &Agent::without(&[]), &[]);
    let Operation::Query(roots) = parse(confined.unwrap().document(), &Value::Null).unwrap() else {
        panic!()
    };
    let [Selected::Field(repository)] = &roots[..] else { panic!("{roots:?}") };
    let [_, _, Selected::Field(label)] = &repository.selection[..] else {
        panic!("{repository:?}")
    };
    assert_eq!(label.arguments["name"], name);
}

#[test]
fn one_key_on_two_types_is_sent_under_two_and_comes_back_as_one() {
    let query = in_app(
        "item: issueOrPullRequest(number: 3) { ...on Issue { state } ...on PullRequest { state } }",
    );
    assert!(confine(&query).unwrap().document().contains("state_1:state"));
    let item =
        issue(1, json!({"__typename": "PullRequest", "state_1": "MERGED", "headRefOid": "abc"}));
    let shaped = shape(
        &query,
        &json!({"data": {"repository": {"databaseId": 1, "issueOrPullRequest": item}}}),
    )
    .unwrap();
    assert_eq!(shaped.body, json!({"data": {"repository": {"item": {"state": "MERGED"}}}}));
    let node = Node { repository: RepositoryId(1), kind: NodeKind::PullRequest(3) };
    assert_eq!(shaped.sightings, [Sighting { id: "I".into(), node, head: Some("abc".into()) }]);
}

#[test]
fn related_items_outside_the_grant_are_dropped_with_their_errors() {
    let query = in_app(
        "issue(number: 3) { parent { title } subIssues(first: 9) { nodes { title } edges { node { title } } } }",
    );
    let (ours, theirs) = (issue(2, json!({"title": "ours"})), issue(9, json!({"title": "theirs"})));
    let related =
        json!({"nodes": [theirs, ours, null], "edges": [{"node": theirs}, {"node": ours}]});
    let reply = json!({
        "data": {"repository": {"databaseId": 1, "issue": issue(1, json!({"parent": theirs, "subIssues": related}))}},
        "errors": [{"message": "theirs forbids it", "path": ["repository", "issue", "subIssues", "nodes", 2]}],
    });
    let kept = json!({"nodes": [{"title": "ours"}], "edges": [{"node": {"title": "ours"}}]});
    let expected = json!({"data": {"repository": {"issue": {"parent": null, "subIssues": kept}}}});
    assert_eq!(shape(&query, &reply).unwrap().body, expected);
}

#[test]
fn githubs_error_keeps_its_type_and_gets_the_callers_path() {
    let error =
        json!({"type": "NOT_FOUND", "message": "no issue", "path": ["repository", "issue"]});
    let reply =
        json!({"data": {"repository": {"databaseId": 1, "issue": null}}, "errors": [error]});
    let shaped = shape(&in_app("one: issue(number: 3) { id }"), &reply).unwrap();
    let error = json!({"type": "NOT_FOUND", "message": "no issue", "path": ["repository", "one"]});
    assert_eq!(shaped.body, json!({"data": {"repository": {"one": null}}, "errors": [error]}));
    assert_eq!(shaped.failure.unwrap().code, novo_tools::ErrorCode::GithubNotFound);
}

#[test]
fn of_several_repositories_only_those_outside_the_grant_fail() {
    let query = r#"{ a: repository(owner: "up", name: "app") { name } b: repository(owner: "acme", name: "app") { name } }"#;
    assert!(!confine(query).unwrap().document().contains("up"));
    let body = shape(query, &json!({"data": {"repository_1": {"databaseId": 1, "name": "app"}}}))
        .unwrap()
        .body;
    assert_eq!(body["data"], json!({"a": null, "b": {"name": "app"}}));
    assert_eq!(
        (&body["errors"][0]["type"], &body["errors"][0]["path"]),
        (&json!("NOT_FOUND"), &json!(["a"]))
    );
}

#[test]
fn a_search_is_written_anew_and_proves_its_repository() {
    let query =
        r#"{ search(type: ISSUE, first: 1, query: "( crash ) repo:acme/lib") { issueCount } }"#;
    assert_eq!(
        confine(query).unwrap().document(),
        "query{search(query:\"repo:acme/lib crash\",type:ISSUE,first:1){issueCount }\
         repository:repository(owner:\"acme\",name:\"lib\"){databaseId}}"
    );
    let reply = json!({"data": {"search": {"issueCount": 7}, "repository": {"databaseId": 9}}});
    assert_refused(shape(query, &reply), "has taken that name");
}

#[test]
fn the_viewer_types_and_projects_are_answered_here() {
    let query = r#"{ me: viewer { login } __type(name: "SearchType") { enumValues { name } } }"#;
    let data = json!({"me": {"login": "novo[bot]"}, "__type": {"enumValues": [{"name": "ISSUE"}]}});
    assert_eq!(check(query, &Value::Null).unwrap().local_reply(), Some(json!({"data": data})));

    let query = in_app("projects(first: 1) { totalCount nodes { anything } }");
    assert!(!confine(&query).unwrap().document().contains("projects"));
    let body = shape(&query, &json!({"data": {"repository": {"databaseId": 1}}})).unwrap().body;
    assert_eq!(body["data"]["repository"]["projects"], json!({"totalCount": 0, "nodes": []}));
}

#[test]
fn a_mutation_is_handed_over_with_its_arguments_resolved() {
    let text = "mutation($id: ID!) { done: closeIssue(input: {issueId: $id, stateReason: COMPLETED}) { issue { key: id } } }";
    let Operation::Mutation(field) = parse(text, &json!({"id": "I"})).unwrap() else { panic!() };
    assert_eq!((&*field.key, &*field.name), ("done", "closeIssue"));
    assert_eq!(field.arguments["input"], json!({"issueId": "I", "stateReason": "COMPLETED"}));
    let picked = field.pick(&json!({"issue": {"id": "I", "url": "u"}}));
    assert_eq!(picked.unwrap(), json!({"issue": {"key": "I"}}));
}
