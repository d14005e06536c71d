//! Users, the App and its installations.

use serde_json::{Value, json};

use super::{merge, node_id, time, with_all, with_urls};
use crate::{
    http::encode_segment,
    world::{Account, Installation, World},
};

const USER_URLS: &str = "followers following=following{/other_user} gists=gists{/gist_id} \
     starred=starred{/owner}{/repo} subscriptions organizations=orgs repos events=events{/privacy} received_events";

impl World {
    pub(crate) fn user_json(&self, id: u64) -> Value {
        let Account { login, kind, .. } = &self.accounts[&id];
        let segment = encode_segment(login);
        let url = format!("{}/users/{segment}", self.urls.api);
        let user = json!({
            "login": login,
            "id": id,
            "node_id": node_id("U", id),
            "avatar_url": format!("{}/avatars/u/{id}", self.urls.downloads),
            "gravatar_id": "",
            "url": url,
            "html_url": format!("{}/{segment}", self.urls.web),
            "type": format!("{kind:?}"),
            "user_view_type": "public",
            "site_admin": false,
        });
        with_urls(user, &url, USER_URLS)
    }

    pub(crate) fn users_json(&self, ids: &[u64]) -> Value {
        ids.iter().map(|&id| self.user_json(id)).collect()
    }

    pub(crate) fn profile_json(&self, id: u64) -> Value {
        let profile = with_all(
            self.user_json(id),
            "name company blog location email hireable bio",
            Value::Null,
        );
        let profile = with_all(profile, "public_repos public_gists followers following", 0);
        with_all(profile, "created_at updated_at", time(self.started_at))
    }

    pub(crate) fn app_json(&self) -> Value {
        let app = &self.app.credentials;
        let url = format!("{}/apps/{}", self.urls.web, app.slug);
        let described = json!({
            "id": app.id,
            "slug": app.slug,
            "node_id": node_id("A", app.id),
            "client_id": app.client_id,
            "owner": self.user_json(self.app.owner),
            "name": app.slug,
            "description": null,
            "external_url": url,
            "html_url": url,
            "permissions": self.app.permissions.to_json(),
            "events": ["repository"],
        });
        with_all(described, "created_at updated_at", time(self.started_at))
    }

    /// The `performed_via_github_app` of something that `author` made.
    pub(crate) fn via_app_json(&self, author: u64) -> Value {
        if author == self.app.bot { self.app_json() } else { Value::Null }
    }

    pub(crate) fn installation_json(&self, installation: &Installation) -> Value {
        let Installation { id, account, .. } = *installation;
        let (api, app) = (&self.urls.api, &self.app.credentials);
        // GitHub's description demands the fields of a user and of an enterprise at once.
        let holder = with_all(self.user_json(account), "name slug", self.login(account));
        let described = json!({
            "id": id,
            "account": with_all(holder, "created_at updated_at", time(self.started_at)),
            "repository_selection": installation.selection.name(),
            "access_tokens_url": format!("{api}/app/installations/{id}/access_tokens"),
            "repositories_url": format!("{api}/installation/repositories"),
            "html_url": format!("{}/settings/installations/{id}", self.urls.web),
            "app_id": app.id,
            "app_slug": app.slug,
            "client_id": app.client_id,
            "target_id": account,
            "target_type": format!("{:?}", self.accounts[&account].kind),
            "permissions": installation.permissions.to_json(),
            "events": ["repository"],
            "single_file_name": null,
        });
        let suspension = json!({
            "suspended_at": installation.suspended_at.map(time),
            "suspended_by": installation.suspended_at.map(|_| self.user_json(installation.installer)),
        });
        with_all(
            merge(described, suspension),
            "created_at updated_at",
            time(installation.created_at),
        )
    }
}
