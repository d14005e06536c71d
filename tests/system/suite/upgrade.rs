//! Data that the released version wrote opens whole: it is shown as it was, and it still works.

mod going_back;
mod interrupted;
mod load;
mod record;

use github_sim::{GithubSim, Visibility};
use serde_json::{Value, json};
use system_tests::{Setup, World, package_path, scripted::Scripted, text};

use self::load::Upgraded;

const COMMENT: &str = "github_comment_issue";
const PUSH: &str = "github_push_branch";
const NOTE: &str = "api__notes__addNote";
const API_TOKEN: &str = "the token of the notes service";
const HOOK_SECRET: &str = "the signing secret of the hook";
/// The pull requests that [`open_issues`] opens.
const TO_MERGE: u64 = 2;
const TO_RETARGET: u64 = 3;
const TO_CLOSE: u64 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Database {
    Sqlite,
    Postgres,
}

impl Database {
    const BOTH: [Self; 2] = [Self::Sqlite, Self::Postgres];

    fn setup(self) -> Setup {
        let setup = Setup::default().without_app().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1");
        if self == Self::Postgres { setup.on_postgres() } else { setup }
    }

    fn archive(self) -> String {
        let name = if self == Self::Postgres { "postgres" } else { "sqlite" };
        package_path(&format!("suite/upgrade/0.1.0/{name}.tar.gz")).display().to_string()
    }
}

/// The simulator counts its ids, so this comes just before the App is installed, each time.
fn add_public_repository(github: &GithubSim) {
    github.add_repository("acme/site", Visibility::Public).open_issue("reporter", "A typo", "");
}

fn open_issues(world: &World) {
    world.app.open_issue("reporter", "It crashes", "On every start.");
    for branch in ["to-merge", "to-retarget", "to-close"] {
        let pull = world.app.open_pull_request("colleague", branch, branch, "");
        world.app.set_check_run(&pull.head_sha(), "test", "success");
    }
    world.app.pull_request(TO_RETARGET).set_base("staging");
}

/// A customer's HTTP API, and its approval hook.
async fn start_customer() -> Scripted {
    Scripted::always(200, json!({"decision": "approve"})).await
}

fn comment(body: &str) -> Value {
    json!({"number": 1, "body": body})
}

fn comments(world: &World) -> Vec<String> {
    world.app.issue(1).comments().into_iter().map(|comment| comment.body).collect()
}

#[track_caller]
fn assert_status(call: &Value, status: &str) {
    assert_eq!(call["status"], status, "{call:#}");
}

/// Lists the places where `now` has lost or changed something of `then`. It may have new fields.
fn differences(place: &str, then: &Value, now: &Value) -> Vec<String> {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            let compare = |(name, then)| match now.get(name) {
                Some(now) => differences(&format!("{place}.{name}"), then, now),
                None => vec![format!("{place}.{name} is gone")],
            };
            then.iter().flat_map(compare).collect()
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            let compare = |(at, (then, now))| differences(&format!("{place}[{at}]"), then, now);
            then.iter().zip(now).enumerate().flat_map(compare).collect()
        }
        _ if then == now => Vec::new(),
        _ => vec![format!("{place} was {then}, and is {now}")],
    }
}

#[tokio::test]
async fn the_api_shows_what_it_showed_then() {
    for database in Database::BOTH {
        let old = Upgraded::start(database).await;
        let mut found = Vec::new();
        for (path, then) in old.record["shown"].as_object().unwrap() {
            assert_ne!(then["data"], json!([]), "{path} showed nothing");
            found.extend(differences(path, then, &old.world.admin.get(path).await.ok()));
        }
        assert!(found.is_empty(), "{}", found.join("\n"));
    }
}

#[tokio::test]
async fn keys_secrets_adapters_and_the_created_app_still_work() {
    for database in Database::BOTH {
        let old = Upgraded::start(database).await;
        old.key("approver").get("/v1/approvals").await.ok();
        old.key("approver").get("/v1/keys").await.refused(403, "forbidden");
        for name in ["revoked", "disabled"] {
            old.key(name).get("/v1/approvals").await.refused(401, "unauthenticated");
        }
        assert_eq!(old.key("rival").get("/v1/agents").await.items(), [] as [Value; 0]);
        let read = old.key("agent").mcp_call("github_get_issue", json!({"number": 1})).await;
        assert!(read.text.contains("On every start."), "{read:?}");

        old.run("adapters").completed(NOTE, json!({"body": {"text": "New"}})).await;
        let [hook, api] = &old.customer.received()[..] else { panic!("expected two requests") };
        assert_eq!(api.header("authorization"), format!("Bearer {API_TOKEN}"));
        let (signature, now) =
            (hook.header("novo-signature"), novo_signing::system_ambient().now());
        novo_signing::verify_callback(&HOOK_SECRET.into(), hook.body.as_bytes(), signature, now)
            .unwrap();
        old.run("adapters").shell(&format!("test \"$NOTES_TOKEN\" = '{API_TOKEN}'")).await;

        // This simulator never issued the person's token, so only its arrival can be seen.
        old.run("free").call("github_list_gists", json!({})).await;
        let sent = old.world.github.requests_to("GET", "/gists");
        assert_eq!(sent[0].header("authorization"), old.record["personsToken"].as_str());

        let (github, url) = (&old.world.github, &old.world.server.url);
        github.set_webhook_url(Some(&format!("{url}/v1/github/webhooks")));
        github.installation("acme").unwrap().suspend();
        assert_eq!(github.webhooks().await[0].status, Some(204));
    }
}

