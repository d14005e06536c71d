//! `novo apply` and `novo export`.

use serde_json::{Value, json};
use system_tests::Settings;

use super::{Scene, words};

pub(super) async fn apply(scene: &Scene) {
    let (world, count) = (&scene.world, 40 * scene.size);
    world.connection().await;
    for number in 0..count {
        world.github.user(&format!("person{number}"));
    }
    let job = Settings::new(&world.folder.path().join("job"))
        .with("NOVO_URL", &world.server.url)
        .with("NOVO_API_KEY", world.admin.bearer.as_ref().expect("the client has a key"));
    let path = world.folder.path().join("novo.yaml").display().to_string();
    let apply = async |version, flags: &[&str], changes| {
        std::fs::write(&path, file(count, version).to_string()).expect("a file is written");
        let printed = job.stdout(&[&["apply", path.as_str(), "--json"], flags].concat()).await;
        let report: Value = serde_json::from_str(&printed).expect("a report");
        assert_eq!(report["changes"].as_array().map(Vec::len), Some(changes));
        assert_eq!(report["unchanged"], 2 * count - changes);
    };

    scene.time_once("`novo apply` of 40 new agents and 40 people", apply(0, &[], 2 * count)).await;
    scene.time("The same again, with no change", async |_| apply(0, &[], 0).await).await;
    let dry_run = async |turn| apply(turn, &["--dry-run"], 2 * count).await;
    scene.time("A dry run that changes them all", dry_run).await;
    scene.time("Change them all", async |turn| apply(turn, &[], 2 * count).await).await;
    let export = async |_| {
        let text = job.stdout(&["export"]).await;
        assert_eq!(["name: agent", "githubLogin:"].map(|it| text.matches(it).count()), [count; 2]);
    };
    scene.time("`novo export`", export).await;
    let prune = async {
        std::fs::write(&path, "agents: []\npeople: []").expect("a file is written");
        job.stdout(&["apply", &path, "--prune"]).await;
        assert!(world.admin.get("/v1/agents").await.items().is_empty());
    };
    scene.time_once("Prune them all", prune).await;
}

/// JSON is YAML too.
fn file(count: usize, version: u64) -> Value {
    let agent = |(number, seed)| {
        json!({
            "name": format!("agent{number}"),
            "context": words(seed, 1_000),
            "workspace": {"type": "local"},
            "capabilities": {"github": {"connection": "acme-github", "repositories": ["acme/app", "acme/o*"]}},
            "rules": [{"when": format!("files.exists(path, path.startsWith('team{number}/'))"), "then": "ask"}],
            "approvers": {"people": [format!("person{number}")]},
        })
    };
    let person = |number| {
        json!({
            "githubLogin": format!("person{number}"),
            "name": format!("Person {number}.{version}"),
            "role": "member",
            "agents": ([0, 7, 19].map(|step| format!("agent{}", (number + step) % count))),
        })
    };
    json!({
        "agents": (0..count).zip(version << 16..).map(agent).collect::<Value>(),
        "people": (0..count).map(person).collect::<Value>(),
    })
}
