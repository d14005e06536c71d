//! `page`, `per_page` and the `Link` header.

use serde_json::{Value, json};
use url::form_urlencoded;

use super::{Call, Reply};
use crate::world::World;

const DEFAULT_PAGE_SIZE: usize = 30;
const MAX_PAGE_SIZE: usize = 100;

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
        let positive = |name| call.query(name)?.parse::<usize>().ok().filter(|&number| number > 0);
        let size = positive("per_page").map_or(default_size, |size| size.min(MAX_PAGE_SIZE));
        let number = positive("page").unwrap_or(1);
        let all: Vec<_> = all.into_iter().collect();
        let total = all.len();
        let last = total.div_ceil(size);
        let links = [
            ("prev", number - 1, number > 1),
            ("next", number.saturating_add(1), number < last),
            ("last", last, number < last),
            ("first", 1, number > 1),
        ];
        let links = links.into_iter().filter(|link| link.2).map(|(relation, page, _)| {
            let kept = form_urlencoded::parse(call.request.query.as_bytes())
                .filter(|(key, _)| key != "page");
            let query = form_urlencoded::Serializer::new(String::new())
                .extend_pairs(kept)
                .append_pair("page", &page.to_string())
                .finish();
            format!("<{}{}?{query}>; rel=\"{relation}\"", world.urls.api, call.link_path)
        });
        let items = all
            .into_iter()
            .skip((number - 1).saturating_mul(size))
            .take(size)
            .map(render)
            .collect();
        Self { items, total, links: links.collect() }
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
