//! Guard case 9, where it takes small limits or a look at the mirror itself.

use github_sim::Fault;
use novo_git_boundary::CommitSha;

use super::*;
use crate::git::eventually;

fn sha(text: &str) -> CommitSha {
    text.parse().unwrap()
}

impl Embedded {
    /// How many packs have been asked for. Each listing of refs is a request too.
    async fn downloads_during(&self, listings: usize, work: impl Future) -> usize {
        self.github.take_requests();
        work.await;
        self.github.requests_to("POST", FETCHES).len() - listings
    }

    async fn wait_until_saved(&self, packs: usize) {
        let is_saved = |folder: &PathBuf| {
            let state = std::fs::read_to_string(folder.join("state.json"));
            state.is_ok_and(|state| state.matches("pack-").count() == packs)
        };
        let only_saved = || matches!(&self.object_folders()[..], [only] if is_saved(only));
        eventually("the mirror is saved", only_saved).await;
    }
}

#[tokio::test]
async fn concurrent_refreshes_share_one_download() {
    let git = Embedded::start(Limits::default()).await;
    let together = || futures_util::future::join_all((0..6).map(|_| git.mirror()));
    assert_eq!(git.downloads_during(6, together()).await, 1);
    git.repository.write("more.txt", "more\n");
    assert_eq!(git.downloads_during(6, together()).await, 1);
}

#[tokio::test]
async fn a_download_goes_on_after_its_caller_has_left() {
    let git = Embedded::start(Limits::default()).await;
    let held = git.github.inject(Fault::on("POST", FETCHES).skip(1).hold());
    tokio::select! {
        _ = git.mirror() => panic!("the download was held"),
        () = held.reached() => held.release(),
    }
    assert_eq!(git.downloads_during(1, git.mirror()).await, 0);
}

#[tokio::test]
async fn connections_to_one_repository_do_not_share_a_mirror() {
    let git = Embedded::start(Limits::default()).await;
    let draft = [sha(&git.repository.commit("draft", "Draft", [("draft.txt", "draft\n")]))];
    let first = git.mirror_of(&git.permit, &["refs/heads/draft"]).await.unwrap();
    let other = permit(&git.github, &git.repository, Permissions::read(Contents));
    let second = git.mirror_of(&other, &[]).await.unwrap();
    assert_eq!(first.known(&draft).await.unwrap(), draft);
    assert_eq!(second.known(&draft).await.unwrap(), []);
}

#[tokio::test]
async fn a_mirror_that_is_evicted_in_use_serves_until_it_is_let_go() {
    // A mirror of one small commit takes a little over 1,300 bytes.
    let git = Embedded::start(Limits { mirror_bytes: 2000, ..Limits::default() }).await;
    let in_use = git.mirror().await;
    let other = permit(&git.github, &git.repository, Permissions::read(Contents));
    drop(git.mirror_of(&other, &[]).await.unwrap());

    let seed = in_use.packs(None).await.unwrap().seed.unwrap();
    assert!(in_use.packs(Some(&[])).await.unwrap().top_up.is_some() && seed.pack.exists());
    drop(in_use);
    eventually("the evicted mirror is removed", || !seed.pack.exists()).await;
    assert_eq!(git.downloads_during(1, git.mirror_of(&other, &[])).await, 0);
    assert_eq!(git.downloads_during(1, git.mirror()).await, 1);
}

#[tokio::test]
async fn a_repository_larger_than_all_mirrors_may_be_is_refused() {
    let git = Embedded::start(Limits { mirror_bytes: 100, ..Limits::default() }).await;
    let refusal = git.mirror_of(&git.permit, &[]).await.err().unwrap().to_string();
    assert!(refusal.contains("NOVO_GIT_MIRROR_MIB"), "{refusal}");
}

