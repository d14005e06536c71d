//! Through `novo exec`, with remotes that name GitHub.

use system_tests::Laptop;

use super::*;

async fn laptop(world: &World, github: Value) -> Laptop {
    Laptop::new(world, &world.agent_key(&world.local_agent(github).await).await).await
}

#[tokio::test]
async fn gh_clones_and_checks_out_and_only_granted_submodules_come_along() {
    let world = world().await;
    let pinned = world.other.write("lib.rs", "pinned\n");
    world.other.write("lib.rs", "newer\n");
    world.app.add_submodule("vendor", "git@github.com:acme/other.git", &pinned);
    let fork = world.app.fork("contributor");
    fork.commit("idea", "Idea", [("idea.md", "idea\n")]);
    world.app.open_pull_request_from(&fork, "contributor", "idea", "An idea", "");

    let script = "gh repo clone acme/app -- -q; cd app; gh pr checkout 1; cat idea.md
        git submodule -q update --init --depth 1; cat vendor/lib.rs
        echo fix >fix.txt; git add .; git commit -qm Fix; git push -q origin HEAD:novo/fix";
    let both = laptop(&world, json!({"repositories": null, "approval": "never"})).await;
    assert!(both.ok(script).await.ends_with("idea\npinned"));
    assert!(world.app.read("novo/fix", "fix.txt").is_some());
    let said = laptop(&world, json!({})).await.fails(script).await;
    assert!(said.contains("remote: novo:") && said.contains("acme/other"), "{said}");
}

#[tokio::test]
async fn lfs_files_are_downloaded_and_an_upload_is_refused() {
    let world = world().await;
    world.app.write_lfs("model.bin", "the weights\n");
    let laptop = laptop(&world, json!({"approval": "never"})).await.with_lfs();
    let script = "git lfs install --skip-repo >/dev/null; git clone -q https://github.com/acme/app
        cd app; echo fix >fix.txt; git add .; git commit -qm Fix; git push -q origin HEAD:novo/fix
        cat model.bin";
    assert_eq!(laptop.ok(script).await, "the weights");
    let upload =
        "cd app; echo more >model.bin; git commit -qam More; git push origin HEAD:novo/fix >&2";
    let said = laptop.fails(upload).await;
    assert!(said.contains("downloaded here, but not uploaded"), "{said}");
}
