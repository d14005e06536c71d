//! Pull requests.

use super::issues::in_order;
use crate::{
    http::{Call, Outcome, Page},
    world::World,
};

pub(super) fn list(world: &mut World, call: &Call) -> Outcome {
    let sort = call.choice("sort", &["created", "updated", "popularity", "long-running"])?;
    let (head, base) = (call.query("head"), call.query("base"));
    // Without its `owner:` part, the filter is ignored.
    let head = head.as_ref().and_then(|head| head.split_once(':'));
    let issues = in_order(world, call, sort, sort == "created")?;
    let pulls = issues.into_iter().filter_map(|issue| Some((issue, issue.pull.as_ref()?))).filter(
        |(_, pull)| {
            base.as_ref().is_none_or(|base| *base == pull.base)
                && head.is_none_or(|(owner, branch)| {
                    world.login(pull.head_owner).eq_ignore_ascii_case(owner) && branch == pull.head
                })
        },
    );
    Ok(Page::of(world, call, pulls, |(issue, pull)| world.pull_json(issue, pull)).list())
}
