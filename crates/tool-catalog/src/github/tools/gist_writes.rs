//! Writing gists as the person who installed the App.

use futures_util::future::try_join_all;
use serde_json::Map;

use super::{
    comments::{self, Comment},
    gists::{GetGist, Gist, GistId, ListGistComments, ListGists, PERMISSIONS},
};
use crate::github::{
    arguments::require_text,
    context::{self, MAX_PARALLEL_READS},
    paging::items,
    prelude::*,
    proof::{Likeness, Revision, same_if_sent, same_text},
    targets::Account,
};

type Github = context::Github<Account>;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::write::<CreateGist, _>(),
        Entry::write::<UpdateGist, _>(),
        Entry::write::<DeleteGist, _>(),
        Entry::write::<CommentGist, _>(),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct NewFile {
    path: String,
    content: String,
}

/// The files in GitHub's form, where null deletes one.
fn file_fields(files: &[NewFile], deletions: &[String]) -> Result<Map<String, Value>, ToolError> {
    // GitHub takes a blank file for a deletion.
    files.iter().try_for_each(|file| require_text("content", &file.content))?;
    let writes = files.iter().map(|file| (file.path.clone(), json!({"content": file.content})));
    let fields: Map<_, _> =
        writes.chain(deletions.iter().map(|path| (path.clone(), Value::Null))).collect();
    let is_unfit = |name: &String| name.trim().is_empty() || name.contains('/');
    if fields.len() < files.len() + deletions.len() || fields.keys().any(is_unfit) {
        return Err(ToolError::invalid_input(
            "path",
            "give each file a name of its own, without `/`",
        ));
    }
    Ok(fields)
}

fn has_files(gist: &Gist<'_>, files: &[NewFile]) -> bool {
    files.iter().all(|sent| {
        gist.files.get(&sent.path).is_some_and(|found| {
            same_text(&sent.content, &found.content)
                || (found.truncated && sent.content.starts_with(&*found.content))
        })
    })
}

fn revision(gist: &Gist<'_>) -> Revision {
    Revision::of(&(gist, gist.files.values().map(|file| &file.content).collect::<Vec<_>>()))
}

/// The gist as it was before the write.
#[derive(Serialize, Deserialize)]
struct Before {
    url: String,
    revision: Revision,
}

