//! The guard cases of a push, with requests that git itself would not send.

use github_sim::Fault;

use super::*;

const NONE: &str = "0000000000000000000000000000000000000000";
const PACK_OF_HEAD: &str = "printf 'HEAD\\n^origin/main\\n' | git pack-objects -q --revs --stdout";

impl Developer<'_> {
    /// Sends one command with the pack that a script prints, and returns the answer.
    async fn send(&self, command: &str, pack: &str) -> String {
        let mut body = (packet(&format!("{command}\0 report-status")) + "0000").into_bytes();
        body.extend(self.run(pack).await.stdout);
        let request = self.key.request(reqwest::Method::POST, "/acme/app.git/git-receive-pack");
        self.key.send(request.body(body)).await.text
    }

    async fn assert_not_sent(&self, command: &str, pack: &str, words: &str) {
        let (before, answer) = (self.world.app.refs(), self.send(command, pack).await);
        assert!(answer.contains(words) && !answer.contains("ok refs/"), "{command}: {answer}");
        assert_eq!(self.world.app.refs(), before);
        assert!(self.world.github.requests_to("POST", PUSHES).is_empty());
    }
}

#[tokio::test]
async fn a_name_outside_the_policy_is_refused() {
    let world = world().await;
    let developer = Developer::trusted(&world).await;
    let head = developer.ok("change a; git rev-parse HEAD").await;
    let branches =
        "fix novo-x novo/ main novo/a..b novo/a@{1} novo/a:b -novo/a +novo/a refs/heads/novo/a";
    let others = ["refs/tags/novo/a", "refs/pull/1/head", "novo/a", "HEAD"].map(String::from);
    for name in branches.split(' ').map(|name| format!("refs/heads/{name}")).chain(others) {
        developer.assert_not_sent(&format!("{NONE} {head} {name}"), PACK_OF_HEAD, "ng ").await;
    }
    for name in ["refs/heads/novo/a b", "refs/heads/novo/a\nb"] {
        let command = format!("{NONE} {head} {name}");
        developer.assert_not_sent(&command, PACK_OF_HEAD, "not in git's protocol").await;
    }
}

#[tokio::test]
async fn a_pack_that_is_not_one_sound_commit_is_refused() {
    let world = world().await;
    let developer = Developer::trusted(&world).await;
    let script = "change a; git tag -am Tag v1; git rev-parse HEAD v1 HEAD:a
        tree=$(printf '040000 tree %s\\t.git\\n' $(git rev-parse HEAD^{tree}) | git mktree)
        git branch bad $(git commit-tree -p origin/main -m Bad $tree); git rev-parse bad";
    let ids = developer.ok(script).await;
    let [head, tag, blob, bad] = ids.lines().collect::<Vec<_>>()[..] else { panic!("{ids}") };
    let pack_of = |name: &str| PACK_OF_HEAD.replace("HEAD", name);
    for (tip, pack) in [
        (tag, pack_of("v1")),
        (blob, pack_of("HEAD")),
        (bad, pack_of("bad")),
        (head, "git rev-parse HEAD | git pack-objects -q --stdout".into()),
        (head, format!("{PACK_OF_HEAD} | head -c -30")),
        (head, format!("{PACK_OF_HEAD}; echo PACK")),
        (head, "true".into()),
    ] {
        let command = format!("{NONE} {tip} refs/heads/novo/a");
        developer.assert_not_sent(&command, &pack, "could not be read").await;
    }
}

#[tokio::test]
async fn only_what_the_commit_leads_to_reaches_github() {
    let world = world().await;
    let developer = Developer::trusted(&world).await;
    let script = "change stowaway; git branch extra; git reset -q --hard origin/main
        change a; git commit -q --amend -m '0000PACK'; git rev-parse HEAD extra";
    let ids = developer.ok(script).await;
    let (head, extra) = ids.split_once('\n').unwrap();
    let pack = PACK_OF_HEAD.replace("HEAD", "HEAD\\nextra");
    let answer = developer.send(&format!("{NONE} {head} refs/heads/novo/a"), &pack).await;
    assert!(answer.contains("ok refs/heads/novo/a"), "{answer}");
    developer
        .ok(&format!("! git -C '{}' cat-file -e {extra}", world.app.bare_path().display()))
        .await;
    Developer::trusted(&world)
        .await
        .refused(&format!("git fetch origin {extra}"), "leads to")
        .await;

    // The client judged by an old state of the branch, as `--force-with-lease` must not.
    let pack = PACK_OF_HEAD.replace("HEAD", "extra");
    let answer = developer.send(&format!("{NONE} {extra} refs/heads/novo/a"), &pack).await;
    assert!(answer.contains("has changed on GitHub"), "{answer}");
    developer.assert_published("novo/a").await;
}

#[tokio::test]
async fn protected_paths_lfs_pointers_and_others_branches_are_refused() {
    let world = world().await;
    world.app.commit("ci", "CI", [(".github/workflows/ci.yml", "on: push\n")]);
    world.app.set_branch("novo/by-hand", "main");
    let (developer, other) = (Developer::trusted(&world).await, Developer::trusted(&world).await);
    other.ok("change a; git push -q origin HEAD:novo/theirs").await;
    developer.ok("change b; git push -q origin HEAD:novo/mine").await;
    for (branch, words) in [
        ("novo/theirs", "take-branch"),
        ("novo/Theirs", "not created by this thread"),
        ("novo/by-hand", "not created by this thread"),
        ("novo/Mine", "is spelled"),
    ] {
        developer.refused(&format!("git push -f origin HEAD:{branch}"), words).await;
    }
    let pointer = "echo 'version https://git-lfs.github.com/spec/v1' >big";
    developer.refused(&format!("{pointer}; change c; git push origin HEAD:novo/c"), "LFS").await;
    let adopt = "git reset -q --hard origin/ci; change d; git push origin HEAD:novo/d";
    developer.refused(adopt, "protectedPaths").await;
}

#[tokio::test]
async fn a_compressed_push_is_read_and_one_that_breaks_off_is_refused() {
    let world = world().await;
    let developer = Developer::trusted(&world).await;
    let head = developer.ok("change a; git rev-parse HEAD").await;
    let command = packet(&format!("{NONE} {head} refs/heads/novo/a\0 report-status"));
    let script = format!("(printf '{}0000'; {PACK_OF_HEAD}) | gzip", command.replace('\0', "\\0"));
    let body = developer.run(&script).await.stdout;
    for (body, words) in [(&body[..body.len() - 20], "broke off"), (&body[..], "ok refs/heads")] {
        let request = developer.key.request(reqwest::Method::POST, "/acme/app/git-receive-pack");
        let request = request.header("content-encoding", "gzip").body(body.to_vec());
        let answer = developer.key.send(request).await.text;
        assert!(answer.contains(words), "{answer}");
    }
    developer.assert_published("novo/a").await;
}

#[tokio::test]
async fn a_branch_that_moves_between_the_check_and_the_send_is_left_alone() {
    let world = world().await;
    let developer = Developer::trusted(&world).await;
    developer.ok("change a; git push -q origin HEAD:novo/fix").await;
    let held = world.github.inject(Fault::on("POST", PUSHES).hold());
    let interfere = async {
        held.reached().await;
        let theirs = world.app.commit("novo/fix", "Theirs", [("theirs.txt", "")]);
        held.release();
        theirs
    };
    let push = developer.ok("change b; ! git push origin HEAD:novo/fix 2>&1");
    let (said, theirs) = tokio::join!(push, interfere);
    assert!(said.contains("head_moved"), "{said}");
    assert_eq!(world.app.branch("novo/fix"), Some(theirs));
}
