//! Managed checkouts of repositories with many refs, submodules or LFS files, and an approved push.

use github_sim::{Repository, Visibility};
use serde_json::json;
use system_tests::{Run, text};

use super::{Scene, files, words};
use crate::{
    git::repository::{Shape, add_refs, import},
    measure::millis,
};

const SMALL: Shape = Shape { files: 100, file_bytes: 3_000, commits: 200, files_per_commit: 1 };

pub(super) async fn all(scene: &Scene) {
    let (world, size) = (&scene.world, scene.size);
    let add =
        |name: &str| world.github.add_repository(&format!("acme/{name}"), Visibility::Private);
    let [refs, modules, lfs] = ["refs", "modules", "lfs"].map(add);
    import(&refs, SMALL);
    add_refs(&refs, 50 * size, 200 * size);
    for (index, seed) in (0..2 * size).zip(1..) {
        let library = add(&format!("lib{index}"));
        let pinned = library.commit("main", "Start", files(seed, 5));
        modules.add_submodule(&format!("vendor/{index}"), &library.clone_url(), &pinned);
    }
    for (index, seed) in (0..10 * size).zip(1..) {
        lfs.write_lfs(&format!("art/{index}.bin"), words(seed, 100_000));
    }
    import(&world.app, SMALL);
    let agent = world.create_agent(world.agent_body(json!({"repositories": null})).await).await;

    for (title, repository, count, expected) in [
        ("50 branches and 200 tags", refs, "git for-each-ref | grep -c -e topic -e /tags/", 250),
        ("2 submodules", modules, "find vendor -name '*.txt' | wc -l", 10),
        ("10 LFS files of 100 kB", lfs, "cat art/* | wc -c", 1_000_000),
    ] {
        let name = repository.full_name();
        let count = format!("cd {} && {count}", name.trim_start_matches("acme/"));
        let check_out = async |run: &Run| {
            let time = millis(check_out(run, &repository)).await.0;
            assert_eq!(run.shell(&count).await, (expected * size).to_string());
            time
        };
        let run = world.open_run(&agent).await;
        scene.record(&format!("Check out {title}"), async { vec![check_out(&run).await] }).await;
        let other = world.open_run(&agent).await;
        scene.record("The same in another thread", async { vec![check_out(&other).await] }).await;
        scene.sample("The same again, with nothing new", async |_| check_out(&run).await).await;
    }
    approved_push(scene, &world.open_run(&agent).await).await;
}

async fn check_out(run: &Run, repository: &Repository) {
    run.completed("github_checkout", json!({"repository": repository.full_name()})).await;
}

async fn approved_push(scene: &Scene, run: &Run) {
    let world = &scene.world;
    check_out(run, &world.app).await;
    let commit = format!(
        "cd app && mkdir data && seq {} | split -l 1000 -a 4 - data/ && git add -A &&
         git commit -qm Data && git rev-parse HEAD",
        200_000 * scene.size
    );
    let commit = run.shell(&commit).await;
    let push = json!({"repository": "acme/app", "branch": "novo/data"});
    let ask = async {
        let asked = run.call("github_push_branch", push).await;
        world.approve(text(&asked["approvalId"])).await;
    };
    scene.time_once("Ask to push 200 files of 7 kB", ask).await;
    let send = async { drop(run.completed("wait_for_approval", json!({})).await) };
    scene.time_once("Send that push once it is approved", send).await;
    assert_eq!(world.app.branch("novo/data"), Some(commit));
}
