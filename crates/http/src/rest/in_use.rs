//! The refusal to delete a resource, with the names of what uses it.

use novo_runtime::{Admin, Gateway};
use serde_json::json;

use crate::ApiError;

const MAX_NAMED: usize = 20;

/// `refusal` as it is, but for the names of `users`.
pub(super) async fn naming_users(
    gateway: &Gateway,
    admin: &Admin,
    refusal: ApiError,
    users: &[String],
) -> ApiError {
    let (shown, rest) = users.split_at(users.len().min(MAX_NAMED));
    let Ok(names) = gateway.records().names(admin, shown.iter().cloned().collect()).await else {
        return refusal;
    };
    let label = |id: &String| names.get(id).map_or_else(|| id.clone(), |name| format!("“{name}”"));
    let more = (!rest.is_empty()).then(|| format!("{} more", rest.len()));
    let labels: Vec<_> = shown.iter().map(label).chain(more).collect();
    let details: Vec<_> = shown.iter().map(|id| json!({"id": id, "name": names.get(id)})).collect();
    let mut refusal = refusal.with("inUseBy", details);
    refusal.message =
        format!("it is in use by {}. Remove it from there, then delete it", labels.join(", "));
    refusal
}
