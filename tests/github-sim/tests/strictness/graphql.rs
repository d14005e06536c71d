use github_sim::{ReleaseStage, Selection, Visibility};
use serde_json::{Value, json};

use crate::support::Acme;

const READS: &str =
    "actions:read checks:read contents:read issues:read pull_requests:read statuses:read";

fn of_widgets(fields: &str) -> String {
    format!(r#"{{ repository(owner: "acme", name: "widgets") {{ {fields} }} }}"#)
}

/// These fields of `widgets`, which must come without an error.
async fn read(acme: &Acme, token: &str, fields: &str) -> Value {
    let mut reply = acme.graphql(token, &of_widgets(fields), Value::Null).await;
    assert_eq!(reply["errors"], Value::Null);
    reply["data"]["repository"].take()
}

#[tokio::test]
async fn an_invalid_document_is_refused_before_anything_runs() {
    let acme = Acme::start().await;
    let token = acme.token(READS);
    let cases = [
        (of_widgets("parent { secrets }"), "doesn't exist on type 'Repository'"),
        (of_widgets("issues(colour: 1) { totalCount }"), "doesn't accept argument"),
        (of_widgets("issue { id }"), "missing required arguments"),
        (of_widgets("issues(states: [MERGED]) { totalCount }"), "invalid value"),
        (of_widgets(r#"issues(states: "OPEN") { totalCount }"#), "invalid value"),
        (of_widgets("owner"), "must have selections"),
        (of_widgets("name { id }"), "on scalars"),
        (of_widgets("owner { name }"), "doesn't exist on type 'RepositoryOwner'"),
        (of_widgets("owner { id } owner { id: login }"), "conflict"),
        (of_widgets("... on Issue { id }"), "can't be spread"),
        (of_widgets("...missing"), "not defined"),
        (of_widgets("id @defer"), "not defined"),
        (of_widgets("...a") + "fragment a on Repository { ...a }", "infinite loop"),
        (of_widgets("id") + "fragment a on Repository { id }", "not used"),
        (of_widgets("id").repeat(2), "operation name"),
        (of_widgets("issue(number: $n) { id }"), "not declared"),
        (format!("query($n: Int) {}", of_widgets("id")), "not used"),
        (format!("query($n: Int) {}", of_widgets("issue(number: $n) { id }")), "mismatch"),
        (format!("query($n: Int!) {}", of_widgets("issue(number: $n) { id }")), "invalid value"),
        ("{ viewer {".into(), "Parse error"),
    ];
    for (document, reason) in cases {
        let reply = acme.graphql(&token, &document, json!({"n": "one"})).await;
        let message = reply["errors"][0]["message"].as_str().unwrap_or_default();
        assert!(message.contains(reason) && reply.get("data").is_none(), "{document}: {reply}");
    }
}

#[tokio::test]
async fn issues_are_filtered_ordered_and_paged() {
    let acme = Acme::start().await;
    let token = acme.token("issues:read");
    let issues = ["a", "b", "c", "d"].map(|title| acme.widgets.open_issue("ann", title, ""));
    issues[2].close("owner");
    let document = r#"fragment issue on Issue { title body @include(if: $whole) }
        query($after: String, $states: [IssueState!] = OPEN, $whole: Boolean = false) {
          repository(owner: "acme", name: "widgets") {
            list: issues(first: 2, after: $after, states: $states, orderBy: {field: CREATED_AT, direction: DESC}) {
              totalCount nodes { ...issue } pageInfo { hasNextPage endCursor } } } }"#;
    let first = &acme.graphql(&token, document, json!({})).await["data"]["repository"]["list"];
    assert_eq!(first["nodes"], json!([{"title": "d"}, {"title": "b"}]));
    assert_eq!(first["totalCount"], 3);
    let variables = json!({"after": first["pageInfo"]["endCursor"], "whole": true});
    let last = &acme.graphql(&token, document, variables).await["data"]["repository"]["list"];
    assert_eq!(last["nodes"], json!([{"title": "a", "body": ""}]));
    assert_eq!(last["pageInfo"]["hasNextPage"], false);

    for (fields, kind) in [
        ("issues { nodes { id } }", "MISSING_PAGINATION_BOUNDARIES"),
        ("issues(first: 101) { nodes { id } }", "EXCESSIVE_PAGINATION"),
        ("pullRequests { totalCount }", "FORBIDDEN"),
    ] {
        let reply = acme.graphql(&token, &of_widgets(fields), Value::Null).await;
        assert_eq!(reply["errors"][0]["type"], kind);
        assert_eq!(reply["data"], json!({"repository": null}));
    }
}

#[tokio::test]
async fn links_lead_into_every_repository_that_the_token_can_read() {
    let acme = Acme::start().await;
    let public = acme.github.add_repository("acme/public", Visibility::Public);
    let private = acme.github.add_repository("rival/private", Visibility::Private);
    let (ours, pull) = (
        acme.widgets.open_issue("ann", "Ours", ""),
        acme.widgets.open_pull_request("ann", "fix", "Fix", ""),
    );
    let others = [&public, &private].map(|repo| repo.open_issue("bob", &repo.full_name(), ""));
    for other in &others {
        ours.add_sub_issue(other);
        ours.add_blocker(other);
        other.add_blocker(&ours);
        other.refer_to(&ours);
        pull.add_closing_reference(other);
    }
    others[0].add_sub_issue(&ours);
    acme.widgets.set_template(&public);

    let token = acme.token(READS);
    let (titles, leaked) = ("(first: 9) { nodes { title } }", json!({"title": "acme/public"}));
    let fields = format!(
        "issue(number: 1) {{ parent {{ title }} subIssues{titles} blockedBy{titles} blocking{titles}
           timelineItems(first: 9) {{ nodes {{ ... on CrossReferencedEvent {{ source {{ ... on Issue {{ title }} }} }} }} }} }}
         pullRequest(number: 2) {{ closingIssuesReferences{titles} }}
         templateRepository {{ name }} owner {{ repositories {{ totalCount }} }}"
    );
    let widgets = read(&acme, &token, &fields).await;
    for link in ["subIssues", "blockedBy", "blocking"] {
        assert_eq!(widgets["issue"][link]["nodes"], json!([leaked]), "{link}");
    }
    assert_eq!(widgets["issue"]["parent"], leaked);
    assert_eq!(widgets["issue"]["timelineItems"]["nodes"], json!([{"source": leaked}]));
    assert_eq!(widgets["pullRequest"]["closingIssuesReferences"]["nodes"], json!([leaked]));
    assert_eq!(widgets["templateRepository"]["name"], "public");
    assert_eq!(widgets["owner"]["repositories"]["totalCount"], 2);
    let timeline = acme.read(&token, "/issues/1/timeline").await;
    assert_eq!(timeline.as_array().unwrap().len(), 1);
    assert_eq!(timeline[0]["source"]["issue"]["title"], "acme/public");

    let node = "query($id: ID!) { node(id: $id) { ... on Issue { title } } }";
    let hidden = json!({"id": others[1].node_id()});
    assert_eq!(acme.graphql(&token, node, hidden.clone()).await["errors"][0]["type"], "NOT_FOUND");
    let theirs = acme.github.install("rival", Selection::All).token(READS);
    assert_eq!(acme.graphql(&theirs, node, hidden).await["data"]["node"]["title"], "rival/private");

    let search = r#"{ search(type: ISSUE_ADVANCED, first: 9, query: "repo:acme/widgets none OR public") {
        nodes { ... on Issue { title } } } }"#;
    let hits = acme.graphql(&token, search, Value::Null).await;
    assert_eq!(hits["data"]["search"]["nodes"], json!([leaked]));
}

