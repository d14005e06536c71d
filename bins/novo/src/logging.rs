use std::io::IsTerminal;

use anyhow::Context;
use clap::{Args, ValueEnum};
use tracing_subscriber::{
    Layer,
    filter::{LevelFilter, Targets},
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

#[derive(Args)]
#[command(next_help_heading = "Logs")]
pub(crate) struct LogSettings {
    /// The least important level to log: error, warn, info, debug or trace
    #[arg(long, env = "NOVO_LOG_LEVEL", default_value = "info", value_name = "LEVEL")]
    log_level: LevelFilter,

    #[arg(long, env = "NOVO_LOG_FORMAT", default_value = "text", value_name = "FORMAT")]
    log_format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

/// Logs go to standard error.
pub(crate) fn start(settings: &LogSettings) -> anyhow::Result<()> {
    // Libraries stay at warnings whatever the level: below that, some log headers and bodies.
    let level = settings.log_level;
    let filter =
        Targets::new().with_default(level.min(LevelFilter::WARN)).with_target("novo", level);
    let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let layer = match settings.log_format {
        Format::Text => layer.with_ansi(std::io::stderr().is_terminal()).boxed(),
        Format::Json => layer.json().flatten_event(true).with_span_list(false).boxed(),
    };
    tracing_subscriber::registry()
        .with(filter)
        .with(layer)
        .try_init()
        .context("cannot start logging")
}
