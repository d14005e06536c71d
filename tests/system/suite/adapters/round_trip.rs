//! For every tool of a description: its schema shows what the operation accepts, and a value drawn
//! from it arrives whole and valid. Nothing here shares code with the gateway.

mod description;
mod draw;
mod generated;
mod wire;

use std::{collections::BTreeMap, fs, sync::Arc};

use fastrand::Rng;
use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use system_tests::{package_path, text};

use self::description::{Operation, list};
use super::{
    register,
    servers::{Received, Scripted, reply},
    setup, start_run,
};

/// What the gateway fills, and a model may not.
const WITHHELD: [&str; 6] =
    ["authorization", "content-type", "content-length", "token", "api_key", "access_token"];
/// The only reasons to refuse a value that the schema allows: the wire cannot carry it.
const REFUSALS: [&str; 6] = [
    "splits this value at",
    "cannot hold this empty",
    "null cannot be written",
    "cannot be empty",
    "one line of ASCII text",
    "`body.contentType`: use image/*",
];

#[derive(Default, Debug)]
struct Tally {
    arrived: usize,
    refused: usize,
    /// No value was found that matches its patterns.
    undrawn: usize,
    faults: BTreeMap<String, String>,
}

async fn check(name: &str, document: &Value, draws: usize) {
    let last = Arc::new(Mutex::new(None::<Received>));
    let slot = last.clone();
    let api = Scripted::start(move |request| {
        *slot.lock() = Some(request.clone());
        reply(200, json!({}))
    })
    .await;
    let world = setup().with("NOVO_RUN_CALLS_PER_MINUTE", 10_000).start().await;
    let connection = json!({"spec": document.to_string(), "baseUrl": api.url});
    let id = register(&world, "http-connections", connection).await;
    let report = world.admin.post(&format!("/v1/http-connections/{id}/test"), json!({})).await.ok();
    for skipped in list(&report["skipped"]) {
        assert!(text(&skipped["reason"]).contains("allowedOrigins"), "{skipped}");
    }
    let agent = json!({"capabilities": {"http": [{"connectionId": id, "approval": "never"}]}});
    let (run, mut rng, mut tally) =
        (start_run(&world, agent).await, Rng::with_seed(1), Tally::default());
    for tool in list(&report["tools"]) {
        let operation = Operation::described_as(document, text(&tool["description"]));
        let mut schema = tool["inputSchema"].clone();
        schema["properties"].as_object_mut().unwrap().shift_remove("retryOf");
        let mut outcome = shows_all(&operation, &schema, &mut rng);
        for _ in 0..draws {
            let Some(input) = draw::valid(&schema, &mut rng) else {
                tally.undrawn += 1;
                continue;
            };
            let call = run.call(text(&tool["name"]), input.clone()).await;
            let (request, message) = (last.lock().take(), call["error"]["message"].to_string());
            if let Some(request) = request {
                tally.arrived += 1;
                let arrival = arrives(&operation, &schema, &input, &request);
                outcome =
                    outcome.and(arrival.map_err(|fault| format!("{fault}; {}", request.line)));
            } else if REFUSALS.iter().any(|reason| message.contains(reason)) {
                tally.refused += 1;
            } else {
                outcome = outcome.and(Err(format!("not sent: {message}")));
            }
        }
        if let Err(fault) = outcome {
            tally.faults.insert(text(&tool["name"]).into(), fault.chars().take(500).collect());
        }
    }
    println!("{name}: {} tools, {tally:#?}", list(&report["tools"]).len());
    assert!(tally.faults.is_empty(), "{name} has faults");
    assert!(tally.arrived > 3 * (tally.refused + tally.undrawn), "too few calls were made");
}

/// The argument that stands for a parameter.
fn argument_for<'a>(schema: &'a Value, parameter: &Value) -> Option<&'a str> {
    let (name, place) = (text(&parameter["name"]), text(&parameter["in"]));
    let label = format!("The {place} parameter `{name}`");
    let arguments = schema["properties"].as_object()?;
    let is_labelled =
        |each: &Value| each["description"].as_str().is_some_and(|about| about.starts_with(&label));
    let renamed = arguments.iter().find(|(_, each)| is_labelled(each));
    renamed.or(arguments.get_key_value(name)).map(|(name, _)| name.as_str())
}

fn is_withheld(name: &str) -> bool {
    WITHHELD.contains(&name.to_ascii_lowercase().as_str())
}