#[tokio::test]
async fn every_global_id_from_rest_finds_its_node() {
    let acme = Acme::start().await;
    let token = acme.token(READS);
    acme.widgets.open_issue("ann", "Bug", "").add_label("owner", "bug");
    let pull = acme.widgets.open_pull_request("ann", "fix", "Fix", "");
    let comment = pull.comment("bob", "Thanks");
    let thread = pull.start_thread("bob", "changes/fix.txt", 1, "Why?");
    acme.widgets.add_milestone("Spring");
    acme.widgets.add_release("owner", "v1", "", ReleaseStage::Published);
    for (path, kind) in [
        ("", "Repository"),
        ("/issues/1", "Issue"),
        ("/issues/2", "PullRequest"),
        ("/pulls/2", "PullRequest"),
        ("/labels/bug", "Label"),
        ("/milestones/1", "Milestone"),
        ("/releases/latest", "Release"),
        ("/commits/main", "Commit"),
        (&format!("/issues/comments/{comment}"), "IssueComment"),
        (&format!("/pulls/2/reviews/{}", pull.reviews()[0].id), "PullRequestReview"),
        (&format!("/pulls/comments/{}", thread.comments[0].id), "PullRequestReviewComment"),
    ] {
        let id = acme.read(&token, path).await["node_id"].take();
        let document = "query($id: ID!) { node(id: $id) { __typename id } }";
        let reply = acme.graphql(&token, document, json!({"id": id})).await;
        assert_eq!(reply["data"]["node"], json!({"__typename": kind, "id": id}), "{path}");
    }
}

