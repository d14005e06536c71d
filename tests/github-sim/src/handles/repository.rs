//! A repository: its settings, names and contents.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use bytes::Bytes;
use parking_lot::{MappedMutexGuard, MutexGuard};
use serde_json::json;

use crate::{
    File, GithubSim, Role, Visibility,
    crypto::sha256,
    git::Git,
    world::{self, SharedWorld, World},
};

/// A repository. The handle follows it through renames and transfers.
#[derive(Clone)]
pub struct Repository {
    pub(super) world: SharedWorld,
    pub(super) id: u64,
}

impl GithubSim {
    /// Creates the empty repository `owner/name`, with the default branch `main`. It costs no disk
    /// until it gets a commit. Taking a former name of another repository ends that redirect.
    pub fn add_repository(&self, full_name: &str, visibility: Visibility) -> Repository {
        let (owner, name) = full_name.split_once('/').expect("a repository is named owner/name");
        let mut world = self.world.lock();
        let owner = world.user(owner);
        Repository { world: self.world.clone(), id: world.add_repository(owner, name, visibility) }
    }

    /// The repository that has this name now.
    pub fn repository(&self, full_name: &str) -> Option<Repository> {
        Some(Repository {
            world: self.world.clone(),
            id: self.world.lock().find_repository(full_name)?,
        })
    }
}

