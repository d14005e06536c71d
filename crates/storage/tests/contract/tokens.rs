use novo_oauth::{
    Client, ClientId, Code, Issuer, LOGIN_CLIENT_ID, MAX_RACERS, RefreshToken, Rotation, UserCode,
};
use novo_primitives::{PageRequest, Timestamp};
use novo_runtime::{
    AccessToken, Key, KeyStore, Login, PeopleChange, PeopleStore, Person, PersonRole, TokenStore,
};
use novo_signing::Digest;

use crate::{fixture::Fixture, seed::HOUR};

fn client() -> Client {
    match ClientId::parse(Issuer("https://novo.test"), LOGIN_CLIENT_ID).unwrap() {
        ClientId::Known(client) => client,
        ClientId::Published(url) => panic!("{url}"),
    }
}

/// A person's token and its login, neither of which is stored yet.
async fn new_token(fixture: &Fixture) -> (Key, Login) {
    let (working, ambient) = (fixture.working().await, &fixture.ambient);
    let person = Person {
        id: ambient.new_id(),
        organization: fixture.acme,
        name: "ada".parse().unwrap(),
        github_login: None,
        email: None,
        role: Some(PersonRole::Member),
        agent_ids: [working.agent.id].into(),
        enabled: true,
        account: None,
        groups: [].into(),
        access: None,
        last_signed_in_at: None,
        created_at: ambient.now(),
    };
    let key = Key { id: ambient.new_id(), person_id: Some(person.id), ..working.key.clone() };
    let added = fixture.store.change_people(fixture.acme, PeopleChange::Add(person.into()), false);
    added.await.unwrap().unwrap();
    let refresh = RefreshToken::first(ambient);
    let login = Login {
        organization: fixture.acme,
        key: key.id,
        family: refresh.family(),
        client: Digest::of(LOGIN_CLIENT_ID),
        rotation: Rotation::new(&refresh, ambient.now()),
        serial: 0,
        expires_at: ambient.now() + HOUR,
    };
    (key, login)
}

async fn stored_code(fixture: &Fixture, name: &str, made_at: Timestamp) -> (Digest, Code) {
    let (digest, code) = (Digest::of(name), Code::for_device(&client(), made_at));
    fixture.store.insert_code(digest, None, &code).await.unwrap();
    (digest, code)
}

fn access(login: &Login) -> AccessToken {
    let digest = Digest::of(format!("{} {}", login.key, login.serial));
    AccessToken { digest, expires_at: login.expires_at }
}

on_both! {
    async fn a_code_is_found_by_its_user_code_and_goes_once_it_has_expired(fixture: Fixture) {
        let (store, now) = (&fixture.store, fixture.ambient.now());
        let (expired, code) = stored_code(&fixture, "expired", Timestamp::from_unix_seconds(0)).await;
        let (digest, live) = (Digest::of("live"), Code::for_device(&client(), now));
        let user_code = UserCode::new(&fixture.ambient);
        store.insert_code(digest, Some(&user_code), &live).await.unwrap();
        assert_eq!(store.code(expired).await.unwrap(), None);
        assert!(!store.replace_code(digest, &code, &code).await.unwrap());
        assert_eq!(store.device_code(&user_code).await.unwrap(), Some((digest, live)));
    }

    async fn a_code_makes_one_token_which_is_listed_apart_from_keys(fixture: Fixture) {
        let (store, all) = (&fixture.store, || PageRequest::longest(None));
        let (digest, code) = stored_code(&fixture, "code", fixture.ambient.now()).await;
        let (one, other) = (new_token(&fixture).await, new_token(&fixture).await);
        let strangers = Key { person_id: Some(fixture.ambient.new_id()), ..one.0.clone() };
        assert!(!store.redeem_code(digest, &code, &strangers, &one.1, access(&one.1)).await.unwrap());
        let (first, second) = tokio::join!(
            store.redeem_code(digest, &code, &one.0, &one.1, access(&one.1)),
            store.redeem_code(digest, &code, &other.0, &other.1, access(&other.1)),
        );
        let (first, second) = (first.unwrap(), second.unwrap());
        assert_ne!(first, second);
        let (winner, loser) = if first { (one.0, other.0) } else { (other.0, one.0) };
        assert_eq!(store.code(digest).await.unwrap().unwrap().token, Some(winner.id));
        assert!(store.tokens(fixture.acme, loser.person_id, all()).await.unwrap().items.is_empty());
        assert!(!store.keys(fixture.acme, all()).await.unwrap().items.contains(&winner));
        assert_eq!(store.tokens(fixture.acme, None, all()).await.unwrap().items, [winner]);
    }

    async fn a_login_is_refreshed_in_order_and_keeps_its_newest_access_tokens(fixture: Fixture) {
        let (store, now) = (&fixture.store, fixture.ambient.now());
        let (digest, code) = stored_code(&fixture, "code", now).await;
        let (key, first) = new_token(&fixture).await;
        assert!(store.redeem_code(digest, &code, &key, &first, access(&first)).await.unwrap());
        let mut login = first.clone();
        for _ in 0..MAX_RACERS {
            assert!(store.key_by_access_token(access(&first).digest, now).await.unwrap().is_some());
            login.serial += 1;
            assert!(store.refresh_login(&login, access(&login)).await.unwrap());
        }
        assert!(!store.refresh_login(&login, access(&login)).await.unwrap());
        assert_eq!(store.key_by_access_token(access(&first).digest, now).await.unwrap(), None);
        let newest = access(&login);
        assert_eq!(store.key_by_access_token(newest.digest, now).await.unwrap(), Some(key));
        assert_eq!(store.key_by_access_token(newest.digest, newest.expires_at).await.unwrap(), None);
        assert_eq!(store.login(login.family).await.unwrap(), Some(login));
    }
}
