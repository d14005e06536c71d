//! Starting the simulator, and its settings, faults and log.

use std::{net::TcpListener, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::{
    runtime::{Builder, Runtime},
    sync::{mpsc, oneshot},
};
use url::Url;

use crate::{
    AppCredentials, Budget, Delivery, Fault, Host, InjectedFault, Lag, LoggedRequest,
    http::{self, Traffic},
    webhooks::{self, Errand},
    world::{SharedWorld, Urls, World},
};

/// A running simulator. Dropping it closes its ports and deletes its repositories.
pub struct GithubSim {
    pub(crate) world: SharedWorld,
    traffic: Arc<Mutex<Traffic>>,
    urls: Urls,
    /// Its own, so that a test may block on a child process or pause its clock.
    runtime: Option<Runtime>,
}

impl Drop for GithubSim {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
        // Handles and tasks may keep the world alive until the process has gone.
        drop(std::fs::remove_dir_all(self.world.lock().folder.path()));
    }
}

impl GithubSim {
    /// Starts on free loopback ports, with one App and no accounts.
    pub async fn start() -> Self {
        tokio::task::spawn_blocking(Self::listen).await.expect("the simulator starts")
    }

    fn listen() -> Self {
        let listeners = [Host::Web, Host::Api, Host::Downloads]
            .map(|host| (host, TcpListener::bind("127.0.0.1:0").expect("a free loopback port")));
        let [web, api, downloads] = listeners.each_ref().map(|(_, listener)| {
            format!("http://{}", listener.local_addr().expect("a bound port"))
        });
        let urls = Urls { web, api, downloads };
        let (errands, inbox) = mpsc::unbounded_channel();
        let world = Arc::new(Mutex::new(World::new(urls.clone(), errands)));
        let traffic = Arc::<Mutex<Traffic>>::default();
        let runtime =
            Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a runtime");
        runtime.spawn(webhooks::deliver(inbox));
        for (host, listener) in listeners {
            runtime.spawn(
                http::Server { host, world: world.clone(), traffic: traffic.clone() }.run(listener),
            );
        }
        Self { world, traffic, urls, runtime: Some(runtime) }
    }

    /// The base of OAuth, install pages and git, without a trailing slash.
    pub fn web_url(&self) -> &str {
        &self.urls.web
    }

    /// The base of the REST API, without a trailing slash.
    pub fn api_url(&self) -> &str {
        &self.urls.api
    }

    /// The GraphQL endpoint.
    pub fn graphql_url(&self) -> String {
        format!("{}/graphql", self.urls.api)
    }

    /// What the App's owner would copy from its settings page.
    pub fn app(&self) -> AppCredentials {
        self.world.lock().app.credentials.clone()
    }

    /// Gives the App the name and secrets that it had in an earlier simulator.
    pub fn adopt_app(&self, app: AppCredentials) {
        self.world.lock().adopt_app(app);
    }

    /// Sets the App's callback URL, where every browser flow lands.
    pub fn set_callback_url(&self, url: &str) {
        self.world.lock().app.callback_urls = vec![url.into()];
    }

    /// Sends webhooks to this loopback URL from now on, or with `None` loses them.
    pub fn set_webhook_url(&self, url: Option<&str>) {
        let url = url.map(|url| Url::parse(url).expect("a URL"));
        assert!(
            url.as_ref().is_none_or(webhooks::is_loopback),
            "webhooks go only to http on loopback"
        );
        self.world.lock().app.webhook_url = url;
    }

    /// Changes what the App asks for. Installations keep their set until they accept the new one.
    pub fn set_app_permissions(&self, permissions: &str) {
        self.world.lock().app.permissions = permissions.into();
    }

    /// Signs and sends any payload as a webhook.
    pub fn send_webhook(&self, event: &str, payload: Value) {
        self.world.lock().send_webhook(Delivery::new(event, payload));
    }

    /// Sends a webhook again under its old delivery id.
    pub fn redeliver(&self, delivery: Delivery) {
        self.world.lock().send_webhook(delivery);
    }

    /// Waits until every webhook raised so far has been answered, and returns them all.
    pub async fn webhooks(&self) -> Vec<Delivery> {
        let (report, deliveries) = oneshot::channel();
        drop(self.world.lock().errands.send(Errand::Report(report)));
        deliveries.await.expect("the simulator is running")
    }

    /// The simulator's time.
    pub fn now(&self) -> jiff::Timestamp {
        crate::shapes::timestamp(self.world.lock().now())
    }

    /// Moves the simulator's clock forward.
    pub fn advance_clock(&self, by: Duration) {
        self.world.lock().clock_offset += by.as_secs().cast_signed();
    }

    /// Sets the simulator's clock this far from the system's. Below zero, clients seem to run fast.
    pub fn set_clock_offset(&self, seconds: i64) {
        self.world.lock().clock_offset = seconds;
    }

    /// Refuses each installation token minted from now on with `status` (401 or 403) at first.
    pub fn set_fresh_token_lag(&self, lag: Lag, status: u16) {
        self.world.lock().tokens.lag = Some((lag, status));
    }

    /// Expires every installation and user token without moving the clock. Refresh tokens live on.
    pub fn expire_tokens(&self) {
        self.world.lock().tokens.kill(|_| true);
    }

    /// How many installation tokens are neither expired nor revoked.
    pub fn live_installation_tokens(&self) -> usize {
        let world = self.world.lock();
        world.tokens.live_for_installations(world.now())
    }

    /// Sets how many requests each installation or user may make in one window of a budget.
    pub fn set_rate_limit(&self, budget: Budget, limit: u64) {
        self.world.lock().limits.set(budget, limit);
    }

    /// Enforces the secondary limit on requests at once. GitHub's is 100.
    pub fn limit_concurrency(&self, requests: usize) {
        self.traffic.lock().concurrency_limit = Some(requests);
    }

    /// Every secret so far: the App's, its accepted JWTs, and each code and token, dead or alive.
    pub fn secrets(&self) -> Vec<String> {
        self.world.lock().secrets.iter().cloned().collect()
    }

    /// The first secret found in `text`, whole, in part, or in git's Basic encoding.
    pub fn find_secret(&self, text: impl AsRef<[u8]>) -> Option<String> {
        self.world.lock().find_secret(text.as_ref())
    }

    /// Adds a fault. Where several match a request, the oldest with turns left acts.
    pub fn inject(&self, fault: Fault) -> InjectedFault {
        let injected = InjectedFault::new(fault);
        self.traffic.lock().faults.push(injected.clone());
        injected
    }

    /// Removes every fault and lets held requests go on.
    pub fn clear_faults(&self) {
        for fault in self.traffic.lock().faults.drain(..) {
            fault.release();
        }
    }

    /// The log, in order of arrival.
    pub fn requests(&self) -> Vec<LoggedRequest> {
        self.requests_to("*", "/**")
    }

    /// The logged requests with this method and path, in the notation of [`Fault::on`].
    pub fn requests_to(&self, method: &str, path: &str) -> Vec<LoggedRequest> {
        self.traffic
            .lock()
            .log
            .values()
            .filter(|request| request.matches(method, path))
            .cloned()
            .collect()
    }

    /// Returns the log and empties it.
    pub fn take_requests(&self) -> Vec<LoggedRequest> {
        std::mem::take(&mut self.traffic.lock().log).into_values().collect()
    }

    /// Switches the log off or on. Long runs switch it off to keep memory flat.
    pub fn set_logging(&self, on: bool) {
        self.traffic.lock().log_is_off = !on;
    }
}
