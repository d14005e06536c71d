//! Guard case 6: whatever a workspace sends as its pack.

use novo_git_boundary::{CommitSha, Outgoing};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::*;
use crate::git::eventually;

const COMMIT: &str = "echo change >>README.md; git commit -qam Change";
const THIN_PACK: &str =
    "printf 'HEAD\\n^origin/main\\n' | git pack-objects -q --revs --thin --stdout";

/// What a workspace claims: an object id and a pack.
struct Export {
    tip: CommitSha,
    pack: Vec<u8>,
}

impl Embedded {
    /// Runs `setup` in a new clone, and exports what `tip` and `pack` print there.
    fn export(&self, setup: &str, tip: &str, pack: &str) -> Export {
        let clone = self.scratch_clone();
        sh(clone.path(), setup);
        let tip = String::from_utf8(sh(clone.path(), tip)).unwrap().trim().parse().unwrap();
        Export { tip, pack: sh(clone.path(), pack) }
    }

    fn export_head(&self, setup: &str) -> Export {
        self.export(setup, "git rev-parse HEAD", THIN_PACK)
    }

    async fn check(
        &self,
        tip: &CommitSha,
        mut pack: impl AsyncRead + Send + Unpin,
    ) -> Result<Outgoing, GitError> {
        let published = [self.repository.branch("main").unwrap().parse().unwrap()];
        Ok(self.mirror().await.quarantine(&mut pack, tip, &published).await?.0)
    }

    async fn assert_stream_refused(
        &self,
        tip: &CommitSha,
        pack: impl AsyncRead + Send + Unpin,
        cause: &str,
    ) {
        let before = self.repository.refs();
        let refusal = self.check(tip, pack).await.unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
        assert!(!refusal.contains(self.folder.path().to_str().unwrap()), "{refusal}");
        assert_eq!(self.repository.refs(), before);
        assert!(self.github.requests_to("POST", PUSHES).is_empty());
        eventually("only the mirror is left", || self.object_folders().len() == 1).await;
    }

    async fn assert_refused(&self, export: &Export, cause: &str) {
        self.assert_stream_refused(&export.tip, export.pack.as_slice(), cause).await;
    }
}

#[tokio::test]
async fn a_tag_a_tree_or_a_blob_as_the_tip_is_refused() {
    let git = Embedded::start(Limits::default()).await;
    let setup = format!("{COMMIT}; git tag -am Tag v1");
    let pack = "printf 'v1\\n^origin/main\\n' | git pack-objects -q --revs --stdout";
    for tip in ["v1", "HEAD^{tree}", "HEAD:README.md"] {
        let export = git.export(&setup, &format!("git rev-parse '{tip}'"), pack);
        git.assert_refused(&export, "HEAD is not a commit").await;
    }
}

#[tokio::test]
async fn a_missing_commit_tree_or_blob_is_refused() {
    let git = Embedded::start(Limits::default()).await;
    for objects in ["HEAD:README.md", "HEAD", "HEAD 'HEAD^{tree}'"] {
        let pack = format!("git rev-parse {objects} | git pack-objects -q --stdout");
        git.assert_refused(&git.export(COMMIT, "git rev-parse HEAD", &pack), "fatal").await;
    }
}

#[tokio::test]
async fn a_truncated_pack_or_trailing_bytes_are_refused() {
    let git = Embedded::start(Limits::default()).await;
    let Export { tip, pack } = git.export_head(COMMIT);
    git.assert_stream_refused(&tip, &pack[..0], "no pack").await;
    git.assert_stream_refused(&tip, &pack[..pack.len() - 30], "early EOF").await;
    git.assert_stream_refused(&tip, pack.as_slice().chain(pack.as_slice()), "junk at the end")
        .await;
    assert_eq!(git.check(&tip, pack.as_slice()).await.unwrap().commits.len(), 1);
}

#[tokio::test]
async fn an_endless_pack_or_one_of_too_many_objects_is_refused() {
    let git =
        Embedded::start(Limits { push_bytes: 4096, push_objects: 2, ..Limits::default() }).await;
    let export = git.export_head(COMMIT);
    git.assert_refused(&export, "over 2 objects").await;
    git.assert_stream_refused(&export.tip, tokio::io::repeat(0), "over 4096 bytes").await;
}

