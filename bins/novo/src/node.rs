use std::ops::Deref;

use clap::{Args, Command, FromArgMatches};

use crate::{advice::explain, settings::ServeSettings};

/// A [`novo_node::Node`] that takes its settings as `novo serve` does.
pub struct Node(novo_node::Node);

impl Node {
    /// `public_url` is where the router will be served, with any prefix. The other settings are
    /// those of `novo serve`: these `flags`, and the `NOVO_*` variables.
    pub async fn start(public_url: &str, flags: &[&str]) -> anyhow::Result<Self> {
        let first = ["novo", "--public-url", public_url];
        let command = ServeSettings::augment_args(Command::new("novo"));
        let matches = command.try_get_matches_from(first.iter().chain(flags))?;
        let settings = ServeSettings::from_arg_matches(&matches)?;
        let start = async { Ok(settings.builder()?.start(public_url).await?) };
        start.await.map(Self).map_err(explain)
    }
}

impl Deref for Node {
    type Target = novo_node::Node;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
