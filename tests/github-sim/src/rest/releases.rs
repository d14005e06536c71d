//! Releases and milestones.

use serde_json::Value;

use crate::{
    ReleaseStage,
    http::{Call, Fields, Outcome, Page, Reply},
    world::{Release, World},
};

fn show(world: &World, call: &Call, release: Option<&Release>) -> Outcome {
    Ok(Reply::ok(&world.release_json(call.repo, release.ok_or_else(Reply::not_found)?)))
}

pub(super) fn list(world: &mut World, call: &Call) -> Outcome {
    let releases = world.releases_for(&call.caller, call.repo).rev();
    Ok(Page::of(world, call, releases, |release| world.release_json(call.repo, release)).list())
}

pub(super) fn get(world: &mut World, call: &Call) -> Outcome {
    let id = call.id(0)?;
    show(world, call, world.releases_for(&call.caller, call.repo).find(|found| found.id == id))
}

/// Only drafts are made, since the gateway never publishes a release.
pub(super) fn create(world: &mut World, call: &Call) -> Outcome {
    let fields = call.json()?;
    let flag = |name| fields.field(name, Value::as_bool).map(Option::unwrap_or_default);
    assert!(flag("draft")?, "a release was published");
    let (tag, target) = (fields.required("tag_name")?, fields.text("target_commitish")?);
    if target.is_some_and(|target| world.git(call.repo).resolve(target).is_none()) {
        return Err(Reply::invalid("Release", "target_commitish"));
    }
    let (mut name, mut notes) =
        (fields.text("name")?, fields.text("body")?.unwrap_or_default().to_owned());
    if flag("generate_release_notes")? {
        name = name.or(Some(tag));
        notes.push_str("\n\n**Full Changelog**");
    }
    let release = Release {
        id: world.next_id(),
        tag: tag.into(),
        name: name.unwrap_or_default().into(),
        target: target.map(Into::into),
        is_prerelease: flag("prerelease")?,
        notes,
        stage: ReleaseStage::Draft,
        author: world.actor(&call.caller),
        created_at: world.now(),
        assets: Vec::new(),
    };
    let reply = Reply::created(&world.release_json(call.repo, &release));
    world.repo_mut(call.repo).releases.push(release);
    Ok(reply)
}

pub(super) fn latest(world: &mut World, call: &Call) -> Outcome {
    show(world, call, world.repo(call.repo).latest_release())
}

/// A draft has no tag yet, so nobody finds it here.
pub(super) fn by_tag(world: &mut World, call: &Call) -> Outcome {
    let is_wanted =
        |release: &&Release| release.tag == call.params[0] && release.stage != ReleaseStage::Draft;
    show(world, call, world.repo(call.repo).releases.iter().find(is_wanted))
}

pub(super) fn get_asset(world: &mut World, call: &Call) -> Outcome {
    let id = call.id(0)?;
    let found = (world.releases_for(&call.caller, call.repo))
        .find_map(|release| Some((release, release.assets.iter().find(|asset| asset.id == id)?)));
    let (release, asset) = found.ok_or_else(Reply::not_found)?;
    if call.accepts("application/octet-stream") {
        return Ok(world.redirect_to("assets", "application/octet-stream", asset.content.clone()));
    }
    Ok(Reply::ok(&world.asset_json(call.repo, release, asset)))
}

pub(super) fn list_milestones(world: &mut World, call: &Call) -> Outcome {
    let state = call.choice("state", &["open", "closed", "all"])?;
    let milestones = world.repo(call.repo).milestones.iter().filter(|_| state != "closed");
    Ok(Page::of(world, call, milestones, |found| world.milestone_json(call.repo, found)).list())
}

pub(super) fn get_milestone(world: &mut World, call: &Call) -> Outcome {
    let milestone = world.repo(call.repo).milestone(call.id(0)?).ok_or_else(Reply::not_found)?;
    Ok(Reply::ok(&world.milestone_json(call.repo, milestone)))
}
