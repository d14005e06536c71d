//! Releases and milestones.

use crate::{
    ReleaseStage,
    http::{Call, Outcome, Page, Reply},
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
