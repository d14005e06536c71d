#![doc = include_str!("../README.md")]

mod declared;
mod delivery;
mod manage;
mod notice;
mod notifier;
mod slack;
mod store;

use std::sync::Arc;

use novo_adapters::HttpSender;
use novo_primitives::Ambient;

pub use declared::{DeclaredNotifier, StatedNotifier};
pub use delivery::NotifierTest;
pub use manage::{CreatedNotifier, MAX_NOTIFIERS, NewNotifier, NotifierError, NotifierPatch};
pub use notice::{EventType, News, Notice};
pub use notifier::{DeliveryFailure, Notifier, NotifierType, Secrets, Settings};
pub use store::{NotifierStore, Turn, TurnEnding};

/// Manages notifiers, and delivers their notices.
pub struct Notifiers {
    store: Arc<dyn NotifierStore>,
    http: Arc<dyn HttpSender>,
    ambient: Ambient,
    /// The base of links, without a slash at the end.
    public_url: String,
}

impl Notifiers {
    pub fn new(
        store: Arc<dyn NotifierStore>,
        http: Arc<dyn HttpSender>,
        ambient: Ambient,
        public_url: String,
    ) -> Self {
        Self { store, http, ambient, public_url }
    }
}
