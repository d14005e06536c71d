//! Gists, which only user tokens reach.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::users::require_user;
use crate::{
    http::{Call, Fields, Outcome, Page, Reply, encode_segment},
    shapes::{merge, time, with_all, with_urls},
    world::{Comment, Gist, World},
};

const MAX_INLINE_BYTES: usize = 1024 * 1024;
const MAX_LISTED_FILES: usize = 300;

fn require_writer(world: &World, call: &Call) -> Outcome<u64> {
    let user = require_user(call)?;
    if world.app.permissions.allows("gists:write") {
        Ok(user)
    } else {
        Err(Reply::not_accessible())
    }
}

/// Knowing a secret gist's id is enough to read it.
fn find<'a>(world: &'a World, call: &Call) -> Outcome<&'a Gist> {
    require_user(call)?;
    world.gists.get(&call.params[0]).ok_or_else(Reply::not_found)
}

fn find_own<'a>(world: &'a World, call: &Call) -> Outcome<&'a Gist> {
    let user = require_writer(world, call)?;
    Some(find(world, call)?).filter(|gist| gist.owner == user).ok_or_else(Reply::not_found)
}

fn listed_json(world: &World, gist: &Gist) -> Value {
    let (url, html_url) = (
        format!("{}/gists/{}", world.urls.api, gist.id),
        format!("{}/gist/{}", world.urls.web, gist.id),
    );
    let files = gist.files.iter().take(MAX_LISTED_FILES).map(|(name, text)| {
        let raw_url = format!("{}/gist/{}/raw/{}", world.urls.downloads, gist.id, encode_segment(name));
        (name, json!({"filename": name, "type": "text/plain", "language": "Text", "raw_url": raw_url, "size": text.len()}))
    });
    let json = json!({
        "id": gist.id,
        "node_id": format!("G_{}", gist.id),
        "url": url,
        "html_url": html_url,
        "public": gist.public,
        "description": gist.description,
        "files": files.collect::<Value>(),
        "truncated": gist.files.len() > MAX_LISTED_FILES,
        "comments": gist.comments.len(),
        "owner": world.user_json(gist.owner),
        "user": null,
        "created_at": time(gist.created_at),
        "updated_at": time(gist.updated_at),
    });
    with_all(
        with_urls(json, &url, "forks commits comments"),
        "git_pull_url git_push_url",
        format!("{html_url}.git"),
    )
}

fn full_json(world: &World, gist: &Gist) -> Value {
    let mut json = listed_json(world, gist);
    for (name, text) in gist.files.iter().take(MAX_LISTED_FILES) {
        let shown = &text[..text.floor_char_boundary(MAX_INLINE_BYTES)];
        let content =
            json!({"content": shown, "truncated": shown.len() < text.len(), "encoding": "utf-8"});
        json["files"][name] = merge(json["files"][name].take(), content);
    }
    json
}

fn comment_json(world: &World, gist: &Gist, comment: &Comment) -> Value {
    let association = if comment.author == gist.owner { "OWNER" } else { "NONE" };
    let url = format!("{}/gists/{}/comments/{}", world.urls.api, gist.id, comment.id);
    merge(world.comment_core_json("GC", comment, association), json!({"url": url}))
}

/// The files after a request's changes. A null or emptied file is deleted.
fn edited(
    mut files: BTreeMap<String, String>,
    fields: &Value,
) -> Outcome<BTreeMap<String, String>> {
    let invalid = || Reply::invalid("Gist", "files");
    for (name, change) in fields.field("files", Value::as_object)?.into_iter().flatten() {
        let old = files.remove(name);
        let (new_name, content) = (change.text("filename")?, change.text("content")?);
        let text = content
            .map(String::from)
            .or_else(|| new_name.and(old.clone()))
            .filter(|text| !text.trim().is_empty());
        let new_name = new_name.unwrap_or(name);
        if new_name.contains('/') || (old.is_none() && text.is_none()) {
            return Err(invalid());
        }
        files.extend(text.map(|text| (new_name.into(), text)));
    }
    if files.is_empty() { Err(invalid()) } else { Ok(files) }
}

pub(super) fn list(world: &mut World, call: &Call) -> Outcome {
    let (user, since) = (require_user(call)?, call.time("since")?);
    let gists = world
        .gists
        .values()
        .rev()
        .filter(|gist| gist.owner == user && Some(gist.updated_at) >= since);
    Ok(Page::of(world, call, gists, |gist| listed_json(world, gist)).list())
}

pub(super) fn get(world: &mut World, call: &Call) -> Outcome {
    Ok(Reply::ok(&full_json(world, find(world, call)?)))
}

pub(super) fn create(world: &mut World, call: &Call) -> Outcome {
    let (user, fields) = (require_writer(world, call)?, call.json()?);
    let public = fields["public"] == true || fields["public"] == "true";
    let id = world.add_gist(
        user,
        public,
        fields.text("description")?.unwrap_or_default(),
        edited(BTreeMap::new(), &fields)?,
    );
    Ok(Reply::created(&full_json(world, &world.gists[&id])))
}

pub(super) fn update(world: &mut World, call: &Call) -> Outcome {
    let (gist, fields, now) = (find_own(world, call)?, call.json()?, world.now());
    let description = fields.text("description")?.unwrap_or(&gist.description).to_owned();
    let files = edited(gist.files.clone(), &fields)?;
    let gist = world.gist_mut(&call.params[0]);
    (gist.description, gist.files, gist.updated_at) = (description, files, now);
    get(world, call)
}

pub(super) fn delete(world: &mut World, call: &Call) -> Outcome {
    find_own(world, call)?;
    world.gists.remove(&call.params[0]);
    Ok(Reply::empty(204))
}

pub(super) fn list_comments(world: &mut World, call: &Call) -> Outcome {
    let gist = find(world, call)?;
    Ok(Page::of(world, call, &gist.comments, |comment| comment_json(world, gist, comment)).list())
}

pub(super) fn comment(world: &mut World, call: &Call) -> Outcome {
    let user = require_writer(world, call)?;
    find(world, call)?;
    world.comment_on_gist(&call.params[0], user, call.json()?.required_prose()?);
    let gist = find(world, call)?;
    Ok(Reply::created(&comment_json(world, gist, &gist.comments[gist.comments.len() - 1])))
}
