//! Nothing outside the grant comes back. The rules themselves are tested in `api-boundary`.

use super::*;
use crate::commenting::assert_says;

#[test]
fn our_schema_is_part_of_githubs() {
    oracles::check_subschema(include_str!(
        "../../../../crates/api-boundary/src/graphql/schema.graphql"
    ));
}

#[tokio::test]
async fn no_link_in_the_graph_or_a_rest_reply_leads_out_of_the_grant() {
    let scene = Scene::start().await;
    let related = "(first: 9) { nodes { title url repository { nameWithOwner } } }";
    let selection = format!(
        "templateRepository {{ name description }}
         issue(number: {ISSUE}) {{ subIssues{related} blockedBy{related} }}
         pullRequest(number: {PULL}) {{ closingIssuesReferences{related} }}
         forked: pullRequest(number: {FORKED_PULL}) {{ headRepository {{ nameWithOwner }} }}"
    );
    let reply = graphql(&scene.key, &in_app(&selection)).await;
    let shown = &reply["data"]["repository"];
    assert_eq!(shown["issue"]["subIssues"]["nodes"][0]["title"], "Add a test", "{reply}");
    assert_eq!(shown["forked"]["headRepository"]["nameWithOwner"], "contributor/app");
    let forked = scene.key.get(&format!("/api/v3/repos/acme/app/pulls/{FORKED_PULL}")).await.ok();
    let replies = [reply.to_string(), forked.to_string()];

    let mut sent = scene.world.github.requests();
    sent.retain(|request| request.path == "/graphql" || request.path.starts_with("/repositories/"));
    assert_eq!(sent.len(), replies.len());
    for (request, shown) in sent.iter().zip(replies) {
        assert_says(&String::from_utf8_lossy(&request.reply.as_ref().unwrap().body), OUTSIDE);
        assert!(!shown.contains(OUTSIDE), "{shown}");
    }
}

#[tokio::test]
async fn a_repository_outside_the_grant_is_refused_before_github_is_asked() {
    let scene = Scene::start().await;
    for repository in [&scene.strangers, &scene.world.other] {
        let name = repository.full_name();
        let (owner, short) = name.split_once('/').unwrap();
        for query in [
            format!(r#"{{ repository(owner: "{owner}", name: "{short}") {{ description }} }}"#),
            format!(r#"{{ search(type: ISSUE, query: "crash repo:{name}") {{ issueCount }} }}"#),
        ] {
            assert_says(refusal(&graphql(&scene.key, &query).await), "is not granted");
        }
        let id = repository.id();
        for path in [
            format!("repos/{name}/issues"),
            format!("repositories/{id}"),
            format!("search/code?q=a+repo:{name}"),
        ] {
            let reply = scene.key.get(&format!("/api/v3/{path}")).await;
            assert_eq!((reply.status, text(&reply.json["code"])), (403, "repository_not_granted"));
        }
    }
    assert_eq!(scene.take_reads(), 0);
}

#[tokio::test]
async fn a_node_is_read_only_if_it_lies_in_the_grant_whoever_has_seen_it() {
    let scene = Scene::start().await;
    let title = |id: &str| format!(r#"{{ node(id: "{id}") {{ ...on Issue {{ title }} }} }}"#);
    let ours = scene.world.app.issue(ISSUE).node_id();
    assert_eq!(
        graphql(&scene.key, &title(&ours)).await["data"]["node"]["title"],
        "A crash on start"
    );
    for id in [&*scene.strangers.issue(1).node_id(), "I_nothing"] {
        assert_says(refusal(&graphql(&scene.key, &title(id)).await), "is not the id of a granted");
    }
    scene.take_reads();
    let neighbour = scene.key_with(json!({"repositories": ["acme/other"]})).await;
    assert_says(refusal(&graphql(&neighbour, &title(&ours)).await), "is not the id of a granted");
}

#[tokio::test]
async fn a_repository_that_takes_the_granted_name_is_not_read() {
    let scene = Scene::start().await;
    let search = r#"{ search(type: ISSUE, query: "crash repo:acme/app") { issueCount } }"#;
    graphql(&scene.key, &in_app("description")).await;
    scene.world.app.rename("renamed");
    let usurper = scene.world.github.add_repository("acme/app", Visibility::Public);
    usurper.set_description(OUTSIDE);
    usurper.open_issue("stranger", "A crash", "");

    assert_eq!(scene.key.get("/api/v3/repos/acme/app").await.ok()["description"], "The app itself");
    for query in [search, &in_app("description")] {
        refusal(&graphql(&scene.key, query).await);
    }
}

#[tokio::test]
async fn the_tool_filter_holds_for_nested_fields_and_for_routes() {
    let scene = Scene::start().await;
    let key = scene
        .key_with(json!({"blockedTools": ["github_list_issue_comments", "github_get_job_logs"]}))
        .await;
    let issue = |selection| in_app(&format!("issue(number: {ISSUE}) {{ {selection} }}"));
    let reply = graphql(&key, &issue("title: comments(first: 1) { nodes { body } }")).await;
    assert_says(
        refusal(&reply),
        "`comments` cannot be read: github_list_issue_comments is not available",
    );
    for path in
        ["issues/1/comments".to_owned(), format!("actions/runs/{}/logs", scene.workflow_run)]
    {
        let reply = key.get(&format!("/api/v3/repos/acme/app/{path}")).await;
        assert_eq!((reply.status, text(&reply.json["code"])), (403, "tool_not_available"));
    }
    assert_eq!(scene.take_reads(), 0);
    assert_eq!(
        graphql(&key, &issue("title")).await["data"]["repository"]["issue"]["title"],
        "A crash on start"
    );
}

#[tokio::test]
async fn a_write_that_no_tool_does_is_refused_and_never_forwarded() {
    let scene = Scene::start().await;
    let id = scene.world.app.issue(ISSUE).node_id();
    let mutation =
        format!(r#"mutation {{ deleteIssue(input: {{issueId: "{id}"}}) {{ clientMutationId }} }}"#);
    assert_says(refusal(&graphql(&scene.key, &mutation).await), "deleteIssue");
    assert_eq!(scene.key.delete("/api/v3/repos/acme/app").await.status, 403);
    assert_eq!(scene.take_reads(), 0);
}

#[tokio::test]
async fn a_timeline_and_a_commits_pull_requests_show_only_what_is_granted() {
    let scene = Scene::start().await;
    let timeline = format!("/api/v3/repos/acme/app/issues/{ISSUE}/timeline");
    let shown = scene.key.get(&timeline).await.ok().to_string();
    let sent = scene.world.github.requests().pop().unwrap().reply.unwrap().body;
    assert_says(&String::from_utf8_lossy(&sent), OUTSIDE);
    assert!(
        shown.contains("labeled") && shown.contains("Fix the crash") && !shown.contains(OUTSIDE),
        "{shown}"
    );
    let without_comments =
        scene.key_with(json!({"blockedTools": ["github_list_issue_comments"]})).await;
    assert_eq!(without_comments.get(&timeline).await.status, 403);

    let fork = scene.world.github.repository("contributor/app").unwrap();
    fork.open_pull_request("contributor", "fix", OUTSIDE, "");
    let pulls = scene.key.get("/api/v3/repos/acme/app/commits/fix/pulls").await.ok();
    let sent = scene.world.github.requests().pop().unwrap().reply.unwrap().body;
    assert_says(&String::from_utf8_lossy(&sent), OUTSIDE);
    assert_eq!((pulls.as_array().unwrap().len(), pulls[0]["number"].as_u64()), (1, Some(PULL)));
}
