//! `novo doctor`, `novo approvals`, `novo completions` and `--json`.

use serde_json::{Value, json};
use system_tests::{Settings, World, text};

async fn json_of(settings: &Settings, arguments: &[&str]) -> Value {
    serde_json::from_str(&settings.stdout(&[arguments, &["--json"]].concat()).await).unwrap()
}

/// Each check's status and message, by its name.
async fn doctor(settings: &Settings) -> Value {
    let output = settings.run(&["doctor", "--json"]).await;
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["ok"], output.status.success());
    let checks = report["checks"].as_array().unwrap().iter();
    checks.map(|check| (text(&check["name"]), check.clone())).collect()
}

#[track_caller]
fn expect(check: &Value, status: &str, words: &str) {
    assert!(check["status"] == status && text(&check["message"]).contains(words), "{check}");
}

#[tokio::test]
async fn the_doctor_finds_nothing_wrong_beside_a_running_gateway() {
    let world = World::start().await;
    let printed = world.server.settings.stdout(&["doctor"]).await;
    let names: Vec<_> = printed
        .lines()
        .filter_map(|line| line.strip_prefix("ok")?.split_whitespace().next())
        .collect();
    let expected = ["settings", "database", "app", "permissions", "clock", "sandbox", "git"];
    assert_eq!(names, expected, "{printed}");
    assert_eq!(world.github.find_secret(printed), None);
}

#[tokio::test]
async fn the_doctor_only_warns_of_a_missing_app() {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings::new(folder.path());
    expect(&doctor(&settings).await["app"], "warning", "novo console");
    assert!(settings.run(&["doctor"]).await.status.success());
}

#[tokio::test]
async fn the_doctor_names_each_fault_with_its_fix() {
    let world = World::start().await;
    let wrong_key = format!("{}=", "A".repeat(43));
    for (name, value, check, fix) in [
        ("NOVO_PUBLIC_URL", "gateway.example", "settings", "NOVO_PUBLIC_URL"),
        ("NOVO_METRICS_LISTEN", "9090", "settings", "NOVO_METRICS_LISTEN"),
        ("NOVO_OUTBOUND_ALLOW", "a b/c", "settings", "NOVO_OUTBOUND_ALLOW"),
        ("NOVO_DATABASE_URL", "postgres://novo@127.0.0.1:1/novo", "database", "NOVO_DATABASE_URL"),
        ("NOVO_MASTER_KEY", wrong_key.as_str(), "database", "NOVO_MASTER_KEY"),
        ("NOVO_GITHUB_APP_ID", "987654321", "app", "NOVO_GITHUB_APP_ID"),
        ("NOVO_GITHUB_PRIVATE_KEY_FILE", "/dev/null", "app", "RSA private key"),
        ("NOVO_BUBBLEWRAP", "/no/such/bwrap", "sandbox", "bubblewrap"),
        ("PATH", "/no/such/folder", "git", "install git"),
    ] {
        let report = doctor(&world.server.settings.clone().with(name, value)).await;
        expect(&report[check], "failed", fix);
    }
}

#[tokio::test]
async fn the_doctor_compares_permissions_and_the_clock_with_githubs() {
    let world = World::start().await;
    world.github.set_app_permissions("contents:read issues:write");
    world.github.set_clock_offset(-600);
    let report = doctor(&world.server.settings).await;
    expect(&report["permissions"], "warning", "contents:write");
    expect(&report["clock"], "failed", "ahead of");
}

async fn as_role(world: &World, role: &str) -> Settings {
    let (client, _) = world.key(json!({"role": role})).await;
    let settings = world.server.settings.clone().with("NOVO_URL", &world.server.url);
    settings.with("NOVO_API_KEY", client.bearer.unwrap())
}

