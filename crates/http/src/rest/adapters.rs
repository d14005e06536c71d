//! The seven adapter resources, on one set of handlers.

use std::{borrow::Cow, marker::PhantomData};

use axum::{Json, extract::State};
use novo_adapters::{
    AcceptTools, AdapterError, AdapterId, ApprovalHook, Config, Environment, HeldTool,
    HttpConnection, Resource, ResultHandler, RotateSigningSecret, RotateValue, Secret,
    SecretContext, Signing, TestReport, ToolServer,
};
use novo_primitives::{SecretId, ToolServerId, patch_schema};
use novo_runtime::Gateway;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::in_use::naming_users;
use crate::{
    ApiError,
    extract::{AsAdmin, Body, Id, Listing},
    reply::{Created, Deleted, List, Reply},
    routes::Routes,
};

/// How the API speaks of one resource.
struct Names {
    path: &'static str,
    /// The start of its operations' ids.
    group: &'static str,
    /// With its article.
    noun: &'static str,
}

pub(super) fn routes() -> Routes {
    let names = |path, group, noun| Names { path, group, noun };
    let rotate = "Give a Secret a new value";
    [
        managed::<Secret>(&names("secrets", "secrets", "a Secret")).add(
            "POST /v1/secrets/{id}/rotate",
            "secrets.rotate",
            rotate,
            rotate_value,
        ),
        managed::<SecretContext>(&names("secret-contexts", "secretContexts", "a secret context")),
        signing::<Environment>(&names("environments", "environments", "an environment")),
        signing::<ResultHandler>(&names("result-handlers", "resultHandlers", "a result handler")),
        signing::<ApprovalHook>(&names(
            "tool-approval-hooks",
            "toolApprovalHooks",
            "an approval hook",
        )),
        testable::<ToolServer>(&names("tool-servers", "toolServers", "a tool server"))
            .add(
                "GET /v1/tool-servers/{id}/held-tools",
                "toolServers.heldTools",
                "List the tools that have changed, with each difference",
                held_tools,
            )
            .add(
                "POST /v1/tool-servers/{id}/accept-tools",
                "toolServers.acceptTools",
                "Accept changes to tools, and list those that are still held",
                accept_tools,
            ),
        testable::<HttpConnection>(&names(
            "http-connections",
            "httpConnections",
            "an HTTP connection",
        )),
    ]
    .into_iter()
    .fold(Routes::default(), Routes::merge)
}

fn managed<K: Config>(Names { path, group, noun }: &Names) -> Routes {
    let (all, one) = (format!("/v1/{path}"), format!("/v1/{path}/{{id}}"));
    let id = |method| format!("{group}.{method}");
    let plural = noun.split_once(' ').map_or(*noun, |(_, rest)| rest);
    Routes::default()
        .add(&format!("POST {all}"), &id("create"), &format!("Create {noun}"), create::<K>)
        .add(&format!("GET {all}"), &id("list"), &format!("List {plural}s"), list::<K>)
        .add(&format!("GET {one}"), &id("get"), &format!("Read {noun}"), get::<K>)
        .add(&format!("PATCH {one}"), &id("update"), &format!("Change {noun}"), update::<K>)
        .add(&format!("DELETE {one}"), &id("delete"), &format!("Delete {noun}"), delete::<K>)
}

fn signing<K: Signing>(names @ Names { path, group, noun }: &Names) -> Routes {
    managed::<K>(names).add(
        &format!("POST /v1/{path}/{{id}}/rotate-secret"),
        &format!("{group}.rotateSecret"),
        &format!("Give {noun} a new signing secret"),
        rotate_secret::<K>,
    )
}

fn testable<K: Config>(names @ Names { path, group, noun }: &Names) -> Routes {
    managed::<K>(names).add(
        &format!("POST /v1/{path}/{{id}}/test"),
        &format!("{group}.test"),
        &format!("See which tools {noun} gives"),
        test::<K>,
    )
}

#[derive(Serialize, JsonSchema)]
struct HeldTools {
    tools: Vec<HeldTool>,
}