impl Repository {
    pub(super) fn state(&self) -> MappedMutexGuard<'_, world::Repository> {
        MutexGuard::map(self.world.lock(), |world| world.repo_mut(self.id))
    }

    fn git(&self) -> Git {
        self.state().git.clone()
    }

    /// GitHub's id.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Its global id, the same in REST and in GraphQL.
    pub fn node_id(&self) -> String {
        crate::shapes::node_id("R", self.id)
    }

    /// Its present `owner/name`.
    pub fn full_name(&self) -> String {
        self.world.lock().full_name(self.id)
    }

    /// The URL that git fetches from and pushes to.
    pub fn clone_url(&self) -> String {
        format!("{}.git", self.world.lock().html_url(self.id))
    }

    /// The name of its default branch.
    pub fn default_branch(&self) -> String {
        self.state().default_branch.clone()
    }

    /// Changes the default branch.
    pub fn set_default_branch(&self, branch: &str) {
        self.git().run(&["symbolic-ref", "HEAD", &format!("refs/heads/{branch}")]);
        self.state().default_branch = branch.into();
    }

    /// Sets its description.
    pub fn set_description(&self, description: &str) {
        self.state().description = Some(description.into());
    }

    /// Makes it private or public.
    pub fn set_visibility(&self, visibility: Visibility) {
        self.state().visibility = visibility;
    }

    /// Archives it: writes get 403.
    pub fn archive(&self) {
        self.state().archived = true;
    }

    /// Protects a branch: only merging a pull request can move it.
    pub fn protect_branch(&self, branch: &str) {
        self.state().protected_branches.insert(branch.into());
    }

    /// Switches off `merge`, `squash` or `rebase`.
    pub fn forbid_merge_method(&self, method: &str) {
        self.state().forbidden_merge_methods.insert(method.into());
    }

    /// Refuses direct merges into a branch. The queue itself is not simulated.
    pub fn require_merge_queue(&self, branch: &str) {
        self.state().branches_with_merge_queue.insert(branch.into());
    }

    /// Refuses unsigned commits on every branch. A pushed commit needs a `gpgsig` header.
    pub fn require_signed_commits(&self) {
        self.state().requires_signatures = true;
    }

    /// Forks it into an account, with the branches that it has now.
    pub fn fork(&self, owner: &str) -> Self {
        let mut world = self.world.lock();
        let (owner, name) = (world.user(owner), world.repo(self.id).name.clone());
        Self { world: self.world.clone(), id: world.fork(self.id, owner, &name) }
    }

    /// Records that it was generated from `template`.
    pub fn set_template(&self, template: &Self) {
        self.state().template = Some(template.id);
    }

    /// Gives a user a role, in place of any that they had.
    pub fn add_collaborator(&self, login: &str, role: Role) {
        let user = self.world.lock().user(login);
        self.state().collaborators.insert(user, role);
    }

    /// Takes a user's role away.
    pub fn remove_collaborator(&self, login: &str) {
        let user = self.world.lock().user(login);
        self.state().collaborators.remove(&user);
    }

    /// Defines a label. `color` is six hex digits.
    pub fn add_label(&self, name: &str, color: &str, description: &str) {
        let mut world = self.world.lock();
        let label = world.label(self.id, name);
        (label.color, label.description) = (color.into(), Some(description.into()));
    }

    /// The names of its labels.
    pub fn labels(&self) -> Vec<String> {
        self.state().labels.iter().map(|label| label.name.clone()).collect()
    }

    /// Gives it a new name under the same owner. The old name redirects.
    pub fn rename(&self, name: &str) {
        let mut world = self.world.lock();
        let repo = world.repo(self.id);
        let (owner, changes) = (repo.owner, json!({"repository": {"name": {"from": repo.name}}}));
        world.name_repository(self.id, owner, name);
        self.announce(&world, "renamed", &changes);
    }

    /// Moves it to another account, out of its installation. The old name redirects.
    pub fn transfer(&self, new_owner: &str) {
        let mut world = self.world.lock();
        self.leave_installation(&world);
        let new_owner = world.user(new_owner);
        let repo = world.repo(self.id);
        let (name, changes) =
            (repo.name.clone(), json!({"owner": {"from": {"user": world.user_json(repo.owner)}}}));
        world.name_repository(self.id, new_owner, &name);
        self.announce(&world, "transferred", &changes);
    }

    /// Deletes it, which frees its name.
    pub fn delete(&self) {
        let mut world = self.world.lock();
        self.leave_installation(&world);
        world.repositories.remove(&self.id);
    }

    fn leave_installation(&self, world: &World) {
        if let Some(installation) = world.installation_covering(self.id) {
            world.announce_repositories(installation.id, &[], &[self.id]);
        }
    }

    fn announce(&self, world: &World, action: &str, changes: &serde_json::Value) {
        if let Some(installation) = world.installation_covering(self.id) {
            let details = json!({"changes": changes, "repository": world.repository_json(self.id)});
            world.announce(installation.id, "repository", action, details);
        }
    }

    /// Commits one file to the default branch, and returns the commit's id.
    pub fn write(&self, path: &str, file: impl Into<File>) -> String {
        self.commit(&self.default_branch(), &format!("Write {path}"), [(path, file)])
    }

    /// Commits files as the repository's owner, and returns the commit's id. A new branch starts
    /// from the default one.
    pub fn commit(
        &self,
        branch: &str,
        message: &str,
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<File>)>,
    ) -> String {
        let author = {
            let world = self.world.lock();
            let owner = &world.accounts[&world.repo(self.id).owner];
            world.login(owner.owners.first().copied().unwrap_or(owner.id)).to_owned()
        };
        self.commit_as(&author, branch, message, files)
    }

    /// The same as [`commit`](Self::commit), by the user with this login.
    pub fn commit_as(
        &self,
        author: &str,
        branch: &str,
        message: &str,
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<File>)>,
    ) -> String {
        let files: Vec<_> =
            files.into_iter().map(|(path, file)| (path.into(), file.into())).collect();
        let mut world = self.world.lock();
        let author = world.user(author);
        world.commit(self.id, branch, author, message, &files)
    }

    /// Creates a branch at a branch, tag or commit, or forces it there.
    pub fn set_branch(&self, branch: &str, target: &str) {
        self.git().set_ref(&format!("refs/heads/{branch}"), target);
        self.world.lock().branch_moved(self.id, branch);
    }

    /// Deletes a branch, which closes its pull requests.
    pub fn delete_branch(&self, branch: &str) {
        self.git().run(&["update-ref", "-d", &format!("refs/heads/{branch}")]);
        self.world.lock().branch_moved(self.id, branch);
    }

    /// Creates a lightweight tag.
    pub fn tag(&self, name: &str, target: &str) {
        self.git().set_ref(&format!("refs/tags/{name}"), target);
    }

    /// Creates an annotated tag, and returns the id of the tag's object.
    pub fn annotated_tag(&self, name: &str, target: &str, message: &str) -> String {
        let tagger = ["-c", "user.name=Tagger", "-c", "user.email=tagger@example.com"];
        self.git().run(&[&tagger[..], &["tag", "-m", message, name, target]].concat());
        self.git().run(&["rev-parse", &format!("refs/tags/{name}")])
    }

    /// Commits a submodule at `path` to the default branch, with its entry in `.gitmodules`.
    pub fn add_submodule(&self, path: &str, url: &str, commit: &str) -> String {
        let entry = format!("[submodule \"{path}\"]\n\tpath = {path}\n\turl = {url}\n");
        self.write_listed(path, File::Submodule(commit.into()), ".gitmodules", &entry)
    }

    /// Stores `content` in LFS, and commits its pointer to the default branch with the line in
    /// `.gitattributes`. Returns the content's SHA-256.
    pub fn write_lfs(&self, path: &str, content: impl Into<Bytes>) -> String {
        let content = content.into();
        let (oid, size) = (hex::encode(sha256(&[&content])), content.len());
        self.state().lfs_objects.insert(oid.clone(), content);
        let pointer =
            format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {size}\n");
        let entry = format!("{path} filter=lfs diff=lfs merge=lfs -text\n");
        self.write_listed(path, pointer.into(), ".gitattributes", &entry);
        oid
    }

    /// Commits a file, and appends `entry` to the file `list`.
    fn write_listed(&self, path: &str, file: File, list: &str, entry: &str) -> String {
        let branch = self.default_branch();
        let mut entries = self.read(&branch, list).unwrap_or_default();
        entries.extend(entry.bytes());
        self.commit(&branch, &format!("Add {path}"), [(path, file), (list, entries.into())])
    }

    /// The commit at a branch.
    pub fn branch(&self, name: &str) -> Option<String> {
        self.git().branch(name)
    }

    /// Every ref, by full name, with its object id.
    pub fn refs(&self) -> BTreeMap<String, String> {
        self.git().refs("refs").into_iter().collect()
    }

    /// The bytes of a file at a branch, tag or commit.
    pub fn read(&self, at: &str, path: &str) -> Option<Vec<u8>> {
        self.git().blob(&format!("{at}:{path}"))
    }

    /// Takes the branches, tags and default branch of a repository on disk, sharing its objects by
    /// hard links where it can. This one must still be empty.
    pub fn import(&self, source: &Path) {
        let default_branch = self.git().clone_from_path(source);
        self.state().default_branch = default_branch;
    }

    /// Where its bare repository is. Pull requests do not follow refs that are changed there.
    pub fn bare_path(&self) -> PathBuf {
        self.git().path().into()
    }
}
