//! Git LFS files, in a workspace that has no `git-lfs`.

use super::*;

const RAW: &str = "in Git LFS, to which the gateway cannot upload";

#[tokio::test]
async fn lfs_files_come_with_their_content_and_show_as_unchanged() {
    let world = world().await;
    world.app.write_lfs("models/a.bin", "first weights\n");
    world.app.write_lfs("b.bin", vec![0; 300_000]);
    world.app.set_branch("old", "main");
    let thread = Thread::start(&world).await;
    let state = "touch b.bin; cat models/a.bin; wc -c <b.bin; git status -s";
    assert_eq!(thread.sh(state).await, "first weights\n300000");

    world.app.write_lfs("models/a.bin", "second weights\n");
    assert_eq!(thread.checkout(json!({})).await["hasLfsPointers"], false);
    assert_eq!(thread.sh(state).await, "second weights\n300000");
    assert_eq!(thread.sh(&format!("git switch -q old; {state}")).await, "first weights\n300000");

    thread.sh("git mv b.bin c.dat; git commit -qm Move").await;
    thread.push("novo/move").await;
}

#[tokio::test]
async fn content_that_github_lacks_is_reported_and_an_edited_file_is_kept() {
    let world = world().await;
    world.app.write_lfs("lost.bin", "lost\n");
    world.app.write_lfs("kept.bin", "kept\n");
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{:064}\nsize 5\n", 1);
    world.app.write("lost.bin", pointer);
    let thread = Thread::start(&world).await;
    thread.sh("echo mine >kept.bin").await;
    let call = thread.run.completed(CHECKOUT, json!({})).await;
    assert_eq!(call["output"]["hasLfsPointers"], true);
    assert_has(
        text(&call["text"]),
        "1 Git LFS files are pointers, without their content: GitHub does not",
    );
    assert_eq!(thread.sh("cat kept.bin; git status -s").await, "mine\n M kept.bin");
}

#[tokio::test]
async fn a_push_of_raw_bytes_at_an_lfs_path_is_refused() {
    let world = world().await;
    let files = [("art/.gitattributes", "*.png filter=lfs\n"), ("art/old.png", "committed raw\n")];
    world.app.commit("main", "Track pictures", files);
    let thread = Thread::start(&world).await;
    assert_eq!(thread.sh("touch art/old.png; git status -s").await, "");
    thread
        .sh("echo raw >a.png; ln -s ../a.png art/link.png; git add -A; git commit -qm Fine")
        .await;
    thread.push("novo/art").await;
    thread
        .sh("echo bytes >art/b.png; git -c filter.lfs.clean=cat add -A; git commit -qm Raw")
        .await;
    assert_has(&thread.refused_to("novo/art", "tool_failed").await, RAW);
}

#[tokio::test]
async fn a_file_write_of_raw_bytes_at_an_lfs_path_is_refused() {
    let world = world().await;
    world.app.write(".gitattributes", "*.png filter=lfs\n");
    let run = world.run(json!({"approval": "never"})).await;
    run.completed("github_create_branch", json!({"branch": "novo/art"})).await;
    let write =
        |path| json!({"branch": "novo/art", "path": path, "content": "x", "message": "Add"});
    let error = run.failed("github_create_or_update_file", write("art/a.png"), "tool_failed").await;
    assert_has(text(&error["message"]), RAW);
    run.completed("github_create_or_update_file", write("art/a.txt")).await;
}

#[tokio::test]
async fn a_checkout_works_after_the_real_program_has_installed_its_filter() {
    let world = world().await;
    world.app.write_lfs("a.bin", "first\n");
    let thread = Thread::start(&world).await;
    // This is what `git lfs install --local --force` sets.
    let install = "git config filter.lfs.process 'git-lfs filter-process'
         for way in clean smudge; do git config filter.lfs.$way \"git-lfs $way -- %f\"; done";
    thread.sh(install).await;
    world.app.write_lfs("a.bin", "second\n");
    thread.checkout(json!({})).await;
    assert_eq!(thread.sh("cat a.bin; git status -s").await, "second");
}
