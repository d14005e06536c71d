//! Committing without a checkout. Neither route names an author, so GitHub signs the commit.

use novo_grants::Permission::Contents;

use super::{
    branches::conflict_as_head_moved,
    changes::{Change, Checked, path_fault},
    commits::Parent,
    contents::GetFileContent,
    expected::{Expected, headline},
    trees::Kind,
};
use crate::github::{
    arguments::{Encoding, FilePath, require_text},
    prelude::*,
};

const CREATE_COMMIT: &str = "mutation($input: CreateCommitOnBranchInput!) {
  payload: createCommitOnBranch(input: $input) { commit { sha: oid html_url: url } }
}";

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::write::<CreateOrUpdateFile, _>(), Entry::write::<CommitFiles, _>()]
}

#[derive(Deserialize)]
struct Committed<'a> {
    #[serde(borrow)]
    commit: NewCommit<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct NewCommit<'a> {
    sha: Str<'a>,
    html_url: Maybe<'a>,
    parents: Many<Parent<'a>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct CreateOrUpdateFile {
    branch: String,
    path: FilePath,
    content: String,
    #[serde(default)]
    encoding: Encoding,
    message: String,
    sha: Option<String>,
}

impl Tool for CreateOrUpdateFile {
    const NAME: &str = "github_create_or_update_file";
    const DESCRIPTION: &str = "Commit one whole file to a branch that you created. To replace a \
                               file, pass the `sha` from reading it.";
    const PERMISSIONS: Permissions = Permissions::write(Contents);
}

impl CreateOrUpdateFile {
    fn check_sha(&self, current: Option<&str>) -> Result<(), ToolError> {
        let read = GetFileContent::NAME;
        match (self.sha.as_deref().map(str::trim), current) {
            (None, None) => Ok(()),
            (Some(given), Some(current)) if given.eq_ignore_ascii_case(current) => Ok(()),
            (None, Some(_)) => {
                let message = format!("the file exists. Read it with {read} and pass its sha");
                Err(ToolError::invalid_input("sha", message))
            }
            (Some(_), None) => {
                Err(ToolError::invalid_input("sha", "the branch has no such file. Leave this out"))
            }
            (Some(_), Some(_)) => {
                let message = format!(
                    "the file on this branch is no longer the one with that `sha`. Read it again \
                     with {read}, and redo the edit"
                );
                Err(ToolError::new(ErrorCode::HeadMoved, message))
            }
        }
    }
}

impl WriteTool for CreateOrUpdateFile {
    type Facts = Expected;

    const REPEAT: Repeat = Repeat::SetsState;

    fn branch(&self) -> Option<&str> {
        Some(&self.branch)
    }

    async fn plan(&self, github: &Github) -> Result<Planned<Expected>, ToolError> {
        require_text("message", &self.message)?;
        let changes = vec![Change::write(&self.path, &self.content, self.encoding)?];
        let checked = Checked::new(github, &self.branch, changes).await?;
        let current = checked.before(&self.path).map(|node| node.sha.as_str());
        self.check_sha(current)?;
        let content = checked.changes[0].base64();
        let mut fields =
            json!({"branch": checked.branch, "message": self.message, "content": content});
        if let Some(sha) = current {
            fields["sha"] = sha.into();
        }
        let route = github.route().at("contents").nested("path", &self.path)?;
        let Self { branch, path, content, encoding, message, .. } = self;
        let files = [json!({"path": path, "content": content, "encoding": encoding})];
        let commit = json!({"branch": branch, "message": message, "files": files, "deletions": []});
        Ok(checked
            .planned(github, route.send(Method::Put, &fields))
            .doing([job::<CommitFiles>(commit)]))
    }

    fn reply(&self, github: &Github, expected: &Expected, response: &Response) -> Receipt {
        let Committed { commit } = response.json()?;
        let parent = commit.parents.first().map_or("", |parent| &parent.sha);
        Ok(expected.reply(github, &commit.sha, parent, &commit.html_url))
    }

    async fn prove(&self, github: &Github, expected: &Expected, _: Timestamp) -> Proof {
        expected.prove(github, &self.message).await
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct NewFile {
    path: FilePath,
    content: String,
    #[serde(default)]
    encoding: Encoding,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct CommitFiles {
    branch: String,
    message: String,
    #[serde(default)]
    files: Vec<NewFile>,
    #[serde(default)]
    deletions: Vec<FilePath>,
}

impl Tool for CommitFiles {
    const NAME: &str = "github_commit_files";
    const DESCRIPTION: &str =
        "Write and delete several whole files in one commit, on a branch that you created.";
    const PERMISSIONS: Permissions = Permissions::write(Contents);
    const OFFER: Offer = Offer::Extended;
}

impl WriteTool for CommitFiles {
    type Facts = Expected;

    const REPEAT: Repeat = Repeat::SetsState;

    fn branch(&self) -> Option<&str> {
        Some(&self.branch)
    }

    async fn plan(&self, github: &Github) -> Result<Planned<Expected>, ToolError> {
        require_text("message", &self.message)?;
        let writes =
            self.files.iter().map(|file| Change::write(&file.path, &file.content, file.encoding));
        let deletions = self.deletions.iter().cloned().map(|path| Ok(Change { path, bytes: None }));
        let changes = writes.chain(deletions).collect::<Result<Vec<_>, _>>()?;
        let checked = Checked::new(github, &self.branch, changes).await?;
        // This route takes no file mode.
        let is_executable =
            |path| checked.before(path).is_some_and(|old| old.kind == Kind::Executable);
        if let Some(file) = self.files.iter().find(|file| is_executable(&file.path)) {
            let fault = format!("is executable. To keep that, use {}", CreateOrUpdateFile::NAME);
            return Err(path_fault(&file.path, &fault));
        }

        let (additions, deletions) = checked.changes.split_at(self.files.len());
        let additions =
            additions.iter().map(|file| json!({"path": file.path, "contents": file.base64()}));
        let deletions = deletions.iter().map(|file| json!({"path": file.path}));
        let headline = headline(&self.message);
        let input = json!({
            "branch": {"repositoryNameWithOwner": github.name(), "branchName": checked.branch},
            "expectedHeadOid": checked.tip,
            "message": {"headline": headline, "body": self.message.trim()[headline.len()..].trim_start()},
            "fileChanges": {
                "additions": additions.collect::<Vec<_>>(),
                "deletions": deletions.collect::<Vec<_>>(),
            },
        });
        let request = WriteRequest::graphql(CREATE_COMMIT, &json!({"input": input}));
        // No file's `sha` ties the approved diff to what it replaces, so the tip does.
        let pinned = Some(checked.tip.to_string());
        let writes = self.files.iter().map(|file| json!(file));
        let deletions = self
            .deletions
            .iter()
            .map(|path| json!({"path": path, "content": "", "encoding": Encoding::Utf8}));
        let jobs = writes.chain(deletions).map(|mut input| {
            input["branch"] = json!(self.branch);
            input["message"] = json!(self.message);
            job::<CreateOrUpdateFile>(input)
        });
        Ok(Planned { pinned, ..checked.planned(github, request) }.doing(jobs))
    }

    fn reply(&self, github: &Github, expected: &Expected, response: &Response) -> Receipt {
        let Committed { commit } = response.payload()?;
        Ok(expected.reply(github, &commit.sha, expected.parent.as_str(), &commit.html_url))
    }

    fn explain(&self, error: GithubError) -> ToolError {
        conflict_as_head_moved(error)
    }

    async fn prove(&self, github: &Github, expected: &Expected, _: Timestamp) -> Proof {
        expected.prove(github, &self.message).await
    }
}
