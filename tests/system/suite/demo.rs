//! The demo checks each thing that it says.

#[tokio::test]
async fn the_demo_goes_as_told() {
    let (world, _) = ::demo::narrate(system_tests::Laptop::reaching).await;
    assert_eq!(world.app.issue(1).comments().len(), 1);
}
