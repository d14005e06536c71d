//! Clients that hold on to the gateway.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;
use system_tests::{Run, World, eventually};
use tokio::{io::AsyncWriteExt, net::TcpSocket};

async fn open_stream(run: &Run) -> reqwest::Response {
    run.client.request(Method::GET, &run.path("/events")).send().await.unwrap()
}

/// Takes the gateway's 30 seconds of patience.
#[tokio::test]
async fn streams_are_limited_and_one_that_is_never_read_is_closed() {
    let world = World::start().await;
    let run = world.open_run(&world.create_agent(json!({})).await).await;
    let input = json!({"filler": "x".repeat(60_000)});
    for _ in 0..200 {
        run.call("no_such_tool", input.clone()).await;
    }
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(4096).unwrap();
    let address = world.server.url.trim_start_matches("http://").parse().unwrap();
    let mut deaf = socket.connect(address).await.unwrap();
    let (path, token) = (run.path("/events"), run.client.bearer.as_deref().unwrap());
    let request =
        format!("GET {path} HTTP/1.1\r\nhost: novo\r\nauthorization: Bearer {token}\r\n\r\n");
    deaf.write_all(request.as_bytes()).await.unwrap();
    deaf.readable().await.unwrap();

    let follow = async || {
        let request = run.client.request(Method::GET, &path).header("last-event-id", "1000");
        request.send().await.unwrap()
    };
    let mut open = join_all((1..32).map(|_| follow())).await;
    assert!(open.iter().all(|stream| stream.status() == 200));
    let refusal = run.client.send(run.client.request(Method::GET, &path)).await;
    refusal.refused(429, "too_many_streams");
    assert_eq!(open_stream(&world.resume(&run).await).await.status(), 200);

    let has_room = async || Some(follow().await).filter(|stream| stream.status() == 200);
    open.pop();
    open.push(eventually("a closed stream makes room", has_room).await);
    eventually("the deaf client is cut off", has_room).await;
}

#[tokio::test]
async fn headers_bodies_and_nesting_past_their_limits_are_refused() {
    let world = World::start().await;
    let run = world.open_run(&world.create_agent(json!({})).await).await;
    let send = async |body: String| {
        run.client.send(run.client.request(Method::POST, &run.path("/tool-calls")).body(body)).await
    };
    let nested = |levels: usize| {
        let lists = "[".repeat(levels - 2) + &"]".repeat(levels - 2);
        format!(r#"{{"name": "no_such_tool", "input": {{"a": {lists}}}}}"#)
    };
    for (levels, code) in
        [(65, "tool_not_available"), (66, "invalid_input"), (127, "invalid_input")]
    {
        assert_eq!(send(nested(levels)).await.ok()["error"]["code"], code);
    }
    send(nested(128)).await.refused(400, "invalid_request");
    assert_eq!(run.client.get(&run.path("/events")).await.status, 200);
    send(" ".repeat((32 << 20) + 1)).await.refused(413, "body_too_large");

    let with_headers = async |bytes| {
        let request =
            run.client.request(Method::GET, "/healthz").header("filler", "x".repeat(bytes));
        run.client.try_send(request).await.map(|reply| reply.status)
    };
    assert_eq!(with_headers(65_000).await.unwrap(), 200);
    for bytes in [65_536, 100_000, 200_000] {
        // The gateway may close before the client has read its answer.
        assert!(with_headers(bytes).await.map_or(true, |status| status == 431), "{bytes}");
    }
}