#[tokio::test]
async fn approvals_are_listed_shown_and_decided() {
    let world = World::start().await;
    let (run, approver) = (world.run(json!({})).await, as_role(&world, "approver").await);
    let body = "Line one\nstatus: approved\u{1b}[2J\u{202e}";
    let write = async |title: &str| {
        run.call_as(title, "github_create_issue", json!({"title": title, "body": body})).await
    };
    let calls = [write("Wanted").await, write("Unwanted").await];
    let [wanted, unwanted] = calls.each_ref().map(|call| text(&call["approvalId"]));

    let listed = approver.stdout(&["approvals"]).await;
    assert!(listed.contains(wanted) && listed.contains(unwanted), "{listed}");
    let shown = approver.stdout(&["approvals", "show", wanted]).await;
    assert!(shown.contains("    | Line one\n    | status: approved\\"), "{shown}");
    assert!(!shown.contains(['\u{1b}', '\u{202e}']), "{shown:?}");
    assert_eq!(json_of(&approver, &["approvals", "show", wanted]).await["input"]["body"], body);

    assert!(approver.stdout(&["approvals", "approve", wanted]).await.starts_with("approved: "));
    approver.stdout(&["approvals", "deny", unwanted, "--reason", "Not now"]).await;
    assert_eq!(write("Wanted").await["status"], "completed");
    assert!(text(&write("Unwanted").await["text"]).contains("Not now"));
    assert_eq!(json_of(&approver, &["approvals"]).await, json!([]));
    let denied = json_of(&approver, &["approvals", "list", "--status", "denied"]).await;
    assert_eq!(denied[0]["id"], unwanted);
    assert!(approver.refusal(&["approvals", "approve", unwanted]).await.contains("denied"));
}

#[tokio::test]
async fn a_standing_approval_is_made_listed_and_withdrawn_and_a_late_denial_is_told() {
    let world = World::start().await;
    let (run, approver) = (world.run(json!({})).await, as_role(&world, "approver").await);
    let call = run.call("github_create_issue", json!({"title": "New"})).await;
    let id = text(&call["approvalId"]);
    approver.stdout(&["approvals", "approve", id, "--scope", "tool"]).await;
    assert!(approver.refusal(&["approvals", "deny", id]).await.contains("approved, by "));
    assert!(approver.stdout(&["approvals", "standing"]).await.contains("github_create_issue"));
    let listed = json_of(&approver, &["approvals", "standing"]).await;
    approver.stdout(&["approvals", "withdraw", text(&listed[0]["id"])]).await;
    assert_eq!(json_of(&approver, &["approvals", "standing"]).await, json!([]));
    assert!(approver.stdout(&["approvals", "deny", id, "--take-back"]).await.starts_with("denied"));
}

#[tokio::test]
async fn approvals_need_an_approver_and_a_gateway() {
    let world = World::start().await;
    let approver = as_role(&world, "approver").await;
    let token = world.run(json!({})).await.client.bearer.unwrap();
    for (name, value, advice) in [
        ("NOVO_API_KEY", "", "NOVO_API_KEY"),
        ("NOVO_API_KEY", token.as_str(), "approver or admin key"),
        ("NOVO_URL", "http://127.0.0.1:1", "novo serve"),
        ("NOVO_URL", world.github.api_url(), "NOVO_URL"),
    ] {
        let refusal = approver.clone().with(name, value).refusal(&["approvals"]).await;
        assert!(refusal.contains(advice), "{refusal}");
    }
}

#[tokio::test]
async fn keys_are_printed_as_json() {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings::new(folder.path());
    let created = json_of(&settings, &["keys", "create", "--org", "acme", "--role", "admin"]).await;
    let listed = json_of(&settings, &["keys", "list"]).await;
    assert_eq!((&listed[0]["id"], &listed[0]["organization"]), (&created["id"], &json!("acme")));
    assert!(!listed.to_string().contains(text(&created["key"])));
    let revoked = json_of(&settings, &["keys", "revoke", text(&created["id"])]).await;
    assert!(revoked["revokedAt"].is_string());
}

#[tokio::test]
async fn bash_completes_a_subcommand() {
    let folder = tempfile::tempdir().unwrap();
    let script = Settings::new(folder.path()).stdout(&["completions", "bash"]).await;
    let ask = "COMP_WORDS=(novo doc); COMP_CWORD=1; _novo novo doc novo; echo ${COMPREPLY[@]}";
    let file = folder.path().join("ask.bash");
    std::fs::write(&file, format!("{script}\n{ask}")).unwrap();
    assert_eq!(std::process::Command::new("bash").arg(file).output().unwrap().stdout, b"doctor\n");
}
