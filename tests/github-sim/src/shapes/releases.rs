//! Releases and milestones.

use serde_json::{Value, json};

use super::{node_id, time, with_all, with_urls};
use crate::{
    ReleaseStage,
    http::{encode_path, encode_segment},
    world::{Attachment, Milestone, Release, World},
};

impl World {
    pub(crate) fn release_json(&self, repo: u64, release: &Release) -> Value {
        let (api, tag) = (self.api_url(repo), encode_path(&release.tag));
        let url = format!("{api}/releases/{}", release.id);
        let is_draft = release.stage == ReleaseStage::Draft;
        let assets = release.assets.iter().map(|asset| self.asset_json(repo, release, asset));
        let json = json!({
            "id": release.id,
            "node_id": node_id("RE", release.id),
            "url": url,
            "html_url": format!("{}/releases/tag/{tag}", self.html_url(repo)),
            "tarball_url": format!("{api}/tarball/{tag}"),
            "zipball_url": format!("{api}/zipball/{tag}"),
            "tag_name": release.tag,
            "name": release.name,
            "target_commitish": release.target.as_ref().unwrap_or(&self.repo(repo).default_branch),
            "body": release.notes,
            "draft": is_draft,
            "prerelease": release.is_prerelease,
            "immutable": false,
            "author": self.user_json(release.author),
            "created_at": time(release.created_at),
            "published_at": (!is_draft).then(|| time(release.created_at)),
            "assets": assets.collect::<Value>(),
        });

        with_urls(json, &url, "assets upload=assets{?name,label}")
    }

    pub(crate) fn asset_json(&self, repo: u64, release: &Release, asset: &Attachment) -> Value {
        let (tag, name) = (encode_path(&release.tag), encode_segment(&asset.name));
        let json = json!({
            "id": asset.id,
            "node_id": node_id("RA", asset.id),
            "url": format!("{}/releases/assets/{}", self.api_url(repo), asset.id),
            "browser_download_url": format!("{}/releases/download/{tag}/{name}", self.html_url(repo)),
            "name": asset.name,
            "label": null,
            "digest": null,
            "state": "uploaded",
            "content_type": "application/octet-stream",
            "size": asset.content.len(),
            "download_count": 0,
            "uploader": self.user_json(release.author),
        });
        with_all(json, "created_at updated_at", time(release.created_at))
    }

    pub(crate) fn milestone_html_url(&self, repo: u64, milestone: &Milestone) -> String {
        format!("{}/milestone/{}", self.html_url(repo), milestone.number)
    }

    pub(crate) fn milestone_json(&self, repo: u64, milestone: &Milestone) -> Value {
        let url = format!("{}/milestones/{}", self.api_url(repo), milestone.number);
        let count = |state| {
            let issues = self.repo(repo).issues.values().filter(|issue| issue.state() == state);
            issues.filter(|issue| issue.milestone == Some(milestone.number)).count()
        };
        let json = json!({
            "id": milestone.id,
            "node_id": node_id("MI", milestone.id),
            "number": milestone.number,
            "title": milestone.title,
            "state": "open",
            "url": url,
            "html_url": self.milestone_html_url(repo, milestone),
            "open_issues": count("open"),
            "closed_issues": count("closed"),
        });
        let json = with_all(json, "description creator due_on closed_at", Value::Null);
        with_all(
            with_urls(json, &url, "labels"),
            "created_at updated_at",
            time(milestone.created_at),
        )
    }
}
