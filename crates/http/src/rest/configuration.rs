use axum::{Json, extract::State, http::StatusCode};
use novo_runtime::{
    AppliedConfiguration, ApplyConfiguration, Configuration, ConfigurationError, Gateway,
};

use crate::{
    ApiError,
    extract::{AsAdmin, Body},
    reply::Reply,
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add(
            "GET /v1/configuration",
            "configuration.export",
            "Read the agents, adapters, notifiers and people as one file",
            export,
        )
        .add(
            "POST /v1/configuration/apply",
            "configuration.apply",
            "Make them as a file says, all at once",
            apply,
        )
}

impl From<ConfigurationError> for ApiError {
    fn from(error: ConfigurationError) -> Self {
        match &error {
            ConfigurationError::Invalid(problems) => {
                Self::new(StatusCode::BAD_REQUEST, "invalid_configuration", &error)
                    .with("problems", problems)
            }
            ConfigurationError::Unnameable(_) => Self::conflict("name_not_unique", error),
            ConfigurationError::Overtaken => Self::conflict("config_version_conflict", error),
            ConfigurationError::Gateway(error) => error.clone().into(),
        }
    }
}

async fn export(State(gateway): State<Gateway>, AsAdmin(admin): AsAdmin) -> Reply<Configuration> {
    Ok(Json(gateway.administration(admin).export_configuration().await?))
}

async fn apply(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Body(request, _room): Body<ApplyConfiguration>,
) -> Reply<AppliedConfiguration> {
    Ok(Json(gateway.administration(admin).apply_configuration(request).await?))
}
