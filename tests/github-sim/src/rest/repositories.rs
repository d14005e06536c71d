//! Reading repositories.

use crate::{
    http::{Call, Outcome, Reply},
    world::World,
};

#[expect(clippy::unnecessary_wraps, reason = "every handler has one signature")]
pub(super) fn get(world: &mut World, call: &Call) -> Outcome {
    let role = world.role(world.actor(&call.caller), call.repo);
    Ok(Reply::ok(&world.full_repository_json(call.repo, role)))
}
