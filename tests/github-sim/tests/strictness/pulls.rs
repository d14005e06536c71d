use github_sim::Role;
use serde_json::json;

use crate::support::Acme;

#[tokio::test]
async fn opening_a_pull_request_needs_readable_refs_and_works_once() {
    let acme = Acme::start().await;
    acme.widgets.write("README.md", "Hello");
    acme.widgets.commit("topic", "Change", [("file", "text\n")]);
    acme.widgets.add_collaborator("reviewer", Role::Push);
    let new = || json!({"title": "Title", "head": "topic", "base": "main"});
    acme.expect(422, &acme.token("pull_requests:write"), "POST /pulls", new()).await;
    let token = acme.token("pull_requests:write contents:read");
    acme.expect(201, &token, "POST /pulls", new()).await;
    acme.expect(422, &token, "POST /pulls", new()).await;
    acme.expect(200, &token, "PATCH /pulls/1", json!({"title": "Better"})).await;
    acme.expect(422, &token, "POST /pulls/1/reviews", json!({"event": "APPROVE"})).await;
    acme.expect(
        422,
        &token,
        "POST /pulls/1/requested_reviewers",
        json!({"reviewers": ["stranger"]}),
    )
    .await;
    acme.expect(
        201,
        &token,
        "POST /pulls/1/requested_reviewers",
        json!({"reviewers": ["reviewer"]}),
    )
    .await;
    for (path, pointer, expected) in [
        ("/pulls?head=acme:topic", "/0/title", "Better"),
        ("/pulls?head=ignored-without-owner", "/0/title", "Better"),
        ("/pulls/1/files", "/0/filename", "file"),
        ("/pulls/1/commits", "/0/commit/message", "Change"),
        ("/pulls/1/requested_reviewers", "/users/0/login", "reviewer"),
        ("/issues/1/timeline", "/0/event", "review_requested"),
    ] {
        assert_eq!(
            acme.read(&token, path).await.pointer(pointer),
            Some(&json!(expected)),
            "{path}"
        );
    }
}

#[tokio::test]
async fn a_merge_is_pinned_and_keeps_both_sides() {
    for (method, parents) in [("merge", 2), ("squash", 1), ("rebase", 1)] {
        let acme = Acme::start().await;
        let pull = acme.widgets.open_pull_request("owner", "topic", "Title", "");
        let stale = pull.head_sha();
        let head = acme.widgets.commit("topic", "More", [("ours", "1")]);
        acme.widgets.write("theirs", "2");
        let token = acme.token("contents:write pull_requests:read");
        let at = |sha| json!({"sha": sha, "merge_method": method});
        acme.expect(403, &acme.token("pull_requests:write"), "PUT /pulls/1/merge", at(&head)).await;
        acme.expect(409, &token, "PUT /pulls/1/merge", at(&stale)).await;
        acme.expect(404, &token, "GET /pulls/1/merge", json!(null)).await;
        acme.expect(200, &token, "PUT /pulls/1/merge", at(&head)).await;
        acme.expect(405, &token, "PUT /pulls/1/merge", at(&head)).await;
        acme.expect(204, &token, "GET /pulls/1/merge", json!(null)).await;
        assert_eq!(
            acme.read(&token, "/pulls/1").await["merged_by"]["login"],
            acme.github.bot_login()
        );
        assert_eq!(
            acme.read(&token, "/commits/main").await["parents"].as_array().unwrap().len(),
            parents
        );
        assert!(
            ["ours", "theirs", "changes/topic.txt"]
                .iter()
                .all(|path| acme.widgets.read("main", path).is_some())
        );
    }
}

#[tokio::test]
async fn a_conflict_blocks_the_merge() {
    let acme = Acme::start().await;
    acme.widgets.open_pull_request("owner", "topic", "Title", "");
    acme.widgets.write("changes/topic.txt", "Other");
    let token = acme.token("contents:write pull_requests:read");
    assert_eq!(acme.read(&token, "/pulls/1").await["mergeable"], false);
    acme.expect(405, &token, "PUT /pulls/1/merge", json!({})).await;
}

