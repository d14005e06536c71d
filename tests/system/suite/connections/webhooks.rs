use github_sim::Visibility;

use super::*;

const WEBHOOKS: &str = "/v1/github/webhooks";

async fn listening(world: &World) -> Connection {
    let connection = Connection::ready(world).await;
    world.github.set_webhook_url(Some(&format!("{}{WEBHOOKS}", world.server.url)));
    connection
}

/// Waits until every webhook so far has been accepted.
async fn delivered(world: &World) {
    let deliveries = world.github.webhooks().await;
    assert!(deliveries.iter().all(|delivery| delivery.status == Some(204)), "{deliveries:?}");
}

#[tokio::test]
async fn suspending_unsuspending_and_uninstalling_each_set_the_status() {
    let world = World::start().await;
    let (connection, acme) = (listening(&world).await, installation(&world));
    let steps: [(fn(&Installation), _); 3] = [
        (Installation::suspend, "revoked"),
        (Installation::unsuspend, "ready"),
        (Installation::uninstall, "revoked"),
    ];
    for (step, status) in steps {
        step(&acme);
        delivered(&world).await;
        assert_eq!(connection.status().await, status);
    }
}

#[tokio::test]
async fn removals_and_renames_are_followed_but_additions_are_not_granted() {
    let world = World::start().await;
    let connection = listening(&world).await;
    installation(&world).remove_repository(&world.other);
    installation(&world)
        .add_repository(&world.github.add_repository("acme/new", Visibility::Private));
    world.app.rename("service");
    world.github.rename_account("acme", "acme-corp");
    delivered(&world).await;
    let expected =
        json!({"repositories": ["acme-corp/service"], "owners": ["acme-corp"], "account": false});
    assert_eq!(connection.read().await["access"], expected);
}

#[tokio::test]
async fn a_change_of_permissions_changes_the_tools() {
    let world = World::start().await;
    listening(&world).await;
    let run = run_with_issue(&world).await;
    installation(&world).accept_permissions("issues:read");
    delivered(&world).await;
    assert_eq!(comment(&run).await["error"]["code"], "tool_not_available");
    read_issue(&run).await;
}

#[tokio::test]
async fn a_withdrawn_authorization_revokes_and_its_redelivery_spares_the_repair() {
    let world = World::start().await;
    let connection = listening(&world).await;
    connection.set_access(json!({"account": true})).await.ok();
    world.github.revoke_authorization("owner");
    let withdrawal = world.github.webhooks().await.pop().unwrap();
    assert_eq!(connection.status().await, "revoked");

    sign_in(&world, "owner", &connection.repair().await.url).await;
    world.github.redeliver(withdrawal);
    delivered(&world).await;
    assert_eq!(connection.status().await, "ready");
}

#[tokio::test]
async fn an_event_that_concerns_no_connection_is_accepted_without_asking_github() {
    let world = World::start().await;
    listening(&world).await;
    world.github.take_requests();
    world.github.send_webhook("ping", json!({"zen": "Keep it simple."}));
    world.github.send_webhook(
        "installation",
        json!({"action": "deleted", "installation": {"id": 999_999}}),
    );
    delivered(&world).await;
    assert!(world.github.requests().is_empty());
}

#[tokio::test]
async fn a_webhook_with_a_missing_or_wrong_signature_is_refused() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    installation(&world).suspend();
    let payload = json!({"action": "suspend", "installation": {"id": installation(&world).id()}});
    let sender = world.admin.anonymous();
    let unsigned = || {
        sender
            .request("POST".parse().unwrap(), WEBHOOKS)
            .header("x-github-event", "installation")
            .json(&payload)
    };
    let wrong = format!("sha256={}", "0".repeat(64));
    for request in [unsigned(), unsigned().header("x-hub-signature-256", wrong)] {
        sender.send(request).await.refused(401, "invalid_signature");
    }
    assert_eq!(connection.status().await, "ready");
}
