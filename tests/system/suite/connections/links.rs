//! Links that are clicked twice, replaced, or forwarded to an owner.

use github_sim::{Fault, Visibility};
use system_tests::Setup;

use super::*;

async fn for_owner(world: &World, mut request: Value) -> (Connection, String) {
    request["forOwner"] = json!(true);
    let (connection, links) = Connection::authorize(&world.admin, request).await;
    assert_eq!(links.url, links.oauth_url);
    (connection, links.url)
}

async fn follow(world: &World, person: &str, link: &str) -> Reply {
    visit(world, world.github.browser(person).authorize(link).unwrap()).await
}

#[tokio::test]
async fn a_double_click_on_connect_gets_one_answer_twice() {
    for setup in [Setup::default(), Setup::default().on_postgres()] {
        let world = setup.start().await;
        let acme = world.github.install("acme", Selection::All);
        let (connection, links) = Connection::authorize(&world.admin, json!({"name": "a"})).await;
        let offer = Offer::open(&world, "owner", &links.oauth_url).await;
        let proof = world.github.inject(Fault::on("GET", "/user/installations").hold());
        let second = async {
            proof.reached().await;
            let release = async {
                connection.read().await;
                proof.release();
            };
            tokio::join!(offer.choose(&world, &acme), release).0
        };
        let (first, second) = tokio::join!(offer.choose(&world, &acme), second);
        for page in [first, second, offer.choose(&world, &acme).await] {
            assert_says(page.text, "GitHub is connected");
        }
        let connects = world.admin.get("/v1/audit?name=github_connection.connect").await;
        assert_eq!(connects.items().len(), 1);
    }
}

#[tokio::test]
async fn a_double_click_repeats_a_decline_or_a_refusal() {
    let world = World::start().await;
    world.github.install("acme", Selection::All);
    let theirs = world.github.install("stranger", Selection::All).id().to_string();
    for (answer, said) in [
        (("decline", "yes".to_owned()), "You declined"),
        (
            ("installation", theirs),
            "revokes this App under Settings, Applications, and opens a new link.<",
        ),
    ] {
        let (_, link) = for_owner(&world, json!({"name": "acme"})).await;
        let offer = Offer::open(&world, "owner", &link).await;
        for _ in 0..2 {
            assert_says(offer.send(&world, &world.server.url, answer.clone()).await.text, said);
        }
    }
}

#[tokio::test]
async fn a_repair_can_spare_an_open_link_and_says_when_it_ends_one() {
    let world = World::start().await;
    let (connection, _) = Connection::pending(&world).await;
    let repair = async |keep: bool| {
        let request = json!({"connectionId": connection.id, "keepOpenLink": keep});
        world.admin.post("/v1/github-connections/authorize", request).await
    };
    let forwarded = repair(false).await.ok();
    assert_eq!(forwarded["replacedOpenLink"], true);
    assert_eq!(connection.read().await["openLinkExpiresAt"], forwarded["expiresAt"]);
    let refusal = repair(true).await.refused(409, "authorization_open");
    assert_eq!(refusal["details"]["expiresAt"], forwarded["expiresAt"]);

    visit(&world, install(&world, text(&forwarded["url"]))).await;
    assert_eq!(connection.status().await, "ready");
    assert_eq!(repair(true).await.ok()["replacedOpenLink"], false);
}

#[tokio::test]
async fn an_owner_finishes_a_members_request_with_one_link_in_either_order() {
    for approves_on_github in [false, true] {
        let world = World::start().await;
        world.github.add_member("acme", "member");
        let (connection, links) = Connection::pending(&world).await;
        let request = world.github.browser("member").request_install(&links.url, "acme");
        visit(&world, request.unwrap()).await;
        let (_, link) = for_owner(&world, json!({"connectionId": connection.id})).await;
        assert_eq!(connection.read().await["problem"], "awaiting_owner");

        let onward = follow(&world, "owner", &link).await;
        let page = if approves_on_github {
            let approval = world.github.browser("owner").approve_request("acme", Selection::All);
            assert_says(visit(&world, approval.unwrap()).await.text, "link for an owner");
            Offer::open(&world, "owner", &link).await.choose(&world, &installation(&world)).await
        } else {
            visit(&world, install(&world, onward.headers["location"].to_str().unwrap())).await
        };
        assert_says(page.text, "GitHub is connected");
        assert_eq!(connection.granted().await, json!(["acme/app", "acme/other"]));
        assert_eq!(follow(&world, "owner", &link).await.status, 400);
    }
}

#[tokio::test]
async fn an_owner_who_has_the_app_elsewhere_is_offered_to_install_it() {
    let world = World::start().await;
    world.github.add_repository("owner/notes", Visibility::Private);
    world.github.install("owner", Selection::All);
    let (connection, link) = for_owner(&world, json!({"name": "acme"})).await;
    let page = Offer::open(&world, "owner", &link).await.page.text;
    let install_link = page.split(r#"<a href=""#).nth(1).unwrap().split('"').next().unwrap();
    visit(&world, install(&world, install_link)).await;
    assert_eq!(connection.read().await["account"]["login"], "acme");
}
