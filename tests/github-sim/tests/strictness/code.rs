use github_sim::{File, Visibility};
use serde_json::json;

use crate::support::Acme;

#[tokio::test]
async fn a_file_write_needs_the_current_blob_and_the_right_permission() {
    let acme = Acme::start().await;
    let main = acme.widgets.write("docs/old", "old");
    let token = acme.token("contents:write");
    for status in [201, 422] {
        acme.expect(
            status,
            &token,
            "POST /git/refs",
            json!({"ref": "refs/heads/a/b", "sha": main}),
        )
        .await;
    }
    let write = |sha| json!({"message": "Write", "content": "AP8Q", "branch": "a/b", "sha": sha});
    let old = acme.read(&token, "/contents/docs/old").await["sha"].clone();
    acme.expect(422, &token, "PUT /contents/docs/old", write(json!(null))).await;
    acme.expect(200, &token, "PUT /contents/docs/old", write(old.clone())).await;
    acme.expect(409, &token, "PUT /contents/docs/old", write(old)).await;
    acme.expect(422, &token, "PUT /contents/docs/old/below", write(json!(null))).await;
    acme.expect(403, &token, "PUT /contents/.github/workflows/ci.yml", write(json!(null))).await;
    let created = acme.expect(201, &token, "PUT /contents/new", write(json!(null))).await;
    assert_eq!(acme.widgets.read("a/b", "new"), Some(vec![0x00, 0xFF, 0x10]));
    assert_eq!(
        acme.read(&token, "/git/ref/heads/a/b").await["object"]["sha"],
        created["commit"]["sha"]
    );
    acme.expect(404, &token, "GET /git/ref/heads/a", json!(null)).await;
}

#[tokio::test]
async fn history_comes_from_git() {
    let acme = Acme::start().await;
    let first =
        acme.widgets.commit("main", "First", [("a", "1\n2\n"), ("b", "moves\n"), ("c", "link\n")]);
    let changes = [
        ("a", File::from("1\ntwo\n")),
        ("b", File::Deleted),
        ("c", File::Symlink("a".into())),
        ("d/b", "moves\n".into()),
        ("e", vec![0, 1].into()),
    ];
    let second = acme.widgets.commit_as("writer", "x/y", "Second\n\nWhy.", changes);
    let token = acme.token("contents:read");
    let blob = acme.read(&token, "/contents/a").await["sha"].as_str().unwrap().to_owned();
    for (path, pointer, expected) in [
        ("/commits?sha=x/y&path=a", "/1/sha", json!(first)),
        ("/commits/x/y", "/author/login", json!("writer")),
        ("/commits/x/y", "/files/0/patch", json!("@@ -1,2 +1,2 @@\n 1\n-2\n+two")),
        ("/commits/x/y", "/files/2/previous_filename", json!("b")),
        ("/commits/x/y", "/files/3/changes", json!(0)),
        ("/commits/main", "/stats/additions", json!(4)),
        ("/compare/main...x/y", "/status", json!("ahead")),
        ("/branches", "/1/name", json!("x/y")),
        ("/branches/x/y", "/commit/sha", json!(second)),
        ("/git/matching-refs/heads/x", "/0/ref", json!("refs/heads/x/y")),
        ("/git/trees/x/y?recursive=false", "/tree/3/path", json!("d/b")),
        (&format!("/git/commits/{second}"), "/message", json!("Second\n\nWhy.")),
        (&format!("/git/blobs/{blob}"), "/size", json!(4)),
    ] {
        assert_eq!(acme.read(&token, path).await.pointer(pointer), Some(&expected), "{path}");
    }

    let blame = r#"query($at: String!) { repository(owner: "acme", name: "widgets") { object(expression: $at) {
        ... on Commit { blame(path: "a") { ranges { from: startingLine commit { ...Id } } } } } } }
        fragment Id on Commit { oid }"#;
    let reply = acme.graphql(&token, blame, json!({"at": "x/y"})).await;
    let ranges =
        json!([{"from": 1, "commit": {"oid": first}}, {"from": 2, "commit": {"oid": second}}]);
    assert_eq!(reply, json!({"data": {"repository": {"object": {"blame": {"ranges": ranges}}}}}));
}

#[tokio::test]
async fn a_graphql_commit_is_signed_and_cannot_repeat() {
    let acme = Acme::start().await;
    let head = acme.widgets.write("old", "old");
    acme.widgets.require_signed_commits();
    let mutation = "mutation Commit($input: CreateCommitOnBranchInput!) { createCommitOnBranch(input: $input) { commit { signature { isValid } } } }";
    let variables = json!({"input": {
        "branch": {"repositoryNameWithOwner": "acme/widgets", "branchName": "main"},
        "expectedHeadOid": head,
        "message": {"headline": "Swap"},
        "fileChanges": {"additions": [{"path": "new", "contents": "AP8Q"}], "deletions": [{"path": "old"}]},
    }});
    let token = acme.token("contents:write");
    let made = acme.graphql(&token, mutation, variables.clone()).await;
    assert_eq!(made["data"]["createCommitOnBranch"]["commit"]["signature"]["isValid"], true);
    assert_eq!(acme.widgets.read("main", "old"), None);
    assert_eq!(acme.graphql(&token, mutation, variables).await["errors"][0]["type"], "STALE_DATA");
}

#[tokio::test]
async fn a_search_can_escape_its_repository() {
    let acme = Acme::start().await;
    let open = acme.github.add_repository("stranger/open", Visibility::Public);
    let hidden = acme.github.add_repository("stranger/hidden", Visibility::Private);
    for repository in [&acme.widgets, &open, &hidden] {
        repository.write("file.rs", "let Needle;");
        repository.open_issue("owner", "Needle", "");
    }
    let token = acme.token("contents:read issues:read");
    for (search, found) in [
        ("code?q=repo:acme/widgets+needle", json!(1)),
        ("code?q=repo:acme/widgets+absent", json!(0)),
        ("code?q=repo:acme/widgets+needle+user:stranger", json!(2)),
        ("code?q=repo:stranger/hidden+needle", json!(null)),
        ("repositories?q=open", json!(1)),
        ("issues?q=repo:acme/widgets+needle", json!(null)),
        ("issues?q=is:issue+repo:acme/widgets+absent+OR+needle", json!(1)),
        ("issues?advanced_search=true&q=is:issue+repo:acme/widgets+user:stranger", json!(0)),
        ("issues?advanced_search=true&q=is:issue+repo:acme/widgets+absent+OR+needle", json!(2)),
        ("issues?advanced_search=true&q=is:issue+repo:acme/widgets+(absent+OR+needle)", json!(1)),
    ] {
        let request = acme.request(&token, "GET", &format!("/search/{search}"));
        let answer = crate::support::Answer::to(
            request.header("accept", "application/vnd.github.text-match+json"),
        )
        .await;
        assert_eq!(answer.body["total_count"], found, "{search}");
    }
}
