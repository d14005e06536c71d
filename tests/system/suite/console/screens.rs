use std::process::Stdio;

use github_sim::Fault;
use serde_json::json;
use system_tests::{Setup, World, eventually, package_path, text};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

use super::without_app;

/// A script of `console/`, which drives the browser and makes its own assertions.
struct Script {
    node: Child,
    cues: Lines<BufReader<ChildStdout>>,
    complaints: tempfile::NamedTempFile,
}

impl Script {
    fn start(world: &World, name: &str, argument: &str) -> Self {
        let complaints = tempfile::NamedTempFile::new().unwrap();
        let mut node = Command::new("node")
            .arg(package_path(&format!("console/{name}.mjs")))
            .arg(argument)
            .env("NOVO_URL", &world.server.url)
            .env("ADMIN_KEY", world.admin.bearer.as_ref().unwrap())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(complaints.reopen().unwrap())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let cues = BufReader::new(node.stdout.take().unwrap()).lines();
        Self { node, cues, complaints }
    }

    /// The next step that it asks for. None once it has ended, which must be with success.
    async fn next_cue(&mut self) -> Option<String> {
        let cue = self.cues.next_line().await.unwrap();
        if cue.is_none() {
            let status = self.node.wait().await.unwrap();
            let complaints = std::fs::read_to_string(self.complaints.path()).unwrap();
            assert!(status.success(), "{complaints}");
        }
        cue
    }

    async fn answer(&mut self, answer: &str) {
        let input = self.node.stdin.as_mut().unwrap();
        input.write_all(format!("{answer}\n").as_bytes()).await.unwrap();
    }
}

/// Runs a script that asks for nothing.
async fn drive(world: &World, script: &str, argument: &str) {
    assert_eq!(Script::start(world, script, argument).next_cue().await, None);
}

/// Registering an adapter on loopback is allowed.
async fn with_adapters() -> World {
    Setup::default().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1").start().await
}

#[tokio::test]
async fn the_first_run_leads_to_a_governed_write_and_its_app_reaches_every_node() {
    let mut world = without_app().on_postgres().start().await;
    let other_node = world.add_node("second").await;
    let issue = world.app.open_issue("reporter", "It crashes", "On every start.");
    // The outage outlasts the gateway's own three tries, so the script has to reload.
    world.github.inject(Fault::on("POST", "/app-manifests/*/conversions").status(502).times(3));
    let settings = world.server.settings.clone().with("NOVO_PUBLIC_URL", &world.server.url);
    drive(&world, "first-run", &settings.stdout(&["console"]).await).await;
    assert_eq!(issue.comments().len(), 1);

    let connection = world.admin.get("/v1/github-connections").await.items().remove(0);
    let test = format!("/v1/github-connections/{}/test", text(&connection["id"]));
    let there = world.admin.at(&other_node.url);
    eventually("the other node has the App", async || {
        (there.post(&test, json!({})).await.json["ok"] == true).then_some(())
    })
    .await;
    world.server.restart().await;
    assert_eq!(world.admin.post(&test, json!({})).await.ok()["ok"], true);

    world.server.settings = ["APP_SLUG", "CLIENT_ID", "CLIENT_SECRET"]
        .iter()
        .fold(world.server.settings.clone(), |settings, name| {
            settings.with(&format!("NOVO_GITHUB_{name}"), "from-settings")
        })
        .with("NOVO_GITHUB_APP_ID", 1)
        .with("NOVO_GITHUB_PRIVATE_KEY_FILE", world.folder.path().join("app.pem").display());
    world.server.restart().await;
    let links = world.admin.post("/v1/github-connections/authorize", json!({"name": "new"})).await;
    assert!(text(&links.ok()["url"]).contains("/apps/from-settings/"));
}

#[tokio::test]
async fn a_member_follows_their_own_work_and_decides_only_what_the_agent_lets_them() {
    let world = World::start().await;
    world.app.open_issue("reporter", "It crashes", "");
    let agent = world.local_agent(json!({"approval": "always"})).await;
    world.admin.patch(&format!("/v1/agents/{agent}"), json!({"name": "fixer"})).await.ok();
    for login in ["ada", "kim"] {
        world.app.add_collaborator(login, github_sim::Role::Pull);
        let (person, _) = world.person(login, json!({"role": "member", "agentIds": [agent]})).await;
        let comment = json!({"number": 1, "body": format!("Words of {login}")});
        person.token_for(&agent).await.mcp_call("github_comment_issue", comment).await;
    }
    drive(&world, "members", &agent).await;
}

