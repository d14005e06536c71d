//! Git LFS's batch API, for downloads.

use serde_json::{Value, json};

use crate::{
    LoggedRequest,
    http::{Outcome, Reply},
    shapes::merge,
    smart_http,
    world::World,
};

const MEDIA_TYPE: &str = "application/vnd.git-lfs+json";
const MAX_OBJECTS: usize = 100;

fn reply(status: u16, body: &Value) -> Reply {
    Reply::json(status, body).header("content-type", MEDIA_TYPE)
}

fn refuse(status: u16, message: &str) -> Reply {
    reply(status, &json!({"message": message}))
}

pub(super) fn batch(world: &mut World, request: &LoggedRequest) -> Outcome {
    let name = smart_http::repository_before(&request.path, "info/lfs/objects/batch");
    let name = name.filter(|_| request.method == "POST").ok_or_else(Reply::not_found)?;
    if !request.header("accept").is_some_and(|accept| accept.contains(MEDIA_TYPE)) {
        return Err(refuse(406, "Not Acceptable"));
    }
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let is_upload = body["operation"] == "upload";
    let permission = if is_upload { "contents:write" } else { "contents:read" };
    let (_, repo) = smart_http::authorize(world, request, &name, permission)?;
    if is_upload {
        return Err(refuse(501, "The simulator takes no uploads."));
    }
    let objects = body["objects"].as_array().filter(|_| body["operation"] == "download");
    let objects = objects.ok_or_else(|| refuse(422, "Validation Failed"))?;
    if objects.len() > MAX_OBJECTS {
        return Err(refuse(413, "More than 100 objects specified."));
    }
    let objects: Value = objects.iter().map(|object| describe(world, repo, object)).collect();
    Ok(reply(200, &json!({"objects": objects})))
}

fn describe(world: &mut World, repo: u64, wanted: &Value) -> Value {
    let content = wanted["oid"].as_str().and_then(|oid| world.repo(repo).lfs_objects.get(oid));
    let answer = match content.filter(|content| wanted["size"] == content.len()).cloned() {
        Some(content) => {
            let href = world.offer("lfs", "application/octet-stream", content);
            json!({"actions": {"download": {"href": href}}})
        }
        None => json!({"error": {"code": 404, "message": "Object does not exist on the server"}}),
    };
    merge(json!({"oid": wanted["oid"], "size": wanted["size"]}), answer)
}