#[tokio::test]
async fn an_interrupted_fetch_leaves_nothing_in_the_mirror() {
    let git = Embedded::start(Limits::default()).await;
    let before = git.mirror().await;
    let tip = [sha(&git.repository.write("more.txt", "more\n"))];
    git.github.inject(Fault::on("POST", FETCHES).skip(1).cut_body());
    assert!(matches!(git.mirror_of(&git.permit, &[]).await, Err(GitError::Unavailable(_))));
    assert_eq!(before.known(&tip).await.unwrap(), []);
    git.wait_until_saved(1).await;
    assert!(git.mirror().await.packs(None).await.unwrap().top_up.is_some());
}

#[tokio::test]
async fn a_rewritten_base_gets_a_new_seed_without_the_dropped_commits() {
    let git = Embedded::start(Limits::default()).await;
    let root = git.repository.branch("main").unwrap();
    let dropped = [sha(&git.repository.write("key.pem", "leaked\n"))];
    drop(git.mirror().await);
    git.repository.set_branch("main", &root);
    git.repository.write("more.txt", "more\n");

    assert!(git.mirror().await.packs(None).await.unwrap().seed.is_none());
    let old = git.object_folders();
    eventually("the mirror is replaced", || git.object_folders() != old).await;
    git.wait_until_saved(2).await;
    let mirror = git.mirror().await;
    assert!(mirror.packs(None).await.unwrap().seed.is_some());
    assert_eq!(mirror.known(&dropped).await.unwrap(), []);
}

#[tokio::test]
async fn a_damaged_mirror_is_dropped_and_fetched_again() {
    let git = Embedded::start(Limits::default()).await;
    let mirror = git.mirror().await;
    std::fs::remove_file(mirror.packs(None).await.unwrap().seed.unwrap().pack).unwrap();
    assert!(matches!(mirror.packs(Some(&[])).await, Err(GitError::Host)));
    assert!(git.mirror().await.packs(Some(&[])).await.is_ok());
}

#[tokio::test]
async fn a_download_past_the_limit_waits_and_other_git_work_does_not() {
    let git = Embedded::start(Limits { downloads: 1, ..Limits::default() }).await;
    let (warm, main) = (git.mirror().await, sha(&git.repository.branch("main").unwrap()));
    let cold = [(); 2].map(|()| permit(&git.github, &git.repository, Permissions::read(Contents)));
    let refs = git.transport.list_refs(&git.permit, &[]).await.unwrap();
    git.github.take_requests();
    let held = git.github.inject(Fault::on("POST", FETCHES).hold());
    let meanwhile = async {
        held.reached().await;
        assert!(warm.is_ancestor(&main, &main).await.unwrap());
        assert!(git.github.requests_to("POST", FETCHES).len() <= 1);
        held.release();
    };
    let download = |permit| git.transport.mirror(permit, &refs);
    let (first, second, ()) = tokio::join!(download(&cold[0]), download(&cold[1]), meanwhile);
    assert!(first.is_ok() && second.is_ok());
}

#[tokio::test]
async fn one_organizations_downloads_leave_room_for_anothers() {
    let git = Embedded::start(Limits { downloads: 4, ..Limits::default() }).await;
    let refs = git.transport.list_refs(&git.permit, &[]).await.unwrap();
    let (organization, reading) = (system_ambient().new_id(), Permissions::read(Contents));
    let busy = [(); 4].map(|()| permit_of(organization, &git.github, &git.repository, reading));
    git.github.take_requests();
    let held = git.github.inject(Fault::on("POST", FETCHES).times(3).hold());
    let meanwhile = async {
        held.reached_times(3).await;
        git.transport.mirror(&git.permit, &refs).await.unwrap();
        // The busy organization's fourth download would have been answered as well.
        let answered = git.github.requests_to("POST", FETCHES);
        assert_eq!(answered.iter().filter(|request| request.status().is_some()).count(), 1);
        held.release();
    };
    let downloads = busy.iter().map(|permit| git.transport.mirror(permit, &refs));
    let (downloads, ()) = tokio::join!(futures_util::future::join_all(downloads), meanwhile);
    assert!(downloads.iter().all(Result::is_ok));
}
