//! The job as a local agent does it, under `novo exec`.

use serde_json::json;
use system_tests::Laptop;

use super::{BRANCH, FAILURE, FIRST_FIX, Job, PULL, REMARK, SECOND_FIX};

pub(super) async fn work(job: &Job) {
    let world = &job.world;
    let key = world.agent_key(&world.local_agent(json!({})).await).await;
    let laptop = Laptop::new(world, &key).await;
    let run = async |title: &str, command: &str, proofs: &[&str]| {
        let script = format!("exec 2>&1; [ ! -d app ] || cd app; {command}");
        let printed = async { String::from_utf8_lossy(&laptop.run(&script).await.stdout).into() };
        job.step(title, proofs, printed).await;
    };

    run("Read the issue", "gh issue view 1 -R acme/app", &["It should be 100."]).await;
    run("Get the code", "git clone https://github.com/acme/app", &["Cloning"]).await;
    run("Commit", &format!("git switch -qc {BRANCH} && {FIRST_FIX}"), &[]).await;
    tokio::join!(run("Push", "git push -u origin HEAD", &["[new branch]"]), job.approve("branch"));
    let create = "gh pr create --title 'Raise the limit' --body 'Fixes #1.'";
    run("Open the pull request", create, &[&format!("/pull/{PULL}")]).await;

    let (failed, thread) = job.find_fault();
    run("Read the checks", "gh pr checks", &["fail", &failed.to_string()]).await;
    run("Read the log", &format!("gh run view --job {failed} --log"), &[FAILURE]).await;
    let (comments, id) = (format!("repos/acme/app/pulls/{PULL}/comments"), thread.comments[0].id);
    let review = format!("gh api {comments} --jq '.[] | {{id, path, line, body}}'");
    run("Read the review", &review, &[REMARK, &id.to_string()]).await;
    run("Commit again", SECOND_FIX, &[]).await;
    run("Push again", "git push", &[&format!("-> {BRANCH}")]).await;
    let reply = format!("gh api {comments}/{id}/replies -f body='Yes, fixed.' --jq .html_url");
    run("Reply", &reply, &[]).await;

    job.pass_checks();
    run("Read the checks again", "gh pr checks", &["pass"]).await;
    tokio::join!(run("Merge", "gh pr merge --squash", &[]), job.approve("call"));
}