/// Whatever is valid under the description is valid under the tool's schema, and is named in it.
fn shows_all(operation: &Operation<'_>, schema: &Value, rng: &mut Rng) -> Result<(), String> {
    let mut pairs = Vec::new();
    for parameter in operation.parameters() {
        match argument_for(schema, parameter) {
            Some(argument) => pairs.push((argument, operation.schema_of(parameter))),
            None if is_withheld(text(&parameter["name"])) => {}
            None => return Err(format!("no argument for {}", parameter["name"])),
        }
    }
    // Text of any other syntax is the model's to write.
    let bodies = operation.bodies().into_iter();
    let bodies = bodies.filter(|(kind, _)| kind.contains("json") || kind.contains("form"));
    pairs.extend(bodies.map(|(_, media)| ("body", operation.schema_of(&media))));
    for (argument, original) in pairs {
        let Some(mut value) = draw::valid(&original, rng) else { continue };
        let shown = &schema["properties"][argument];
        if let Value::Object(fields) = &mut value {
            fields.retain(|name, _| !is_withheld(name) || names(shown, name));
            let hidden = fields.keys().find(|name| !names(shown, name) && names(&original, name));
            hidden.map_or(Ok(()), |name| Err(format!("`{argument}.{name}` is not shown")))?;
        }
        // A form whose only field is a credential has no argument.
        if shown.is_null() && value == json!({}) {
            continue;
        }
        validate(shown, &value).map_err(|fault| format!("`{argument}` excludes: {fault}"))?;
    }
    Ok(())
}

fn names(schema: &Value, field: &str) -> bool {
    let mut parts = list(&schema["anyOf"]).iter().chain(list(&schema["allOf"]));
    schema["properties"].get(field).is_some() || parts.any(|part| names(part, field))
}

fn arrives(
    operation: &Operation<'_>,
    schema: &Value,
    input: &Value,
    request: &Received,
) -> Result<(), String> {
    for parameter in operation.parameters() {
        let Some(argument) = argument_for(schema, parameter) else { continue };
        let (name, value) = (&parameter["name"], &input[argument]);
        if value.is_null() {
            let is_absent = parameter["in"] == "header" && request.header(text(name)).is_empty();
            if is_absent && parameter["required"] == true && input.get(argument).is_none() {
                return Err(format!("the required {name} is missing"));
            }
            continue;
        }
        if !wire::carries_parameter(request, operation.path, parameter, value) {
            return Err(format!("{name} = {value} did not arrive"));
        }
        validate(&operation.schema_of(parameter), value)?;
    }
    let Some(body) = input.get("body").filter(|_| !operation.bodies().is_empty()) else {
        return Ok(());
    };
    let (sent_as, body) = (request.header("content-type"), with_plain_files(body));
    let mut declared = operation.bodies().into_iter();
    let declared = declared.find(|(kind, _)| sent_as.starts_with(kind.split('*').next().unwrap()));
    let (_, media) = declared.ok_or_else(|| format!("{sent_as} is not declared"))?;
    if !wire::carries_body(request, &media["encoding"], &body) {
        return Err(format!("{body} arrived as {}", request.body));
    }
    // Null in a merge patch removes a field, and is no value of it.
    let body = if sent_as.contains("merge-patch") { without_nulls(&body) } else { body };
    let original = description::without_required(operation.schema_of(&media), &is_withheld);
    validate(&original, &body).map_err(|fault| format!("invalid as {sent_as}: {fault}"))
}

fn validate(schema: &Value, value: &Value) -> Result<(), String> {
    let validator =
        jsonschema::draft202012::new(schema).map_err(|error| format!("bad schema: {error}"))?;
    validator.validate(value).map_err(|error| error.to_string())
}

fn with_plain_files(value: &Value) -> Value {
    match value {
        _ if *value == draw::file() => draw::FILE_TEXT.into(),
        Value::Array(items) => items.iter().map(with_plain_files).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), with_plain_files(field))).collect()
        }
        other => other.clone(),
    }
}

fn without_nulls(value: &Value) -> Value {
    let Value::Object(fields) = value else { return value.clone() };
    let fields = fields.iter().filter(|(_, field)| !field.is_null());
    fields.map(|(name, field)| (name.clone(), without_nulls(field))).collect::<Map<_, _>>().into()
}

fn read(file: &std::path::Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

#[tokio::test]
async fn values_for_generated_descriptions_arrive_whole_and_valid() {
    for version in ["2.0", "3.0.3", "3.1.0"] {
        check(version, &generated::description(version, &mut Rng::with_seed(7)), 2).await;
    }
}

#[tokio::test]
async fn values_for_the_gateways_own_description_arrive_whole_and_valid() {
    check("the gateway", &read(&package_path("../../sdk/openapi.json")), 1).await;
}

/// `DESCRIPTION` names another file, in JSON, to check in its place.
#[tokio::test]
async fn values_for_githubs_description_arrive_whole_and_valid() {
    let github = package_path("node_modules/@octokit/openapi/generated/api.github.com.json");
    let file = std::env::var_os("DESCRIPTION").map_or(github, Into::into);
    check(&file.to_string_lossy(), &read(&file), 1).await;
}
