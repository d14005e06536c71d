//! `page`, `per_page` and the `Link` header.

use base64::prelude::*;
use serde_json::{Value, json};
use url::form_urlencoded;

use super::{Call, Outcome, Reply};
use crate::world::World;

const DEFAULT_PAGE_SIZE: usize = 30;
const MAX_PAGE_SIZE: usize = 100;
const TOO_DEEP: &str = "Pagination with the page parameter is not supported for large datasets, please use cursor based pagination (after/before)";

fn positive(call: &Call, name: &str) -> Option<usize> {
    call.query(name)?.parse().ok().filter(|&number| number > 0)
}

/// A link to the same list, at the `place` that these parameters give.
fn link(world: &World, call: &Call, relation: &str, place: &[(&str, String)]) -> String {
    let kept = form_urlencoded::parse(call.request.query.as_bytes())
        .filter(|(key, _)| place.iter().all(|(name, _)| key != name));
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(kept)
        .extend_pairs(place)
        .finish();
    format!("<{}{}?{query}>; rel=\"{relation}\"", world.urls.api, call.link_path)
}

/// The page of a list that a call asked for.
pub(crate) struct Page {
    pub(crate) items: Value,
    total: usize,
    links: Vec<String>,
}

impl Page {
    pub(crate) fn of<T>(
        world: &World,
        call: &Call,
        all: impl IntoIterator<Item = T>,
        render: impl FnMut(T) -> Value,
    ) -> Self {
        Self::sized(world, call, DEFAULT_PAGE_SIZE, all, render)
    }

    pub(crate) fn sized<T>(
        world: &World,
        call: &Call,
        default_size: usize,
        all: impl IntoIterator<Item = T>,
        render: impl FnMut(T) -> Value,
    ) -> Self {
        let size = positive(call, "per_page").map_or(default_size, |size| size.min(MAX_PAGE_SIZE));
        let number = positive(call, "page").unwrap_or(1);
        let all: Vec<_> = all.into_iter().collect();
        let total = all.len();
        let last = total.div_ceil(size);
        let links = [
            ("prev", number - 1, number > 1),
            ("next", number.saturating_add(1), number < last),
            ("last", last, number < last),
            ("first", 1, number > 1),
        ];
        let links = links
            .into_iter()
            .filter(|link| link.2)
            .map(|(relation, page, _)| link(world, call, relation, &[("page", page.to_string())]));
        let items = all
            .into_iter()
            .skip((number - 1).saturating_mul(size))
            .take(size)
            .map(render)
            .collect();
        Self { items, total, links: links.collect() }
    }

    /// A page of a list that is too long to count through. Its link to the next page has `after`,
    /// which here is the key of the last item.
    pub(crate) fn by_cursor<T>(
        world: &World,
        call: &Call,
        all: impl IntoIterator<Item = T>,
        key: impl Fn(&T) -> u64,
        render: impl FnMut(T) -> Value,
    ) -> Outcome<Self> {
        let size =
            positive(call, "per_page").map_or(DEFAULT_PAGE_SIZE, |size| size.min(MAX_PAGE_SIZE));
        let number = positive(call, "page").unwrap_or(1);
        let all: Vec<_> = all.into_iter().collect();
        let cursor = |item: &T| BASE64_STANDARD.encode(format!("cursor:v2:{}", key(item)));
        let start = if let Some(after) = call.query("after") {
            let last = all.iter().position(|item| cursor(item) == after);
            last.ok_or_else(|| Reply::invalid("Query", "after"))? + 1
        } else {
            let start = (number - 1).saturating_mul(size);
            if start > world.quirks.countable_issues {
                return Err(Reply::error(422, TOO_DEEP));
            }
            start
        };
        let total = all.len();
        let next = (start + size < total).then(|| {
            let place =
                [("after", cursor(&all[start + size - 1])), ("page", (number + 1).to_string())];
            link(world, call, "next", &place)
        });
        let items = all.into_iter().skip(start).take(size).map(render).collect();
        Ok(Self { items, total, links: next.into_iter().collect() })
    }

    /// Answers with the bare array.
    pub(crate) fn list(self) -> Reply {
        self.link(Reply::ok(&self.items))
    }

    /// Answers with `total_count`, the fields of `rest`, and the array under `key`.
    pub(crate) fn counted(self, key: &str, rest: Value) -> Reply {
        let body = crate::shapes::merge(json!({"total_count": self.total}), rest);
        self.within(key, body)
    }

    /// Answers with `body`, and the array under `key`.
    pub(crate) fn within(mut self, key: &str, mut body: Value) -> Reply {
        body[key] = self.items.take();
        self.link(Reply::ok(&body))
    }

    fn link(&self, reply: Reply) -> Reply {
        if self.links.is_empty() { reply } else { reply.header("link", self.links.join(", ")) }
    }
}