/// Shows the approver which gist is meant. Having seen it also gives a later 404 its meaning.
async fn plan_on(
    github: &Github,
    id: &GistId,
    verb: &str,
    request: WriteRequest,
) -> Result<Planned<Before>, ToolError> {
    let response = id.read(github).await?;
    let gist: Gist<'_> = response.json()?;
    let summary = format!("{verb} gist {} as {}", id.0, github.author().await?);
    let before = Before { url: gist.url.to_string(), revision: revision(&gist) };
    // An edit or a deletion destroys what the gist holds, while a comment leaves it alone.
    let is_comment = request.method == Method::Post;
    let planned =
        Planned::new(summary, request, before).verified_by::<GetGist>(json!({"gistId": id}));
    Ok(if is_comment { planned.noting("gist", &gist) } else { planned.showing("gist", &gist) })
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct CreateGist {
    files: Vec<NewFile>,
    #[serde(default)]
    description: String,
    #[serde(default)]
    public: bool,
}

impl Tool for CreateGist {
    const NAME: &str = "github_create_gist";
    const DESCRIPTION: &str = "Create a gist. Even a secret one is open to whoever has its link.";
    const PERMISSIONS: Permissions = PERMISSIONS;
}

impl CreateGist {
    /// Reads a listed gist, since a list leaves out the files' content.
    async fn compare(
        &self,
        github: &Github,
        gist: &Gist<'_>,
    ) -> Result<(Likeness, Reply), ToolError> {
        let response = GistId(gist.id.to_string()).read(github).await?;
        let is_same = gist.public == self.public
            && same_text(&self.description, &gist.description)
            && gist.files.len() == self.files.len()
            && has_files(&response.json()?, &self.files);
        let likeness = Likeness::of(is_same, *gist.updated_at != *gist.created_at);
        Ok((likeness, gist.written(github, "Created")))
    }
}

impl WriteTool<Account> for CreateGist {
    type Facts = ();

    const REPEAT: Repeat = Repeat::Duplicates;

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        if self.files.is_empty() {
            return Err(ToolError::invalid_input("files", "give at least one"));
        }
        let files = file_fields(&self.files, &[])?;
        let fields =
            json!({"description": self.description, "public": self.public, "files": files});
        let kind = if self.public { "public" } else { "secret" };
        let summary = format!("Create a {kind} gist as {}", github.author().await?);
        let request = Route::root().at("gists").send(Method::Post, &fields);
        Ok(Planned::new(summary, request, ()).creating().verified_by::<ListGists>(json!({})))
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Receipt {
        Ok(response.json::<Gist<'_>>()?.written(github, "Created"))
    }

    async fn prove(&self, github: &Github, (): &(), sent: Timestamp) -> Proof {
        let (pages, marker) = github.changed_since(Route::root().at("gists").get(), sent).await?;
        let mut likely = items::<Gist<'_>>(&pages)?;
        likely.retain(|gist| marker.fits(&gist.owner, &gist.created_at));
        likely.sort_by(|a, b| a.created_at.cmp(&b.created_at));
        let mut ours = Vec::new();
        for batch in likely.chunks(MAX_PARALLEL_READS) {
            ours.extend(try_join_all(batch.iter().map(|gist| self.compare(github, gist))).await?);
        }
        Ok(marker.found(ours))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct UpdateGist {
    gist_id: GistId,
    #[serde(default)]
    files: Vec<NewFile>,
    #[serde(default)]
    deletions: Vec<String>,
    description: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    clear: Vec<Clearable>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Clearable {
    Description,
}

impl UpdateGist {
    fn description(&self) -> Option<&str> {
        self.description.as_deref().or(self.clear.first().map(|_| ""))
    }
}

impl Tool for UpdateGist {
    const NAME: &str = "github_update_gist";
    const DESCRIPTION: &str = "Write or delete files of a gist, keeping its others.";
    const PERMISSIONS: Permissions = PERMISSIONS;
    const EMPTIABLE: &[&str] = &["description"];
}

impl WriteTool<Account> for UpdateGist {
    type Facts = Before;

    const REPEAT: Repeat = Repeat::SetsState;

    async fn plan(&self, github: &Github) -> Result<Planned<Before>, ToolError> {
        let files = file_fields(&self.files, &self.deletions)?;
        if self.description.is_some() && !self.clear.is_empty() {
            return Err(ToolError::invalid_input("description", "set it or `clear` it, not both"));
        }
        let fields = match self.description() {
            Some(description) => json!({"files": files, "description": description}),
            None if files.is_empty() => {
                return Err(ToolError::invalid_input("files", "give this or another change"));
            }
            None => json!({"files": files}),
        };
        let request = self.gist_id.route()?.send(Method::Patch, &fields);
        plan_on(github, &self.gist_id, "Edit", request).await
    }

    fn reply(&self, github: &Github, _: &Before, response: &Response) -> Receipt {
        Ok(github.sent_empty.noted(response.json::<Gist<'_>>()?.written(github, "Updated")))
    }

    async fn prove(&self, github: &Github, before: &Before, _: Timestamp) -> Proof {
        let response = self.gist_id.read(github).await?;
        let gist: Gist<'_> = response.json()?;
        let holds = has_files(&gist, &self.files)
            && !self.deletions.iter().any(|path| gist.files.contains_key(path))
            && same_if_sent(self.description(), &gist.description);
        Ok(Finding::of_edit(holds, revision(&gist) == before.revision, || {
            gist.written(github, "Updated")
        }))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DeleteGist {
    gist_id: GistId,
}

impl Tool for DeleteGist {
    const NAME: &str = "github_delete_gist";
    const DESCRIPTION: &str = "Delete a gist for good.";
    const PERMISSIONS: Permissions = PERMISSIONS;
}

impl DeleteGist {
    fn deleted(&self, github: &Github, Before { url, .. }: &Before) -> Reply {
        let mut text = github.text();
        text.line(format_args!("Deleted gist {}", self.gist_id.0));
        text.reply(&json!({"gistId": self.gist_id, "deleted": true})).at(url)
    }
}

impl WriteTool<Account> for DeleteGist {
    type Facts = Before;

    const REPEAT: Repeat = Repeat::Duplicates;

    async fn plan(&self, github: &Github) -> Result<Planned<Before>, ToolError> {
        let request = self.gist_id.route()?.send_empty(Method::Delete);
        plan_on(github, &self.gist_id, "Delete", request).await
    }

    fn reply(&self, github: &Github, before: &Before, _: &Response) -> Receipt {
        Ok(self.deleted(github, before))
    }

    async fn prove(&self, github: &Github, before: &Before, _: Timestamp) -> Proof {
        let is_gone = github.find(&self.gist_id.route()?.get()).await?.is_none();
        Ok(Finding::of_state(is_gone, || self.deleted(github, before)))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CommentGist {
    gist_id: GistId,
    body: String,
}

impl Tool for CommentGist {
    const NAME: &str = "github_comment_gist";
    const DESCRIPTION: &str = "Comment on a gist, in Markdown.";
    const PERMISSIONS: Permissions = PERMISSIONS;
}

impl Before {
    fn commented(&self, github: &Github, comment: &Comment<'_>) -> Reply {
        comment.posted_at(github, &format!("{}#gistcomment-{}", self.url, comment.id))
    }
}

impl WriteTool<Account> for CommentGist {
    type Facts = Before;

    const REPEAT: Repeat = Repeat::Duplicates;

    async fn plan(&self, github: &Github) -> Result<Planned<Before>, ToolError> {
        require_text("body", &self.body)?;
        let route = self.gist_id.route()?.at("comments");
        let request = route.send(Method::Post, &json!({"body": self.body}));
        let planned = plan_on(github, &self.gist_id, "Comment on", request).await?;
        Ok(planned.creating().verified_by::<ListGistComments>(json!({"gistId": self.gist_id})))
    }

    fn reply(&self, github: &Github, before: &Before, response: &Response) -> Receipt {
        Ok(before.commented(github, &response.json()?))
    }

    async fn prove(&self, github: &Github, before: &Before, sent: Timestamp) -> Proof {
        let list = self.gist_id.route()?.at("comments").get();
        let (pages, marker) = github.marked_pages(list, sent).await?;
        let reply = |comment: &Comment<'_>| before.commented(github, comment);
        Ok(comments::find_sent(&items(&pages)?, &marker, &self.body, reply))
    }
}