#[tokio::test]
async fn a_pull_request_shows_its_files_verdict_and_checks_within_the_permissions() {
    let acme = Acme::start().await;
    let pull = acme.widgets.open_pull_request("ann", "fix", "Fix", "");
    for state in ["CHANGES_REQUESTED", "APPROVED", "COMMENTED"] {
        pull.review("bob", state, "Seen");
    }
    acme.widgets.set_status(&pull.head_sha(), "deploy", "pending");
    let run = acme.widgets.add_workflow("CI", "ci.yml").add_run("ann", "fix", "failure");
    run.add_job("test", "failure", "");
    let fields = "pullRequest(number: 1) { reviewDecision files(first: 9) { nodes { path additions } }
        commits(last: 1) { nodes { commit { statusCheckRollup { state contexts(first: 9) { nodes {
          ... on StatusContext { context }
          ... on CheckRun { conclusion checkSuite { workflowRun { workflow { name } } } } } } } } } } }";
    let shown = &read(&acme, &acme.token(READS), fields).await["pullRequest"];
    assert_eq!(shown["reviewDecision"], "APPROVED");
    assert_eq!(shown["files"]["nodes"], json!([{"path": "changes/fix.txt", "additions": 1}]));
    let suite = json!({"workflowRun": {"workflow": {"name": "CI"}}});
    let contexts = json!([{"conclusion": "FAILURE", "checkSuite": suite}, {"context": "deploy"}]);
    assert_eq!(
        shown["commits"]["nodes"][0]["commit"]["statusCheckRollup"],
        json!({"state": "FAILURE", "contexts": {"nodes": contexts}})
    );
    for missing in ["actions:read", "checks:read", "contents:read", "statuses:read"] {
        let token = acme.token(&READS.replace(missing, ""));
        let reply = acme.graphql(&token, &of_widgets(fields), Value::Null).await;
        assert_eq!(reply["errors"][0]["type"], "FORBIDDEN", "{missing}");
    }
}

#[tokio::test]
async fn marking_ready_needs_write_access_to_contents_too() {
    let acme = Acme::start().await;
    let pull = acme.widgets.open_pull_request("ann", "fix", "Fix", "");
    pull.set_draft(true);
    let ready = "mutation($id: ID!) { ready: markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } } }";
    let id = json!({"id": pull.node_id()});
    let refused = acme.graphql(&acme.token("pull_requests:write"), ready, id.clone()).await;
    assert_eq!(refused["errors"][0]["type"], "FORBIDDEN");
    assert!(pull.is_draft());
    let done = acme.graphql(&acme.token("pull_requests:write contents:write"), ready, id).await;
    assert_eq!(done["data"]["ready"]["pullRequest"]["isDraft"], false);
    assert!(!pull.is_draft());
}
