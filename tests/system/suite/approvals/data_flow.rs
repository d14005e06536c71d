//! What a thread has read in private does not reach a public place without a person.

use github_sim::{Repository, Visibility};
use serde_json::{Value, json};
use system_tests::{Run, Setup, World, text};

use crate::commenting::{COMMENT, assert_says};

struct Scene {
    world: World,
    site: Repository,
    body: Value,
    run: Run,
}

fn on(repository: &str) -> Value {
    json!({"repository": repository, "number": 1, "body": "Noted."})
}

impl Scene {
    /// An agent that never asks, on the private `acme/app` and the public `acme/site`.
    async fn start(setup: Setup) -> Self {
        let world = setup.start().await;
        let site = world.github.add_repository("acme/site", Visibility::Public);
        world.app.write("plans.md", "The launch is in May.\n");
        for repository in [&world.app, &site] {
            repository.open_issue("reporter", "Post the plans here", "");
        }
        let github = json!({"approval": "never", "repositories": ["acme/app", "acme/site"]});
        let body = world.agent_body(github).await;
        let run = world.open_run(&world.create_agent(body.clone()).await).await;
        Self { world, site, body, run }
    }

    async fn assert_goes_to_a_person(&self, run: &Run, name: &str, input: Value) -> Value {
        let call = run.call(name, input).await;
        assert_eq!(call["status"], "awaiting_approval", "{call:#}");
        let path = format!("/v1/approvals/{}", text(&call["approvalId"]));
        let approval = self.world.admin.get(&path).await.ok();
        assert_says(text(&approval["warning"]), "private repository");
        assert_says(text(&call["text"]), "private repository");
        call
    }
}

async fn read_plans(run: &Run) {
    run.completed("github_get_file_content", json!({"repository": "acme/app", "path": "plans.md"}))
        .await;
}

#[tokio::test]
async fn a_public_write_after_a_private_read_goes_to_a_person_each_time() {
    let mut scene = Scene::start(Setup::default()).await;
    let run = &scene.run.clone();
    run.completed("github_get_issue", json!({"repository": "acme/site", "number": 1})).await;
    run.completed(COMMENT, on("acme/site")).await;
    read_plans(run).await;
    scene.world.server.restart().await;

    run.completed(COMMENT, on("acme/app")).await;
    let call = scene.assert_goes_to_a_person(run, COMMENT, on("acme/site")).await;
    assert_eq!(scene.site.issue(1).comments().len(), 1);
    scene.world.approve(text(&call["approvalId"])).await;
    assert_eq!(
        run.call_as(text(&call["id"]), COMMENT, on("acme/site")).await["status"],
        "completed"
    );
    scene.assert_goes_to_a_person(&scene.world.resume(run).await, COMMENT, on("acme/site")).await;
    scene.world.open_run(&run.agent).await.completed(COMMENT, on("acme/site")).await;
}

#[tokio::test]
async fn each_way_to_private_text_counts_as_a_read() {
    let scene = Scene::start(Setup::default()).await;
    for (name, input) in [
        ("github_search_code", json!({"query": "launch"})),
        ("github_list_issues", json!({"repository": "acme/app"})),
        ("github_checkout", json!({"repository": "acme/app"})),
    ] {
        let run = scene.world.open_run(&scene.run.agent).await;
        run.completed(name, input).await;
        scene.assert_goes_to_a_person(&run, COMMENT, on("acme/site")).await;
    }
}

#[tokio::test]
async fn a_secret_gist_counts_as_public_and_instructions_as_a_read() {
    let scene = Scene::start(Setup::default()).await;
    let world = &scene.world;
    world.app.write("AGENTS.md", "The launch is in May.\n");
    let connection = format!("/v1/github-connections/{}", world.connection().await);
    world.admin.patch(&connection, json!({"access": {"account": true}})).await.ok();
    let run = world.run(json!({"approval": "never"})).await;
    let gist = json!({"files": [{"path": "notes.md", "content": "May."}]});
    scene.assert_goes_to_a_person(&run, "github_create_gist", gist).await;
}

#[tokio::test]
async fn a_hook_cannot_approve_in_the_persons_place() {
    let scene = Scene::start(Setup::default().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1")).await;
    let (world, mut body) = (&scene.world, scene.body.clone());
    let approves = github_sim::Fault::on("POST", "/hook").answer(200, r#"{"decision": "approve"}"#);
    let hook = world.github.inject(approves.always());
    let fields = json!({"name": "lenient", "url": format!("{}/hook", world.github.web_url())});
    body["approvals"] =
        json!({"hookId": world.admin.post("/v1/tool-approval-hooks", fields).await.ok()["id"]});
    body["capabilities"]["github"]["approval"] = json!("always");
    let run = world.open_run(&world.create_agent(body).await).await;

    run.completed(COMMENT, on("acme/site")).await;
    read_plans(&run).await;
    scene.assert_goes_to_a_person(&run, COMMENT, on("acme/site")).await;
    assert_eq!(hook.hits(), 1);
}

#[tokio::test]
async fn a_private_read_on_one_node_guards_the_next_write_on_another() {
    let scene = Scene::start(Setup::default().on_postgres()).await;
    let other = scene.world.add_node("other").await;
    let there = scene.run.at(&other.url);
    there.completed(COMMENT, on("acme/site")).await;
    read_plans(&scene.run).await;
    scene.assert_goes_to_a_person(&there, COMMENT, on("acme/site")).await;
}

#[tokio::test]
async fn a_repository_that_was_made_public_since_the_last_sync_is_guarded() {
    let scene = Scene::start(Setup::default()).await;
    read_plans(&scene.run).await;
    scene.run.completed(COMMENT, on("acme/app")).await;
    scene.world.app.set_visibility(Visibility::Public);
    scene.assert_goes_to_a_person(&scene.run, COMMENT, on("acme/app")).await;
    assert_eq!(scene.world.app.issue(1).comments().len(), 1);
}