#[tokio::test]
async fn a_stalled_stream_is_refused() {
    let git = Embedded::start(Limits::default()).await;
    let Export { tip, pack } = git.export_head(COMMIT);
    let mirror = git.mirror().await;
    let (silent, _held_open) = tokio::io::duplex(1);
    tokio::time::pause();
    let checked = mirror.quarantine(&mut pack[..20].chain(silent), &tip, &[]).await;
    assert!(matches!(checked, Err(GitError::BadPack(cause)) if cause.contains("stalled")));
}

#[tokio::test]
async fn a_dot_git_tree_entry_is_refused() {
    let git = Embedded::start(Limits::default()).await;
    for name in [".git", ".GIT", "git~1", ".."] {
        let export = git.export_head(&format!(
            "tree=$(printf '040000 tree %s\\t{name}\\n' $(git rev-parse 'HEAD^{{tree}}') | git mktree)
             git update-ref HEAD $(git commit-tree -p HEAD -m Hidden $tree)"
        ));
        git.assert_refused(&export, "hasDot").await;
    }
}

#[tokio::test]
async fn a_highly_compressed_file_over_the_limit_is_refused_by_name() {
    let git = Embedded::start(Limits { file_bytes: 1 << 20, ..Limits::default() }).await;
    let export =
        git.export_head("head -c 2000000 /dev/zero >zeros; git add .; git commit -qm Zeros");
    assert!(export.pack.len() < 10_000);
    git.assert_refused(&export, "`zeros` has 2000000 bytes").await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_small_pack_that_takes_too_much_memory_to_unpack_is_refused() {
    let git = Embedded::start(Limits { git_memory_bytes: 48 << 20, ..Limits::default() }).await;
    // The second version is a delta, and applying it takes both versions in memory.
    let export = git.export_head(
        "head -c 30000000 /dev/zero >zeros; git add .; git commit -qm Zeros
         echo more >>zeros; git commit -qam More",
    );
    git.assert_refused(&export, "memory").await;
}

#[tokio::test]
async fn an_object_of_another_tenants_mirror_is_not_found() {
    let git = Embedded::start(Limits::default()).await;
    let other = git.github.add_repository("acme/secrets", Visibility::Private);
    other.write("key.txt", "not yours\n");
    let other = permit(&git.github, &other, Permissions::read(Contents));
    let _warm = git.mirror_of(&other, &[]).await.unwrap();

    let setup = "echo 'not yours' >key.txt; git add .; git commit -qm Borrow";
    let without_blob = "git rev-parse HEAD 'HEAD^{tree}' | git pack-objects -q --stdout";
    let export = git.export(setup, "git rev-parse HEAD", without_blob);
    let refusal = git.check(&export.tip, export.pack.as_slice()).await.unwrap_err();
    assert!(refusal.to_string().contains("did not receive expected object"), "{refusal}");
}

#[tokio::test]
async fn a_push_past_the_limit_waits_for_a_quarantine_to_end() {
    let git = Embedded::start(Limits { pushes: 1, ..Limits::default() }).await;
    let (Export { tip, pack }, mirror) = (git.export_head(COMMIT), git.mirror().await);
    let first = mirror.quarantine(&mut pack.as_slice(), &tip, &[]).await.unwrap();
    let folders = git.object_folders().len();
    let mut pack = pack.as_slice();
    let mut second = mirror.quarantine(&mut pack, &tip, &[]);
    assert!(futures_util::FutureExt::now_or_never(&mut second).is_none());
    assert!(git.object_folders().len() <= folders, "the second push has taken disk");
    drop(first);
    second.await.unwrap();
}

#[tokio::test]
async fn one_organizations_pushes_leave_room_for_anothers() {
    use futures_util::FutureExt;

    let git = Embedded::start(Limits { pushes: 4, ..Limits::default() }).await;
    let (Export { tip, pack }, busy) = (git.export_head(COMMIT), git.mirror().await);
    let check =
        async |mirror: &dyn Mirror| mirror.quarantine(&mut pack.as_slice(), &tip, &[]).await;
    let mut held = Vec::new();
    for _ in 0..3 {
        held.push(check(&*busy).await.unwrap());
    }
    let mut fourth = Box::pin(check(&*busy));
    assert!((&mut fourth).now_or_never().is_none());
    let other = permit(&git.github, &git.repository, Permissions::read(Contents));
    let other = git.mirror_of(&other, &[]).await.unwrap();
    tokio::time::timeout(system_tests::PATIENCE, check(&*other)).await.unwrap().unwrap();
    drop(held);
    fourth.await.unwrap();
}
