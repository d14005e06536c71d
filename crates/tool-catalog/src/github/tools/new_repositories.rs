//! Creating and forking repositories, as the person who installed the App.

use novo_grants::{
    Login,
    Permission::{Administration, Contents},
    RepositoryId, RepositoryName,
};
use novo_tools::Audience;

use super::repository::{GetRepository, Overview};
use crate::github::{
    api::refused,
    empties::with_dropped,
    paging::items,
    prelude::*,
    proof::{Likeness, same_text},
    targets::{Account, AsPerson, Target},
};

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::write::<CreateRepository, _>(), Entry::write::<ForkRepository, _>()]
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Destination {
    name: RepositoryName,
    is_organization: bool,
}

impl Destination {
    /// The owner is the person unless one is named, and is among `access.owners` either way.
    fn check<T: Target>(
        github: &Github<T>,
        owner: Option<&Login>,
        name: &str,
    ) -> Result<Self, ToolError> {
        let grant = &github.access.grant;
        let person = grant.account().map_err(refused)?;
        let owner = owner.unwrap_or(person);
        grant.check_owner(owner).map_err(refused)?;
        let name = format!("{owner}/{name}").parse().map_err(|_| {
            ToolError::invalid_input(
                "name",
                "use letters, digits, `-`, `_` and `.`, without the owner",
            )
        })?;
        Ok(Self { name, is_organization: owner != person })
    }

    /// The caller can make the verifying read only once an admin has granted the new repository.
    fn planned(self, summary: String, request: WriteRequest) -> Planned<Self> {
        let read = json!({"repository": self.name});
        let (owner, name) = (self.name.owner().to_owned(), self.name.name().to_owned());
        Planned::new(summary, request, self)
            .resolving("owner", owner)
            .resolving("name", name)
            .verified_by::<GetRepository>(read)
    }
}

fn created<T: Target>(github: &Github<T>, verb: &str, new: &Overview<'_>) -> Reply {
    let Overview { repository, private, url, .. } = new;
    let mut text = github.text();
    text.line(format_args!("{verb} {repository}: {url}"));
    text.line("Other tools reach it only if an admin grants it to this agent.");
    text.reply(&json!({"repository": repository, "private": private, "url": url})).at(&**url)
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct CreateRepository {
    name: String,
    owner: Option<Login>,
    #[serde(default)]
    description: String,
    #[serde(default = "yes")]
    private: bool,
}

fn yes() -> bool {
    true
}

impl Tool for CreateRepository {
    const NAME: &str = "github_create_repository";
    const DESCRIPTION: &str =
        "Create a repository with a README: by default private, and the connected person's.";
    const PERMISSIONS: Permissions = Permissions::write(Administration);
}

impl WriteTool<Account> for CreateRepository {
    type Facts = Destination;

    const REPEAT: Repeat = Repeat::Duplicates;

    fn audience(&self, _: &Account) -> Audience {
        if self.private { Audience::Private } else { Audience::Public }
    }

    async fn plan(&self, github: &Github<Account>) -> Result<Planned<Destination>, ToolError> {
        let new = Destination::check(github, self.owner.as_ref(), &self.name)?;
        let owner = if new.is_organization {
            Route::root().at("orgs").named("owner", new.name.owner())?
        } else {
            Route::root().at("user")
        };
        // A first commit gives it a default branch, which agents may branch from but not create.
        let fields = json!({
            "name": new.name.name(),
            "description": self.description,
            "private": self.private,
            "auto_init": true,
        });
        let kind = if self.private { "private" } else { "public" };
        let summary =
            format!("Create the {kind} repository {} as {}", new.name, github.author().await?);
        Ok(new.planned(summary, owner.at("repos").send(Method::Post, &fields)).creating())
    }

    fn reply(&self, github: &Github<Account>, _: &Destination, response: &Response) -> Receipt {
        Ok(created(github, "Created", &response.json()?))
    }

    async fn prove(&self, github: &Github<Account>, new: &Destination, sent: Timestamp) -> Proof {
        let Some(response) = github.find(&Route::new_repository(&new.name).get()).await? else {
            return Ok(Finding::Inconclusive(
                "no such repository is visible, but the App may lack access to it",
            ));
        };
        let (found, marker): (Overview<'_>, _) =
            (response.json()?, github.marker(sent, &response).await?);
        // GitHub does not say who made a repository, so the rest must agree.
        let is_same =
            found.private == self.private && same_text(&self.description, &found.description);
        let ours = (Likeness::of(is_same, true), created(github, "Created", &found));
        Ok(marker.found(marker.precedes(&found.created_at).then_some(ours)))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct ForkRepository {
    owner: Option<Login>,
    name: Option<String>,
}

impl Tool for ForkRepository {
    const NAME: &str = "github_fork_repository";
    const DESCRIPTION: &str = "Fork a repository to `owner`, by default the connected person.";
    const PERMISSIONS: Permissions = Permissions::write(Administration).and_read(Contents);
}

impl WriteTool<AsPerson> for ForkRepository {
    type Facts = Destination;

    const REPEAT: Repeat = Repeat::Duplicates;

    async fn plan(&self, github: &Github<AsPerson>) -> Result<Planned<Destination>, ToolError> {
        let source = &github.target.0.name;
        let name = self.name.as_deref().unwrap_or(source.name());
        let new = Destination::check(github, self.owner.as_ref(), name)?;
        let mut fields = json!({"name": new.name.name()});
        if new.is_organization {
            fields["organization"] = new.name.owner().into();
        }
        let summary = format!("Fork {source} to {} as {}", new.name, github.author().await?);
        let request = Route::repository(&github.target.0).at("forks").send(Method::Post, &fields);
        Ok(new.planned(summary, request))
    }

    fn reply(&self, github: &Github<AsPerson>, new: &Destination, response: &Response) -> Receipt {
        let fork: Overview<'_> = response.json()?;
        // An account has one fork of a repository, and that keeps its name.
        let is_misnamed =
            self.name.is_some() && !fork.repository.eq_ignore_ascii_case(new.name.as_str());
        let dropped = is_misnamed.then(|| format!("name {}", new.name.name()));
        Ok(with_dropped(created(github, "Forked to", &fork), dropped.as_slice()))
    }

    /// An account has one fork of a repository, and GitHub may have given it another name.
    async fn prove(&self, github: &Github<AsPerson>, new: &Destination, _: Timestamp) -> Proof {
        #[derive(Deserialize)]
        struct Lineage {
            parent: Option<Parent>,
        }
        #[derive(Deserialize)]
        struct Parent {
            id: RepositoryId,
        }
        // A much-forked repository's list is too long to read.
        if let Some(found) = github.find(&Route::new_repository(&new.name).get()).await?
            && found.json::<Lineage>()?.parent.is_some_and(|parent| parent.id == github.target.0.id)
        {
            return Ok(Finding::InEffect(created(github, "Forked to", &found.json()?)));
        }
        let list = Route::repository(&github.target.0).at("forks").get();
        let pages = github.all_pages(&list).await?;
        let fork = items::<Overview<'_>>(&pages)?.into_iter().find(|fork| {
            fork.repository
                .split('/')
                .next()
                .is_some_and(|owner| owner.eq_ignore_ascii_case(new.name.owner()))
        });
        Ok(fork
            .map_or(Finding::Absent, |fork| Finding::InEffect(created(github, "Forked to", &fork))))
    }
}