#[tokio::test]
async fn no_tool_of_an_old_tool_server_is_held() {
    let server = Scripted::start(|request| {
        let listed = json!({"id": request.json["id"], "result": {"tools": [{"name": "save"}]}});
        system_tests::scripted::reply(200, listed)
    })
    .await;
    for database in Database::BOTH {
        let world = Upgraded::start(database).await.world;
        let id = world.admin.get("/v1/tool-servers").await.items()[0]["id"].clone();
        let path = format!("/v1/tool-servers/{}", text(&id));
        let moved = json!({"url": server.url, "protocolVersion": "2026-07-28"});
        world.admin.patch(&path, moved).await.ok();
        let attached = json!([{"toolServerId": id, "approval": "never"}]);
        let agent = world.create_agent(json!({"capabilities": {"toolServers": attached}})).await;
        assert_eq!(world.open_run(&agent).await.tool_names().await, ["mcp__notes__save"]);
        assert_eq!(world.admin.get(&format!("{path}/held-tools")).await.ok()["tools"], json!([]));
    }
}

#[tokio::test]
async fn approvals_go_on_from_where_they_were() {
    for database in Database::BOTH {
        let old = Upgraded::start(database).await;
        for id in ["pending", "pending-push", "pending-note"] {
            let approval = &old.reply(id)["approvalId"];
            assert_eq!(old.repeat(id).await["approvalId"], *approval, "{id}");
            old.world.approve(text(approval)).await;
            assert_status(&old.repeat(id).await, "completed");
        }
        assert!(old.world.app.read("novo/asked", "asked.txt").is_some());
        // It was shown as an edit, so it is asked again under its true name.
        let close = old.repeat("pending-close").await;
        assert!(text(&close["text"]).contains("Close acme/app#4"), "{close:#}");
        old.world.approve(text(&close["approvalId"])).await;
        assert_status(&old.repeat("pending-close").await, "completed");
        assert!(!old.world.app.issue(TO_CLOSE).is_open());
        assert_eq!(old.customer.last().json, json!({"text": "Pending"}));

        for id in ["approved", "approved-merge"] {
            assert_status(&old.repeat(id).await, "completed");
        }
        assert!(old.world.app.pull_request(TO_MERGE).merge_commit().is_some());
        old.world.app.pull_request(TO_RETARGET).set_base("main");
        assert_status(&old.repeat("approved-for-staging").await, "awaiting_approval");
        let denied = old.repeat("denied").await;
        assert!(text(&denied["text"]).contains("Not today"), "{denied:#}");

        let without_id = async || old.key("agent").mcp_call(COMMENT, comment("No id.")).await;
        let approval = text(&old.record["approvalWithoutId"]);
        assert_eq!(without_id().await.id("apr_"), approval);
        old.world.approve(approval).await;
        assert!(!without_id().await.is_error);
        assert_eq!(comments(&old.world), ["Pending.", "Approved.", "No id."]);
    }
}

#[tokio::test]
async fn a_once_approval_still_covers_its_run_and_nothing_more() {
    for database in Database::BOTH {
        let old = Upgraded::start(database).await;
        let run = old.run("once");
        let covered = run.completed(COMMENT, comment("Covered.")).await;
        let standing = format!("/v1/standing-approvals/{}", text(&covered["standingApprovalId"]));
        assert_eq!(old.world.admin.get(&standing).await.ok()["repository"], "acme/app");
        let filtered = format!("/v1/approvals?tool={COMMENT}&repository=acme/app&runId={}", run.id);
        assert_eq!(old.world.admin.get(&filtered).await.items().len(), 1);
        let other_tool = run.call("github_create_issue", json!({"title": "Another"})).await;
        assert_status(&other_tool, "awaiting_approval");
        let next_run = old.world.resume(&run).await;
        assert_status(&next_run.call(COMMENT, comment("Later.")).await, "awaiting_approval");

        assert_status(&old.repeat("once-unused").await, "completed");
        old.run("once-unused").completed(COMMENT, comment("Covered too.")).await;
        assert_eq!(comments(&old.world), ["Covered.", "Approved once.", "Covered too."]);
    }
}