/// Any of `K`'s fields.
#[derive(Deserialize)]
#[serde(transparent, bound = "")]
struct Patch<K>(Map<String, Value>, #[serde(skip)] PhantomData<K>);

impl<K: JsonSchema> JsonSchema for Patch<K> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}Patch", K::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = patch_schema::<K>(generator);
        schema.insert("description".into(), "Each field that is sent replaces that field.".into());
        if let Some(Value::Object(fields)) = schema.get_mut("properties") {
            // Secrets change only by rotation.
            fields.retain(|name, _| !matches!(name.as_str(), "secret" | "value"));
            fields.insert("configVersion".into(), json!({"type": "integer", "minimum": 0}));
        }
        schema
    }
}

async fn create<K: Config>(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Body(config, _room): Body<K>,
) -> Result<Created<Resource<K>>, ApiError> {
    Ok(Created(gateway.administration(admin).create_adapter(config).await?))
}

async fn list<K: Config>(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Listing(page, _): Listing<AdapterId>,
) -> Reply<List<Resource<K>>> {
    Ok(List::of(gateway.administration(admin).adapters(page).await?, |each| each.id))
}

async fn get<K: Config>(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<K::Id>,
) -> Reply<Resource<K>> {
    Ok(Json(gateway.administration(admin).adapter(id).await?))
}

async fn update<K: Config>(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<K::Id>,
    Body(Patch(patch, _), _room): Body<Patch<K>>,
) -> Reply<Resource<K>> {
    Ok(Json(gateway.administration(admin).update_adapter(id, patch).await?))
}

async fn delete<K: Config>(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<K::Id>,
) -> Reply<Deleted> {
    let deleted = gateway.administration(admin).delete_adapter::<K>(id).await;
    if let Err(error @ AdapterError::InUse(users)) = &deleted {
        let agents = users.agents.iter().map(ToString::to_string);
        let users: Vec<_> = agents.chain(users.resources.iter().map(ToString::to_string)).collect();
        return Err(naming_users(&gateway, &admin, error.clone().into(), &users).await);
    }
    deleted?;
    Ok(Deleted::reply(K::OBJECT, id))
}

async fn rotate_value(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<SecretId>,
    Body(request, _room): Body<RotateValue>,
) -> Reply<Resource<Secret>> {
    Ok(Json(gateway.administration(admin).rotate_secret_value(id, request).await?))
}

async fn rotate_secret<K: Signing>(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<K::Id>,
    Body(request, _room): Body<RotateSigningSecret>,
) -> Reply<Resource<K>> {
    Ok(Json(gateway.administration(admin).rotate_signing_secret(id, request).await?))
}

async fn test<K: Config>(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<K::Id>,
) -> Reply<TestReport> {
    Ok(Json(gateway.administration(admin).test_adapter(id.into()).await?))
}

async fn held_tools(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<ToolServerId>,
) -> Reply<HeldTools> {
    Ok(Json(HeldTools { tools: gateway.administration(admin).held_tools(id).await? }))
}

async fn accept_tools(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<ToolServerId>,
    Body(request, _room): Body<AcceptTools>,
) -> Reply<HeldTools> {
    Ok(Json(HeldTools { tools: gateway.administration(admin).accept_tools(id, request).await? }))
}

impl From<AdapterError> for ApiError {
    fn from(error: AdapterError) -> Self {
        match &error {
            AdapterError::Invalid(fault) => fault.clone().into(),
            AdapterError::NotFound(_) => Self::not_found(error),
            AdapterError::NoSuchReference { field, .. } => {
                Self::not_found(&error).with("field", field)
            }
            AdapterError::Stale => Self::conflict("config_version_conflict", error),
            AdapterError::ToolChangedAgain => Self::conflict("tool_changed_again", error),
            AdapterError::InUse(users) => Self::conflict("resource_in_use", &error)
                .with("inUseByAgentIds", &users.agents)
                .with("inUseByResourceIds", &users.resources),
            AdapterError::Store(fault) => fault.clone().into(),
        }
    }
}