#[tokio::test]
async fn people_sign_in_with_either_provider_and_are_kept_by_an_admin() {
    let (world, provider) = system_tests::Provider::with(Setup::default()).await;
    let claims = json!({"email": "kim@example.com", "email_verified": true, "groups": ["core"]});
    provider.set_account("kim", claims).await;
    world.person("ada", json!({"role": "admin"})).await;
    let other = world.admin_of("other").await;
    other.post("/v1/people", json!({"githubLogin": "ada", "role": "approver"})).await.ok();
    drive(&world, "people", "").await;
}

#[tokio::test]
async fn an_mcp_client_with_only_the_url_signs_in_with_github_and_completes_an_approved_write() {
    let world = World::start().await;
    let issue = world.app.open_issue("reporter", "It crashes", "On every start.");
    let agent = world.local_agent(json!({})).await;
    world.person("ada", json!({"role": "approver", "agentIds": [agent]})).await;
    world.app.add_collaborator("ada", github_sim::Role::Push);
    drive(&world, "mcp-client", &json!({"signInButton": "Sign in with GitHub"}).to_string()).await;
    assert_eq!(issue.comments().len(), 1);
}

#[tokio::test]
async fn an_mcp_client_with_only_the_url_signs_in_with_oidc_and_completes_an_approved_write() {
    let certificates = tempfile::tempdir().unwrap();
    system_tests::make_certificates(certificates.path());
    let setup = Setup::default()
        .with("NOVO_OUTBOUND_ALLOW", "127.0.0.1")
        .with("NOVO_CA_FILE", certificates.path().join("ca.pem").display());
    let (world, provider) = system_tests::Provider::with(setup).await;
    let issue = world.app.open_issue("reporter", "It crashes", "On every start.");
    let agent = world.local_agent(json!({})).await;
    provider.set_account("ada", json!({"email": "ada@example.com", "email_verified": true})).await;
    let ada = json!({"email": "ada@example.com", "role": "approver", "agentIds": [agent]});
    world.create("people", ada).await;
    let choices =
        json!({"signInButton": "Sign in with single sign-on", "certificates": certificates.path()});
    drive(&world, "mcp-client", &choices.to_string()).await;
    assert_eq!(issue.comments().len(), 1);
}

#[tokio::test]
async fn a_person_sees_who_asks_allows_a_device_and_revokes_its_token() {
    let world = World::start().await;
    let (_, ada) = world.person("ada", json!({"role": "member"})).await;
    drive(&world, "consent", &ada).await;
}

#[tokio::test]
async fn writes_are_shown_exactly_decided_and_followed() {
    let world = World::start().await;
    world.app.write("src/retry.ts", "export const LIMIT = 3;\n\nexport function delay(attempt: number) {\n  return 100 * attempt;\n}\n");
    let issue = world.app.open_issue("reporter", "Uploads fail under load", "After three tries.");
    world
        .github
        .inject(Fault::on("POST", "/repos/acme/app/issues").after_applying().drop_connection());
    let head =
        world.app.open_pull_request("owner", "timeouts", "Raise the timeouts", "").head_sha();
    world.app.set_check_run(&head, "build", "success");
    world.app.set_check_run(&head, "lint", "failure");
    drive(&world, "approvals", world.connection().await).await;
    let comments = issue.comments();
    assert_eq!(comments.len(), 1);
    assert!(comments[0].body.contains('\u{202e}'));
}

#[tokio::test]
async fn a_queue_is_worked_through_and_nothing_unseen_is_approved() {
    let world = World::start().await;
    let issue = world.app.open_issue("reporter", "It crashes", "On every start.");
    drive(&world, "queue", world.connection().await).await;
    assert_eq!(issue.comments().len(), 1);
}

#[tokio::test]
async fn rules_are_tried_before_they_are_saved_and_a_failing_notifier_says_why() {
    let world = with_adapters().await;
    world.app.open_issue("reporter", "It crashes", "On every start.");
    drive(&world, "rules", world.connection().await).await;
}

