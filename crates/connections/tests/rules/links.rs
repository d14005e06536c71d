use std::time::Duration;

use futures_util::{FutureExt, future::join_all};
use novo_connections::{
    AuthorizationStatus, Authorize, Callback, CallbackError, Confirmation, ConnectionStore,
    Landing, Status,
};
use novo_grants::InstallationId;
use novo_primitives::ExposeSecret;
use tokio::time::{sleep, timeout};

use crate::fake::{LATENCY, World, installed, signed_in};

const LINK_LIFETIME: Duration = Duration::from_mins(30);

#[tokio::test(start_paused = true)]
async fn a_link_works_until_its_thirtieth_minute() {
    let world = World::pending().await;
    world.clock.advance(LINK_LIFETIME.saturating_sub(Duration::from_secs(1)));
    world.node.callback(installed(&world.links.url)).await.unwrap();
    assert_eq!(world.connection().await.status, Status::Ready);
}

#[tokio::test(start_paused = true)]
async fn an_expired_state_is_refused() {
    let world = World::pending().await;
    world.clock.advance(LINK_LIFETIME);
    for callback in [installed(&world.links.url), signed_in(&world.links.oauth_url)] {
        assert!(matches!(world.node.callback(callback).await, Err(CallbackError::Expired)));
    }
    let progress = world.node.authorization(world.organization, world.id).await.unwrap();
    assert_eq!(progress.status, AuthorizationStatus::Expired);
    assert_eq!(progress.connection.status, Status::Pending);
}

#[tokio::test(start_paused = true)]
async fn a_request_for_approval_outlasts_its_links() {
    let world = World::pending().await;
    let mut callback = signed_in(&world.links.url);
    callback.setup_action = Some("request".into());
    world.node.callback(callback).await.unwrap();
    world.clock.advance(Duration::from_hours(48));
    let progress = world.node.authorization(world.organization, world.id).await.unwrap();
    assert_eq!(progress.status, AuthorizationStatus::ActionRequired);
}

#[tokio::test(start_paused = true)]
async fn a_link_for_an_owner_lasts_a_week_and_each_offer_half_an_hour() {
    let world = World::pending().await;
    let request =
        Authorize { connection_id: Some(world.id), for_owner: true, ..Authorize::default() };
    let link = world.node.authorize(world.organization, request).await.unwrap().url;
    world.clock.advance(Duration::from_hours(6 * 24));
    assert!(matches!(world.node.callback(signed_in(&link)).await, Ok(Landing::Confirm(_))));

    world.clock.advance(LINK_LIFETIME);
    world.node.sync_due().await.unwrap();
    let record = world.store.connection(world.organization, world.id).await.unwrap().unwrap();
    assert!(!record.secrets.to_text().expose_secret().contains("access-0"));
    world.clock.advance(Duration::from_hours(24));
    assert!(matches!(world.node.callback(signed_in(&link)).await, Err(CallbackError::Expired)));
}

#[tokio::test(start_paused = true)]
async fn of_callbacks_that_race_on_several_nodes_one_wins() {
    let world = World::pending().await;
    let nodes: Vec<_> = (0..8).map(|_| world.start_node(Duration::ZERO)).collect();
    let landings = join_all(nodes.iter().map(|node| node.callback(installed(&world.links.url))));
    assert_eq!(landings.await.iter().flatten().count(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_slow_callback_cannot_finish_after_its_link_was_replaced() {
    let world = World::pending().await;
    let repair = async {
        sleep(LATENCY / 2).await;
        let request = Authorize { connection_id: Some(world.id), ..Authorize::default() };
        world.node.authorize(world.organization, request).await.unwrap();
    };
    let (landing, ()) = tokio::join!(world.node.callback(installed(&world.links.url)), repair);
    assert!(matches!(landing, Err(CallbackError::UnknownLink)));
    assert_eq!(world.connection().await.status, Status::Pending);
}

#[tokio::test(start_paused = true)]
async fn an_expired_offer_is_refused_and_its_tokens_are_forgotten() {
    let world = World::pending().await;
    let Ok(Landing::Confirm(offer)) = world.node.callback(signed_in(&world.links.oauth_url)).await
    else {
        panic!("plain OAuth leads to an offer");
    };
    let holds_token = async || {
        let record = world.store.connection(world.organization, world.id).await.unwrap().unwrap();
        record.secrets.to_text().expose_secret().contains("access-0")
    };
    assert!(holds_token().await);

    world.clock.advance(LINK_LIFETIME);
    let answer = Confirmation {
        form_token: offer.form_token.expose_secret().into(),
        browser_token: offer.browser_token.expose_secret().into(),
        installation: Some(InstallationId(1)),
    };
    assert!(matches!(world.node.confirm(answer).await, Err(CallbackError::Expired)));
    world.node.sync_due().await.unwrap();
    assert!(!holds_token().await);
}

#[tokio::test(start_paused = true)]
async fn a_browser_that_reloads_during_a_step_gets_its_outcome_once() {
    let world = World::pending().await;
    let callback = || world.node.callback(signed_in(&world.links.oauth_url));
    assert!(timeout(LATENCY / 2, callback()).await.is_err());
    let other_code = Callback { code: Some("other".into()), ..signed_in(&world.links.oauth_url) };
    assert!(matches!(world.node.callback(other_code).await, Err(CallbackError::UnknownLink)));
    let Ok(Landing::Confirm(offer)) = callback().await else { panic!("the offer was lost") };
    assert!(matches!(callback().await, Err(CallbackError::UnknownLink)));

    let confirm = || {
        world.node.confirm(Confirmation {
            form_token: offer.form_token.expose_secret().into(),
            browser_token: offer.browser_token.expose_secret().into(),
            installation: Some(InstallationId(1)),
        })
    };
    assert!(confirm().now_or_never().is_none());
    assert!(matches!(confirm().await, Ok(Landing::Connected { .. })));
}
