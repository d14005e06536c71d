use novo_runtime::KeyStore;
use novo_signing::MasterKey;
use novo_storage::OpenError;

use crate::fixture::Fixture;

on_both! {
    async fn only_the_first_master_key_unlocks(fixture: Fixture) {
        let node = fixture.reopen().await;
        let refusal = node.unlock(&MasterKey::generate(&fixture.ambient)).await;
        assert!(matches!(refusal, Err(OpenError::WrongMasterKey)));
        node.unlock(&fixture.master_key).await.unwrap();
    }

    async fn opening_again_keeps_the_data(fixture: Fixture) {
        let organizations = fixture.reopen().await.organizations().await.unwrap();
        assert_eq!(organizations, fixture.store.organizations().await.unwrap());
        assert_eq!([organizations[0].id, organizations[1].id], [fixture.acme, fixture.rival]);
    }
}