#[tokio::test]
async fn review_comments_sit_on_the_diff_and_a_stale_commit_is_accepted() {
    let acme = Acme::start().await;
    let pull = acme.widgets.open_pull_request("owner", "topic", "Title", "");
    let stale = pull.head_sha();
    acme.widgets.commit("topic", "More", [("file", "1")]);
    let token = acme.token("pull_requests:write");
    let review = |line| json!({"event": "APPROVE", "commit_id": stale, "comments": [{"path": "changes/topic.txt", "line": line, "body": "Here"}]});
    acme.expect(422, &token, "POST /pulls/1/reviews", review(2)).await;
    acme.expect(200, &token, "POST /pulls/1/reviews", review(1)).await;
    assert_eq!(acme.read(&token, "/pulls/1/reviews").await[0]["commit_id"], stale);

    let reply_to = |id| format!("POST /pulls/1/comments/{id}/replies");
    let first = json!(pull.threads()[0].comments[0].id);
    let reply = acme.expect(201, &token, &reply_to(&first), json!({"body": "Done"})).await;
    acme.expect(404, &token, &reply_to(&reply["id"]), json!({"body": "Again"})).await;
    assert_eq!(acme.read(&token, "/pulls/1/comments").await[1]["in_reply_to_id"], first);
}

#[tokio::test]
async fn threads_page_and_resolving_needs_contents_write() {
    let acme = Acme::start().await;
    let pull = acme.widgets.open_pull_request("owner", "topic", "Title", "");
    let [first, _] =
        ["First", "Second"].map(|body| pull.start_thread("reviewer", "changes/topic.txt", 1, body));
    let token = acme.token("pull_requests:write");
    let query = r#"query($after: String) { repository(owner: "acme", name: "widgets") { pullRequest(number: 1) {
        reviewThreads(first: 1, after: $after) { pageInfo { hasNextPage endCursor } nodes { comments(first: 5) { nodes { body } } } } } } }"#;
    let page = async |after| {
        acme.graphql(&token, query, json!({"after": after})).await["data"]["repository"]["pullRequest"]["reviewThreads"].take()
    };
    let second = page(page(json!(null)).await["pageInfo"]["endCursor"].take()).await;
    assert_eq!(second["nodes"], json!([{"comments": {"nodes": [{"body": "Second"}]}}]));
    assert_eq!(second["pageInfo"]["hasNextPage"], false);

    let node = "query($id: ID!) { node(id: $id) { ... on PullRequestReviewThread { repository { databaseId } } } }";
    let id = || json!({"id": first.id});
    assert_eq!(
        acme.graphql(&token, node, id()).await["data"]["node"]["repository"]["databaseId"],
        acme.widgets.id()
    );
    let resolve = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }";
    assert_eq!(acme.graphql(&token, resolve, id()).await["errors"][0]["type"], "FORBIDDEN");
    acme.graphql(&acme.token("pull_requests:write contents:write"), resolve, id()).await;
    assert!(pull.threads()[0].is_resolved);
}

#[tokio::test]
async fn deleting_a_branch_closes_its_pull_request_and_spares_guarded_ones() {
    let acme = Acme::start().await;
    let pull = acme.widgets.open_pull_request("ann", "fix/one", "Fix", "");
    acme.widgets.set_branch("stable", "main");
    acme.widgets.protect_branch("stable");
    let (token, delete) = (acme.token("contents:write"), "DELETE /git/refs/heads%2Ffix%2Fone");
    acme.expect(403, &acme.token("contents:read"), delete, json!({})).await;
    for spared in ["heads/main", "heads/stable", "heads/fix", "pull/1/head"] {
        acme.expect(422, &token, &format!("DELETE /git/refs/{spared}"), json!({})).await;
    }
    acme.expect(204, &token, delete, json!({})).await;
    assert_eq!((acme.widgets.branch("fix/one"), pull.is_open()), (None, false));
}

#[tokio::test]
async fn a_lone_review_comment_needs_a_commit_and_a_line_of_the_diff() {
    let acme = Acme::start().await;
    let pull = acme.widgets.open_pull_request("ann", "fix", "Fix", "");
    let (token, post) = (acme.token("pull_requests:write"), "POST /pulls/1/comments");
    let on = |commit: &str, line: u64| json!({"body": "Why?", "commit_id": commit, "path": "changes/fix.txt", "line": line});
    acme.expect(422, &token, post, on("", 1)).await;
    acme.expect(422, &token, post, on(&pull.head_sha(), 2)).await;
    let first = acme.expect(201, &token, post, on(&pull.head_sha(), 1)).await;
    acme.expect(201, &token, post, json!({"body": "So.", "in_reply_to": first["id"]})).await;
    assert_eq!(pull.threads()[0].comments.len(), 2);
}
