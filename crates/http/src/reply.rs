//! The shapes that several routes answer with.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use novo_primitives::{ObjectTag, Page};
use schemars::JsonSchema;
use serde::Serialize;

use crate::ApiError;

pub(crate) type Reply<T> = Result<Json<T>, ApiError>;

/// 201, with the new resource.
pub(crate) struct Created<T>(pub(crate) T);

impl<T: Serialize> IntoResponse for Created<T> {
    fn into_response(self) -> Response {
        (StatusCode::CREATED, Json(self.0)).into_response()
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "object", rename = "list", rename_all = "camelCase")]
#[schemars(rename = "{T}List", transform = ObjectTag("list"))]
pub(crate) struct List<T> {
    data: Vec<T>,
    has_more: bool,
    /// Pass it as `cursor` for the next page.
    next_cursor: Option<String>,
}

impl<T> List<T> {
    pub(crate) fn whole(data: Vec<T>) -> Json<Self> {
        Json(Self { data, has_more: false, next_cursor: None })
    }

    pub(crate) fn of<C: ToString>(page: Page<T>, cursor: impl Fn(&T) -> C) -> Json<Self> {
        Self::keyed(page.map(|item| (cursor(&item), item)))
    }

    /// For items that do not carry their own cursor.
    pub(crate) fn keyed<C: ToString>(page: Page<(C, T)>) -> Json<Self> {
        let next_cursor =
            page.items.last().filter(|_| page.has_more).map(|(cursor, _)| cursor.to_string());
        let data = page.items.into_iter().map(|(_, item)| item).collect();
        Json(Self { data, has_more: page.has_more, next_cursor })
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Deleted {
    id: String,
    object: &'static str,
    #[serde(rename = "deleted")]
    is_gone: bool,
}

impl Deleted {
    pub(crate) fn reply(object: &'static str, id: impl std::fmt::Display) -> Json<Self> {
        Json(Self { id: id.to_string(), object, is_gone: true })
    }
}
