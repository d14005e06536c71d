//! Secrets come from variables, and are never shown.

use system_tests::scripted::Scripted;

use super::*;

#[tokio::test]
async fn a_secret_is_kept_without_a_variable_and_replaced_when_its_variable_changes() {
    let mut job = Job::start().await;
    let receiver = Scripted::always(200, json!({})).await;
    let file = "notifiers:\n- name: ops\n  type: slack\n";
    let mut printed = String::new();
    for (path, summary) in [
        (Some("/first"), "1 created, 0 updated"),
        (Some("/first"), "No changes"),
        (None, "No changes"),
        (Some("/second"), "0 created, 1 updated"),
    ] {
        let url = path.map(|path| format!("{}{path}", receiver.url.trim_end_matches('/')));
        job.settings = job.settings.clone().with("NOVO_SECRET_OPS_URL", url.unwrap_or_default());
        printed = job.apply(file, &[]).await;
        assert!(printed.contains(summary), "{printed}");
        let id = job.named("notifiers", "ops").await["id"].clone();
        job.world.admin.post(&format!("/v1/notifiers/{}/test", text(&id)), json!({})).await.ok();
        assert_eq!(receiver.last().line, format!("POST {}", path.unwrap_or("/first")));
    }
    assert!(printed.contains("url: a new secret") && !printed.contains("second"), "{printed}");
}

#[tokio::test]
async fn no_secret_is_printed_exported_audited_or_logged() {
    let job = Job::start().await;
    let printed = job.apply(ACME, &["--json"]).await;
    let seen =
        format!("{printed}{}{:?}{}", job.export().await, job.audit().await, job.world.server.log());
    for secret in VARIABLES.map(|(_, value)| value).into_iter().chain(["novo_sig_"]) {
        assert!(!seen.contains(secret), "{secret}");
    }
}

#[tokio::test]
async fn a_new_signing_secret_overlaps_with_the_old_as_after_a_rotation() {
    let mut job = Job::with_acme().await;
    job.settings = job.settings.clone().with("HOOK", "a chosen secret");
    let file = ACME
        .replace("    onHookError: pause\n", "    onHookError: pause\n    secret: {env: HOOK}\n");
    assert!(job.apply(&file, &[]).await.contains("1 updated"));
    assert!(
        job.named("tool-approval-hooks", "reviewer").await["previousSecretExpiresAt"].is_string()
    );
    assert_eq!(job.apply(&file, &[]).await, "No changes: 14 unchanged.");
}

#[tokio::test]
async fn a_secret_in_the_file_or_without_its_own_variable_is_refused() {
    let job = Job::start().await;
    for (file, words) in [
        ("secrets:\n- name: a\n  value: written-out", ":3: Secret “a”: `value`: keep secrets out"),
        (
            "secrets:\n- name: a\n  value: {env: UNSET}",
            ":3: Secret “a”: `value`: set the variable UNSET",
        ),
        ("secrets:\n- name: new one", "the variable NOVO_SECRET_NEW_ONE"),
        (
            "secrets:\n- name: npm\n- name: NPM",
            ":3: Secret “NPM”: `value`: line 2 takes NOVO_SECRET_NPM",
        ),
    ] {
        let refusal = job.refusal(file, &[]).await;
        assert!(refusal.contains(words) && !refusal.contains("written-out"), "{refusal}");
    }
}

#[tokio::test]
async fn only_the_variables_that_a_file_can_use_leave_the_machine() {
    let gateway = Scripted::always(200, json!({"object": "applied_configuration"})).await;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("novo.yaml");
    let content = "secrets: [{name: a, value: {env: NAMED}}]\nagents: [{metadata: {env: OTHER}}]";
    std::fs::write(&file, content).unwrap();
    let settings = ["NOVO_API_KEY", "NAMED", "OTHER", "NOVO_SECRET_B"]
        .iter()
        .fold(Settings::new(folder.path()), |settings, name| settings.with(name, "x"));
    settings.with("NOVO_URL", &gateway.url).stdout(&["apply", file.to_str().unwrap()]).await;
    assert_eq!(gateway.last().json["variables"], json!({"NAMED": "x", "NOVO_SECRET_B": "x"}));
}

#[tokio::test]
async fn a_short_signing_secret_is_refused_wherever_it_is_given() {
    let job = Job::with_acme().await;
    let (admin, url) = (&job.world.admin, "http://127.0.0.1:1");
    let hook = job.named("tool-approval-hooks", "reviewer").await;
    for (path, body) in [
        (
            format!("/v1/tool-approval-hooks/{}/rotate-secret", text(&hook["id"])),
            json!({"secret": "x"}),
        ),
        ("/v1/environments".to_owned(), json!({"name": "a", "url": url, "secret": "1234567"})),
        (
            "/v1/notifiers".to_owned(),
            json!({"name": "a", "type": "webhook", "url": url, "secret": "x"}),
        ),
    ] {
        let error = admin.post(&path, body).await.refused(400, "invalid_request");
        assert_eq!(error["details"]["field"], "secret");
    }
}