#[tokio::test]
async fn no_write_of_the_old_journal_is_sent_again() {
    for database in Database::BOTH {
        let old = Upgraded::start(database).await;
        let by_content = old.run("no-ids").client;
        let repeated = by_content.mcp_call(COMMENT, comment("Sent without an id.")).await;
        assert!(!repeated.is_error, "{repeated:?}");
        assert!(by_content.mcp_call(COMMENT, comment("Lost without an id.")).await.is_error);

        for id in ["sent", "rejected", "pushed", "sent-note", "lost", "arrived"] {
            let (then, now) = (old.reply(id), old.repeat(id).await);
            for field in ["status", "output", "actionId"] {
                assert_eq!(now[field], then[field], "{now:#}");
            }
        }
        let conflict = old.run("free").send("sent", COMMENT, comment("Something else.")).await;
        conflict.refused(409, "idempotency_conflict");
        assert!(comments(&old.world).is_empty() && old.customer.received().is_empty());
    }
}

#[tokio::test]
async fn unknown_outcomes_can_still_be_decided() {
    for database in Database::BOTH {
        let old = Upgraded::start(database).await;
        let world = &old.world;
        world.app.issue(1).comment(&world.github.bot_login(), "Arrived.");
        assert_eq!(world.reconcile(old.reply("arrived")).await["verdict"], "happened");
        assert_status(&old.repeat("arrived").await, "completed");

        world.age_undecided_writes().await;
        assert_eq!(world.reconcile(old.reply("lost")).await["verdict"], "not_found");
        for (id, body) in [("lost", "Lost."), ("ruled-out", "Ruled out.")] {
            let retry = json!({"number": 1, "body": body, "retryOf": old.reply(id)["actionId"]});
            old.run("free").completed(COMMENT, retry).await;
        }
        assert_eq!(comments(world), ["Arrived.", "Lost.", "Ruled out."]);
    }
}

#[tokio::test]
async fn a_thread_keeps_its_workspace_its_branch_and_what_it_has_read() {
    for database in Database::BOTH {
        let old = Upgraded::start(database).await;
        let run = old.world.resume(&old.run("free")).await;
        run.completed("github_checkout", json!({"branch": "novo/owned"})).await;
        assert_eq!(run.shell("cat app/uncommitted.txt").await, "uncommitted");
        run.completed(PUSH, json!({"branch": "novo/owned"})).await;
        assert!(old.world.app.read("novo/owned", "unpushed.txt").is_some());

        let file = json!({"branch": "novo/owned", "path": "a", "content": "a", "message": "Add a"});
        let stranger = old.world.open_run(&run.agent).await;
        stranger.failed("github_create_or_update_file", file, "branch_not_owned").await;

        let public = json!({"repository": "acme/site", "number": 1, "body": "In public."});
        assert_status(&old.run("read-private").call(COMMENT, public).await, "awaiting_approval");
    }
}

#[tokio::test]
async fn a_backup_of_the_released_version_is_restored() {
    let old = Upgraded::restore_backup().await;
    let run = old.run("free");
    run.failed(COMMENT, comment("Held."), "writes_paused").await;
    old.world.server.settings.stdout(&["restore", "--confirm"]).await;
    assert_eq!(old.repeat("sent").await["output"], old.reply("sent")["output"]);
    assert_status(&old.repeat("approved").await, "awaiting_approval");
    run.completed(COMMENT, comment("After.")).await;
    assert_eq!(comments(&old.world), ["After."]);
}

#[tokio::test]
async fn a_database_or_backup_of_a_later_version_is_refused() {
    const NEWER: &str = "written by a newer version of Novo";
    for database in Database::BOTH {
        let mut world = database.setup().start().await;
        world.server.stop().await;
        world.sql("INSERT INTO __diesel_schema_migrations (version) VALUES ('9999')").await;
        let (settings, copy) = (&world.server.settings, world.folder.path().join("later.db"));
        let mut commands = vec![vec!["serve"], vec!["keys", "list"]];
        if database == Database::Sqlite {
            for suffix in ["", "-wal"] {
                let original = settings.data_folder().join(format!("novo.db{suffix}"));
                drop(std::fs::copy(original, format!("{}{suffix}", copy.display())));
            }
            commands.push(vec!["restore", copy.to_str().unwrap()]);
        }
        for command in commands {
            let refusal = settings.refusal(&command).await;
            assert!(refusal.contains(NEWER), "{refusal}");
        }
    }
}
