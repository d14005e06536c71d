//! No credential leaves the gateway, and none is stored in the clear.

use github_sim::{Credential, Fault};
use serde_json::json;
use system_tests::{Setup, World};

/// Every byte that the database holds.
fn stored_bytes(world: &World) -> Vec<u8> {
    let settings = &world.server.settings;
    if let Some(url) = settings.get("NOVO_DATABASE_URL") {
        let dump = std::process::Command::new(test_postgres::programs().unwrap().join("pg_dump"))
            .arg(url)
            .env("PGOPTIONS", "-c bytea_output=escape")
            .output()
            .unwrap();
        assert!(dump.status.success());
        return dump.stdout;
    }
    ["novo.db", "novo.db-wal"]
        .map(|name| std::fs::read(settings.data_folder().join(name)).unwrap())
        .concat()
}

/// The harness checks every reply and the log; this adds the events, the journal and the database.
#[tokio::test]
async fn no_token_key_or_secret_is_shown_logged_or_stored_unsealed() {
    for setup in [Setup::default(), Setup::default().on_postgres()] {
        let world = setup.start().await;
        world.app.open_issue("reporter", "It crashes", "");
        let run = world.run(json!({"approval": "never"})).await;
        run.completed("github_get_issue", json!({"number": 1})).await;
        for (method, name, input) in [
            ("GET", "github_list_issues", json!({})),
            ("POST", "github_create_issue", json!({"title": "Echo"})),
        ] {
            world.github.inject(Fault::on(method, "/repos/acme/app/issues").echo_token(422));
            run.failed(name, input, "github_rejected").await;
        }
        for path in
            [&run.path("/events"), "/v1/actions", "/v1/audit", "/v1/github-connections", "/v1/keys"]
        {
            assert!(!world.admin.get(path).await.items().is_empty());
        }

        let mut stored = stored_bytes(&world);
        for (_, text) in world.server.settings.packed_values().await {
            stored.extend(text.bytes());
        }
        assert_eq!(world.github.find_secret(&stored), None);
        let everything = world.server.log() + &String::from_utf8_lossy(&stored);
        assert!(everything.contains("It crashes"), "the search is looking at the real data");
        for bearer in [&world.admin.bearer, &run.client.bearer] {
            assert!(!everything.contains(bearer.as_deref().unwrap()));
        }
    }
}

#[tokio::test]
async fn each_operation_uses_a_token_for_one_repository_with_the_least_permissions() {
    let world = World::start().await;
    world.app.open_issue("reporter", "It crashes", "");
    world.app.write("README.md", "# App\n");
    let run = world.run(json!({"approval": "never", "repositories": null})).await;
    for (name, mut input, least) in [
        ("github_get_repository", json!({}), "metadata:read"),
        ("github_get_file_content", json!({"path": "README.md"}), "contents:read"),
        ("github_list_pull_requests", json!({}), "pull_requests:read"),
        ("github_list_issues", json!({}), "issues:read"),
        ("github_get_issue", json!({"number": 1}), "issues:read"),
        ("github_list_labels", json!({}), "issues:read"),
        ("github_create_issue", json!({"title": "New"}), "issues:write"),
        ("github_comment_issue", json!({"number": 1, "body": "Hello."}), "issues:write"),
        ("github_add_labels", json!({"number": 1, "labels": ["a/b?c"]}), "issues:write"),
        ("github_remove_label", json!({"number": 1, "label": "a/b?c"}), "issues:write"),
        ("github_close_issue", json!({"number": 1}), "issues:write"),
    ] {
        input["repository"] = json!("acme/app");
        world.github.take_requests();
        run.completed(name, input).await;
        let requests: Vec<_> = world
            .github
            .requests()
            .into_iter()
            .filter(|request| request.credential != Credential::App)
            .collect();
        assert!(!requests.is_empty());
        for request in requests {
            let (scope, least) = (
                request.scope().unwrap(),
                if request.method == "GET" { least.replace("write", "read") } else { least.into() },
            );
            assert_eq!(scope.repository_ids, Some(vec![world.app.id()]), "{name}");
            assert_eq!(scope.permissions, &*format!("{least} metadata:read"), "{name}");
        }
    }
}

#[tokio::test]
async fn a_repository_outside_the_grant_is_refused_without_asking_github() {
    let world = World::start().await;
    let run = world.run(json!({})).await;
    world.github.add_repository("acme/public", github_sim::Visibility::Public);
    world.github.take_requests();
    for repository in ["acme/other", "acme/public"] {
        run.failed(
            "github_list_issues",
            json!({"repository": repository}),
            "repository_not_granted",
        )
        .await;
    }
    assert!(world.github.requests().is_empty());
}
