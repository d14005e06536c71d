use github_sim::{File, Visibility};
use serde_json::json;

use crate::support::{Acme, Answer, WIDGETS};

#[tokio::test]
async fn pages_link_by_repository_id_and_a_deep_one_needs_the_cursor() {
    let acme = Acme::start().await;
    for number in 1..=31 {
        acme.widgets.open_issue("owner", &format!("Issue {number}"), "");
    }
    let token = acme.token("issues:read");
    let first = acme.get(&token, &format!("{WIDGETS}/issues?state=all")).await;
    let link = first.header("link");
    let next =
        link[link.find("/repositories/").unwrap()..].strip_suffix(">; rel=\"next\"").unwrap();
    let list = format!("/repositories/{}/issues?state=all", acme.widgets.id());
    assert!(next.starts_with(&format!("{list}&after=")), "{next}");
    let counted = format!("{list}&page=2");
    assert_eq!(acme.get(&token, &counted).await.body[0]["title"], "Issue 1");

    acme.github.limit_issue_pages(29);
    assert_eq!(acme.get(&token, &counted).await.status, 422);
    assert_eq!(acme.get(&token, next).await.body[0]["title"], "Issue 1");
}

#[tokio::test]
async fn an_old_name_redirects_until_it_is_reused() {
    let acme = Acme::start().await;
    let token = acme.token("issues:write");
    acme.widgets.rename("gadgets");
    let moved = acme.get(&token, "/repos/ACME/Widgets").await;
    assert_eq!(moved.status, 301);
    assert!(moved.header("location").ends_with(&format!("/repositories/{}", acme.widgets.id())));
    assert_eq!(
        acme.send(&token, "POST", &format!("{WIDGETS}/issues"), json!({"title": "x"})).await.status,
        307
    );
    let newcomer = acme.github.add_repository("acme/widgets", Visibility::Private);
    assert_eq!(acme.get(&token, WIDGETS).await.body["id"], newcomer.id());
}

#[tokio::test]
async fn a_transferred_issue_redirects_only_those_who_can_follow() {
    let acme = Acme::start().await;
    for (number, visibility, status) in
        [(1, Visibility::Public, 301), (2, Visibility::Private, 404)]
    {
        let target = acme.github.add_repository(&format!("stranger/{number}"), visibility);
        acme.widgets.open_issue("owner", "Title", "").transfer(&target);
        assert_eq!(
            acme.get(&acme.token("issues:read"), &format!("{WIDGETS}/issues/{number}"))
                .await
                .status,
            status
        );
    }
}

#[tokio::test]
async fn issue_writes_cannot_touch_a_pull_request() {
    let acme = Acme::start().await;
    let pull = acme.widgets.open_pull_request("owner", "topic", "Title", "");
    let (token, path) = (acme.token("issues:write"), format!("{WIDGETS}/issues/1"));
    assert!(acme.get(&token, &path).await.body["pull_request"].is_object());
    assert_eq!(acme.send(&token, "PATCH", &path, json!({"state": "closed"})).await.status, 403);
    assert!(pull.is_open());
}

#[tokio::test]
async fn labels_and_closing_leave_events() {
    let acme = Acme::start().await;
    let (token, path) = (acme.token("issues:write"), format!("{WIDGETS}/issues/1"));
    acme.send(
        &token,
        "POST",
        &format!("{WIDGETS}/issues"),
        json!({"title": "Title", "labels": ["a/b c"]}),
    )
    .await;
    acme.send(&token, "POST", &format!("{path}/labels"), json!({"labels": ["bug"]})).await;
    for status in [200, 404] {
        assert_eq!(
            acme.send(&token, "DELETE", &format!("{path}/labels/a%2Fb%20c"), json!({}))
                .await
                .status,
            status
        );
    }
    acme.send(&token, "PATCH", &path, json!({"state": "closed"})).await;
    assert_eq!(acme.get(&token, &format!("{path}/labels")).await.body[0]["name"], "bug");
    assert_eq!(acme.get(&token, &format!("{path}/events")).await.body[3]["event"], "closed");
    assert_eq!(acme.get(&token, &format!("{WIDGETS}/labels")).await.body[1]["name"], "bug");
    acme.widgets.issue(1).comment("owner", "Thanks");
    assert_eq!(
        acme.get(&token, &format!("{path}/comments")).await.body[0]["author_association"],
        "MEMBER"
    );
}

#[tokio::test]
async fn contents_come_in_every_kind() {
    let acme = Acme::start().await;
    let token = acme.token("contents:read");
    let large = "x".repeat(1024 * 1024 + 1);
    let files = [
        ("docs/a b.md", File::from("Hello")),
        ("docs/link", File::Symlink("../docs/a b.md".into())),
        ("broken", File::Symlink("/outside".into())),
        ("large", large.as_str().into()),
        ("vendor", File::Submodule("1".repeat(40))),
    ];
    acme.widgets.commit("main", "Add files", files);
    for (path, pointer, expected) in [
        ("docs/a%20b.md", "/content", "SGVsbG8=\n"),
        ("docs/link", "/path", "docs/a b.md"),
        ("broken", "/target", "/outside"),
        ("large", "/encoding", "none"),
        ("vendor", "/type", "submodule"),
        ("docs", "/1/path", "docs/link"),
        ("", "/3/type", "file"),
        ("docs?ref=main~1", "/status", "404"),
    ] {
        let answer = acme.get(&token, &format!("{WIDGETS}/contents/{path}")).await;
        assert_eq!(answer.body.pointer(pointer), Some(&json!(expected)), "{path}");
    }
    let raw = acme.request(&token, "GET", &format!("{WIDGETS}/contents/large"));
    assert_eq!(
        Answer::to(raw.header("accept", "application/vnd.github.raw+json")).await.body,
        large
    );
}
