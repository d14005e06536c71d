//! Streamable HTTP as ordinary servers and proxies speak it.

use std::{convert::Infallible, io::Write};

use axum::body::Body;
use flate2::{
    Compression,
    write::{GzEncoder, ZlibEncoder},
};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use system_tests::eventually;
use tokio::sync::Notify;

use super::{fake::*, *};

const LIST_CHANGED: &str = "data: {\"method\":\"notifications/tools/list_changed\"}\n\n";

async fn trusted_run(world: &World, server: &Scripted, fields: Value) -> Run {
    run_with(world, &[with(json!({"url": server.url, "trusted": true}), fields)], "never").await
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn in_style(request: &Received) -> Answer {
    let json = message(request, &words("héllo"));
    let (event, id) = (format!("data: {json}\n\n"), &request.json["id"]);
    let zipped = ("content-encoding", "gzip");
    let in_pieces =
        |bytes: &[u8]| dripping(bytes.chunks(7).map(<[u8]>::to_vec).collect(), Duration::ZERO);
    match text(&arguments(request)["style"]) {
        "gzip" => raw(200, &[JSON, zipped], gzip(json.as_bytes())),
        "gzip stream" => raw(200, &[STREAM, zipped], in_pieces(&gzip(event.as_bytes()))),
        "deflate" => {
            let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(json.as_bytes()).unwrap();
            raw(200, &[JSON, ("content-encoding", "deflate")], encoder.finish().unwrap())
        }
        "charset" => raw(200, &[("content-type", "Text/Event-Stream; charset=UTF-8")], event),
        "mark" => raw(200, &[JSON], format!("\u{feff}{json}")),
        "batch" => raw(200, &[JSON], format!(r#"[{{"method":"notifications/message"}},{json}]"#)),
        "string id" => {
            reply(200, json!({"id": id.to_string(), "result": words("héllo"), "error": null}))
        }
        "half a character" => raw(200, &[JSON], json.replace("héllo", r"héllo \ud83d")),
        "noise" => {
            let lines = json.replacen(',', ",\r\ndata: ", 1);
            let noise = ": ping\r\n\r\nkeep-alive\r\nx-trace: 1\r\nretry: soon\r\n\r\ndata:\r\n\r\n\
                         event: heartbeat\r\ndata: {\r\n\r\n";
            let all = format!("{noise}event: message\r\ndata:{lines}\r\n\r\n");
            raw(200, &[STREAM], in_pieces(all.as_bytes()))
        }
        "unended" => raw(200, &[STREAM], event.trim_end().to_owned()),
        "left open" => {
            let events = stream::iter([Ok::<_, Infallible>(event)]).chain(stream::pending());
            raw(200, &[STREAM], Body::from_stream(events))
        }
        _ => raw(200, &[JSON, zipped], gzip(&vec![b' '; 9 << 20])),
    }
}

#[tokio::test]
async fn a_reply_is_read_however_a_server_or_its_proxy_has_dressed_it() {
    let (world, server) = (setup().start().await, on_calls(in_style).await);
    let run = trusted_run(&world, &server, json!({})).await;
    let styles = "gzip,gzip stream,deflate,charset,mark,batch,string id,half a character,noise,\
                  unended,left open";
    for style in styles.split(',') {
        let call = run.call(LOOK, json!({"style": style})).await;
        assert!(text(&call["text"]).starts_with("héllo"), "{style}: {call}");
    }
    let error = run.failed(LOOK, json!({"style": "too large"}), "adapter_failed").await;
    assert_says(&error["message"], "is over 8388608 bytes");
}

#[tokio::test]
async fn an_old_revisions_name_and_a_balancers_cookie_are_accepted() {
    let server = server_with(|request| match request.json["method"].as_str() {
        Some("server/discover") => Some(Answer::Close),
        Some("initialize") => {
            assert_eq!(request.header("mcp-protocol-version"), "");
            let introduction = message(request, &json!({"protocolVersion": "2024-11-05"}));
            Some(raw(200, &[JSON, ("set-cookie", "node=b; Path=/")], introduction))
        }
        _ => (request.header("cookie") != "node=b").then(|| raw(404, &[], "")),
    })
    .await;
    let world = setup().start().await;
    trusted_run(&world, &server, json!({})).await.completed(SAVE, json!({})).await;
    assert_eq!(server.last().header("mcp-protocol-version"), "2024-11-05");
}

#[tokio::test]
async fn only_a_307_or_308_within_the_origin_is_followed() {
    let (world, elsewhere) = (setup().start().await, server_with(|_| None).await);
    let other = elsewhere.url.clone();
    let server = server_with(move |request| {
        let (status, to) = match request.line.split(' ').nth(1)? {
            "/mcp" => (307, "/v2"),
            "/v2" => (308, "v2/"),
            "/moved" => (302, "/v2/"),
            "/away" => (307, other.as_str()),
            "/loop" => (307, "/loop"),
            _ => return None,
        };
        Some(raw(status, &[("location", to)], ""))
    })
    .await;
    let auth = bearer(&world).await;
    let at = |path: &str| json!({"url": format!("{}{path}", server.url), "auth": auth});
    trusted_run(&world, &server, at("/mcp")).await.completed(SAVE, json!({})).await;
    assert_eq!(server.last().line, "POST /v2/");
    assert_eq!(server.last().header("authorization"), format!("Bearer {TOKEN}"));
    for path in ["/moved", "/away", "/loop"] {
        assert_says(&report_on(&world, at(path)).await["error"]["message"], "redirect");
    }
    assert!(elsewhere.received().is_empty());
}

#[tokio::test]
async fn neither_a_cursor_that_repeats_nor_a_faulty_entry_loses_the_other_tools() {
    let server = server_with(|request| {
        let page = match request.json["params"]["cursor"].as_str() {
            None => json!({"tools": [{"name": "look"}, {"name": "odd", "description": 1}], "nextCursor": "a"}),
            Some(_) => json!({"tools": [{"name": "save"}], "nextCursor": "a"}),
        };
        is(request, "tools/list").then(|| result(request, &page))
    })
    .await;
    let report = report_on(&setup().start().await, json!({"url": server.url})).await;
    let names: Vec<_> =
        report["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, [LOOK, SAVE]);
    assert_eq!((text(&report["skipped"][0]["name"]), count(&server, "tools/list")), ("odd", 2));
}

#[tokio::test]
async fn progress_extends_a_call_and_silence_cancels_it() {
    let server = on_calls(|request| {
        let token = match arguments(request)["reports"].as_bool() {
            Some(true) => &request.json["params"]["_meta"]["progressToken"],
            _ => &Value::Null,
        };
        let progress =
            json!({"method": "notifications/progress", "params": {"progressToken": token}});
        let mut events = vec![format!("data: {progress}\n\n").into_bytes(); 30];
        events.push(format!("data: {}\n\n", message(request, &words("done"))).into_bytes());
        raw(200, &[STREAM], dripping(events, Duration::from_millis(100)))
    })
    .await;
    let world = setup().start().await;
    let run = trusted_run(&world, &server, json!({"timeoutMs": 1500})).await;
    let (_, error) = tokio::join!(
        run.completed(LOOK, json!({"reports": true})),
        run.failed(LOOK, json!({"reports": false}), "adapter_failed"),
    );
    assert_says(&error["message"], "within 1500 ms");
    let find = |wanted: fn(&Received) -> bool| server.received().into_iter().find(wanted);
    let cancelled = async || find(|request| is(request, "notifications/cancelled"));
    let cancelled = eventually("the call is cancelled", cancelled).await;
    let silent = find(|request| arguments(request)["reports"] == false).unwrap();
    assert_eq!(cancelled.json["params"]["requestId"], silent.json["id"]);
    assert_eq!(cancelled.header("mcp-session-id"), "one");
    assert_eq!(count(&server, "notifications/cancelled"), 1);
}

#[tokio::test]
async fn progress_does_not_hold_up_a_shutdown() {
    let server = on_calls(|request| {
        let token = &request.json["params"]["_meta"]["progressToken"];
        let progress =
            json!({"method": "notifications/progress", "params": {"progressToken": token}});
        let events = vec![format!("data: {progress}\n\n").into_bytes(); 6000];
        raw(200, &[STREAM], dripping(events, Duration::from_millis(100)))
    })
    .await;
    let mut world = setup().start().await;
    let run = trusted_run(&world, &server, json!({"timeoutMs": 1500})).await;
    let stop = async {
        eventually("the call arrives", async || (count(&server, "tools/call") == 1).then_some(()))
            .await;
        world.server.stop().await
    };
    let (call, exit) = tokio::join!(run.call(SAVE, json!({})), stop);
    assert_eq!(call["status"], "outcome_unknown");
    assert_says(&call["text"], "the gateway stopped");
    assert!(exit.success());
}

#[tokio::test]
async fn cancelling_a_run_cancels_its_read() {
    let (world, server) = (setup().start().await, on_calls(|_| Answer::Hang).await);
    let run = trusted_run(&world, &server, json!({"timeoutMs": 600_000})).await;
    let has = |method| (count(&server, method) == 1).then_some(());
    let cancel = async {
        eventually("the call arrives", async || has("tools/call")).await;
        world.admin.post(&run.path("/cancel"), json!({})).await.ok();
    };
    let (error, ()) = tokio::join!(run.failed(LOOK, json!({}), "adapter_failed"), cancel);
    assert_says(&error["message"], "the run ended");
    eventually("the server is told", async || has("notifications/cancelled")).await;
}

#[tokio::test]
async fn a_closed_stream_is_resumed_and_its_write_is_never_sent_again() {
    let answer = Mutex::new(String::new());
    let server = server_with(move |request| {
        let events = match request.header("last-event-id") {
            "" if is(request, "tools/call") => {
                *answer.lock() = message(request, &words("done"));
                format!("id: {}\nretry: 20\ndata:\n\n", text(&arguments(request)["event"]))
            }
            "" => return None,
            "first" => "id: second\ndata:\n\nid: cut\ndata: {\"id\"".to_owned(),
            "second" => format!("id: third\ndata: {}\n\n", answer.lock()),
            _ => return Some(raw(404, &[], "")),
        };
        Some(raw(200, &[STREAM], events))
    })
    .await;
    let world = setup().start().await;
    let run = trusted_run(&world, &server, json!({})).await;
    assert_eq!(run.completed(SAVE, json!({"event": "first"})).await["text"], "done");
    assert_eq!(server.last().header("mcp-session-id"), "one");
    assert_eq!(run.call(SAVE, json!({"event": "forgotten"})).await["status"], "outcome_unknown");
    assert_eq!(count(&server, "tools/call"), 2);
}

#[tokio::test]
async fn only_a_refusal_of_the_session_has_a_call_sent_again() {
    let refusals = Mutex::new(vec![
        (400, "Bad Request: No valid session ID provided"),
        (0, ""),
        (400, "the order was saved, but is not valid"),
    ]);
    let server = on_calls(move |request| match refusals.lock().remove(0) {
        (0, _) => ordinary(request),
        (status, said) => {
            reply(status, json!({"id": request.json["id"], "error": {"message": said}}))
        }
    })
    .await;
    let world = setup().start().await;
    let run = trusted_run(&world, &server, json!({})).await;
    run.completed(SAVE, json!({"order": 1})).await;
    run.failed(SAVE, json!({"order": 2}), "tool_failed").await;
    assert_eq!((count(&server, "initialize"), count(&server, "tools/call")), (2, 3));
}

#[tokio::test]
async fn a_call_that_is_handed_back_with_a_state_goes_on_from_it() {
    let server = on_calls(|request| {
        if let Some(state) = request.json["params"]["requestState"].as_str() {
            return result(request, &words(state));
        }
        let asked = &arguments(request)["asks"];
        let more =
            json!({"resultType": "input_required", "requestState": "half", "inputRequests": asked});
        result(request, &more)
    })
    .await;
    let world = setup().start().await;
    let run = trusted_run(&world, &server, json!({"protocolVersion": "2026-07-28"})).await;
    assert_eq!(run.completed(SAVE, json!({})).await["text"], "half");
    let error = run.failed(SAVE, json!({"asks": {"name": {}}}), "tool_failed").await;
    assert_says(&error["message"], "further input");
}

#[tokio::test]
async fn a_change_is_heard_on_a_calls_stream_and_on_the_servers_own() {
    let (version, announce) = (Arc::new(AtomicU32::new(0)), Arc::new(Notify::new()));
    let (current, announced) = (version.clone(), announce.clone());
    let server = server_with(move |request| match request.json["method"].as_str() {
        Some("tools/list") => {
            let name = format!("v{}", current.load(Ordering::SeqCst));
            Some(result(request, &json!({"tools": [{"name": name}]})))
        }
        Some("tools/call") => {
            current.fetch_add(1, Ordering::SeqCst);
            let done = message(request, &words("done"));
            Some(raw(200, &[STREAM], format!("{LIST_CHANGED}data: {done}\n\n")))
        }
        None if request.line.starts_with("GET") => {
            let events = stream::unfold(announced.clone(), |announced| async move {
                announced.notified().await;
                Some((Ok::<_, Infallible>(LIST_CHANGED), announced))
            });
            Some(raw(200, &[STREAM], Body::from_stream(events)))
        }
        _ => None,
    })
    .await;
    let world = setup().start().await;
    let run = trusted_run(&world, &server, json!({})).await;
    run.completed("mcp__acme__v0", json!({})).await;
    assert_eq!(run.tool_names().await, ["mcp__acme__v1"]);

    version.store(7, Ordering::SeqCst);
    assert_eq!(run.tool_names().await, ["mcp__acme__v1"]);
    announce.notify_one();
    let is_listed = async || (run.tool_names().await == ["mcp__acme__v7"]).then_some(());
    eventually("the new tool is listed", is_listed).await;
    assert_eq!((count(&server, "initialize"), count(&server, "tools/list")), (1, 3));
}