#[tokio::test]
async fn only_what_hides_or_reorders_text_is_flagged() {
    drive(&World::start().await, "hidden", "").await;
}

#[tokio::test]
async fn each_adapter_is_registered_and_attached() {
    let world = with_adapters().await;
    drive(&world, "adapters", world.connection().await).await;
    assert_eq!(world.admin.get("/v1/tool-servers").await.items().len(), 1);
}

#[tokio::test]
async fn an_admin_reads_how_a_tool_has_changed_and_accepts_it() {
    let world = Setup::default().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1").start().await;
    drive(&world, "held-tools", "").await;
}

#[tokio::test]
async fn a_thousand_agents_are_named_and_offered_without_being_listed() {
    let world = World::start().await;
    drive(&world, "many-agents", world.connection().await).await;
    let keys = world.admin.get("/v1/keys").await.items();
    let agent = world.admin.get(&format!("/v1/agents/{}", text(&keys[0]["agentId"]))).await;
    assert_eq!(agent.ok()["name"], "worker 500");
}

#[tokio::test]
async fn every_button_fires_once_shows_its_failure_and_keeps_what_was_typed() {
    let world = with_adapters().await;
    world.app.open_issue("reporter", "It crashes", "On every start.");
    world.github.inject(Fault::on("POST", "/repos/acme/app/issues").drop_connection().always());
    drive(&world, "controls", world.connection().await).await;
}

#[tokio::test]
async fn every_shape_of_agent_is_edited_without_losing_anything() {
    let world = with_adapters().await;
    let mut script = Script::start(&world, "agents", "");
    while let Some(cue) = script.next_cue().await {
        assert_eq!(cue, "connect");
        script.answer(world.connection().await).await;
    }
}

#[tokio::test]
async fn another_person_or_tab_never_turns_a_click_or_takes_work_away() {
    let world = with_adapters().await;
    world.app.open_issue("reporter", "It crashes", "On every start.");
    let mut script = Script::start(&world, "others", world.connection().await);
    while let Some(cue) = script.next_cue().await {
        assert_eq!(cue, "another organization");
        script.answer(&world.admin_of("globex").await.bearer.unwrap()).await;
    }
}

#[tokio::test]
async fn no_edit_is_undone_lost_or_repeated_and_each_says_what_it_took() {
    let world = with_adapters().await;
    drive(&world, "merge", "").await;
    let mut script = Script::start(&world, "edits", world.connection().await);
    while let Some(cue) = script.next_cue().await {
        assert_eq!(cue, "deselect acme/app");
        world
            .github
            .installation("acme")
            .unwrap()
            .select(github_sim::Selection::of([&world.other]));
        script.answer("").await;
    }
}

#[tokio::test]
async fn a_connection_is_shown_as_it_is_and_an_owner_can_finish_it() {
    let world = World::start().await;
    let mut script = Script::start(&world, "connections", world.connection().await);
    let installation = world.github.installation("acme").unwrap();
    let mut silence = None;
    while let Some(cue) = script.next_cue().await {
        match cue.as_str() {
            "fall silent" => {
                let listing = Fault::on("GET", "/installation/repositories").hold().always();
                silence = Some(world.github.inject(listing));
            }
            "answer" => silence.take().unwrap().release(),
            "rename acme/other" => world.other.rename("renamed"),
            "revoke the authorization" => world.github.revoke_authorization("owner"),
            "suspend" => installation.suspend(),
            "unsuspend" => installation.unsuspend(),
            other => panic!("no such step: {other}"),
        }
        script.answer("").await;
    }
}

#[tokio::test]
async fn calls_and_writes_are_shown_as_they_ended_and_can_be_found() {
    let mut world = World::start().await;
    world.app.open_issue("reporter", "It crashes", "On every start.");
    let issues = "/repos/acme/app/issues";
    world.github.inject(Fault::on("POST", issues).body_containing("Refused").status(422));
    let lost = Fault::on("POST", issues).body_containing("Lost");
    world.github.inject(lost.after_applying().drop_connection());
    let mut script = Script::start(&world, "outcomes", world.connection().await);
    while let Some(cue) = script.next_cue().await {
        assert_eq!(cue, "crash");
        world.server.restart().await;
        script.answer("").await;
    }
}
