use novo_tools::ToolError;
use serde_json::json;

use super::*;

fn connection(mut fields: Value) -> HttpConnection {
    fields["name"] = "acme".into();
    serde_json::from_value(fields).unwrap()
}

fn import(document: &str) -> Result<Api, ImportError> {
    Api::import(
        document,
        &connection(json!({"baseUrl": "https://api.example/v1/"})),
        &Credential::default(),
    )
}

/// A description with one `POST` at `path`.
fn openapi(path: &str, operation: &Value) -> Api {
    import(&json!({"openapi": "3.1.0", "paths": {path: {"post": operation}}}).to_string()).unwrap()
}

fn swagger(path: &str, parameters: &Value) -> Api {
    let paths = json!({path: {"post": {"parameters": parameters}}});
    import(&json!({"swagger": "2.0", "paths": paths}).to_string()).unwrap()
}

fn with_body(media_type: &str, media: &Value) -> Api {
    openapi("/a", &json!({"requestBody": {"content": {media_type: media}}}))
}

fn schema(api: &Api) -> Value {
    api.operations[0]
        .as_ref()
        .unwrap()
        .input_schema(&api.definitions, crate::schema::BUDGET_BYTES)
        .schemas
        .into()
}

fn arguments(api: &Api) -> Vec<String> {
    schema(api)["properties"].as_object().unwrap().keys().cloned().collect()
}

fn prepare(api: &Api, mut input: Value) -> Result<Prepared, ToolError> {
    let (operation, input) = (api.operations[0].as_ref().unwrap(), input.as_object_mut().unwrap());
    let schema = operation.input_schema(&api.definitions, crate::schema::BUDGET_BYTES).schemas;
    operation.prepare(&schema, input)
}

/// The path and query that `input` leads to, below the base URL.
fn target(api: &Api, input: Value) -> String {
    prepare(api, input).unwrap().url.as_str().replace("https://api.example/v1", "")
}

fn body(api: &Api, body: &Value) -> String {
    String::from_utf8_lossy(&prepare(api, json!({"body": body})).unwrap().body).into()
}

#[test]
fn every_style_is_written_as_openapi_defines_it() {
    let values = [json!("a b"), json!(["a", "b,"]), json!({"R": 1, "G": 2})];
    for (place, style, explode, expected) in [
        ("path", "simple", false, ["/a%20b", "/a,b%2C", "/R,1,G,2"]),
        ("path", "simple", true, ["/a%20b", "/a,b%2C", "/R=1,G=2"]),
        ("path", "label", false, ["/.a%20b", "/.a,b%2C", "/.R,1,G,2"]),
        ("path", "label", true, ["/.a%20b", "/.a.b%2C", "/.R=1.G=2"]),
        ("path", "matrix", false, ["/;c=a%20b", "/;c=a,b%2C", "/;c=R,1,G,2"]),
        ("path", "matrix", true, ["/;c=a%20b", "/;c=a;c=b%2C", "/;R=1;G=2"]),
        ("query", "form", false, ["/?c=a%20b", "/?c=a,b%2C", "/?c=R,1,G,2"]),
        ("query", "form", true, ["/?c=a%20b", "/?c=a&c=b%2C", "/?R=1&G=2"]),
        ("query", "spaceDelimited", false, ["/?c=a%20b", "/?c=a%20b%2C", "/?c=R%201%20G%202"]),
        ("query", "pipeDelimited", false, ["/?c=a%20b", "/?c=a%7Cb%2C", "/?c=R%7C1%7CG%7C2"]),
        (
            "query",
            "deepObject",
            true,
            ["/?c=a%20b", "/?c%5B0%5D=a&c%5B1%5D=b%2C", "/?c%5BR%5D=1&c%5BG%5D=2"],
        ),
    ] {
        let parameter =
            json!({"name": "c", "in": place, "style": style, "explode": explode, "schema": {}});
        let api = openapi(
            if place == "path" { "/{c}" } else { "/" },
            &json!({"parameters": [parameter]}),
        );
        assert_eq!(
            values.clone().map(|value| target(&api, json!({"c": value}))),
            expected,
            "{style}"
        );
    }
}

#[test]
fn every_collection_format_is_written_as_swagger_defines_it() {
    for (format, expected) in [
        (Value::Null, "/?c=1,2"),
        (json!("ssv"), "/?c=1%202"),
        (json!("tsv"), "/?c=1%092"),
        (json!("pipes"), "/?c=1%7C2"),
        (json!("multi"), "/?c=1&c=2"),
    ] {
        let api = swagger(
            "/",
            &json!([{"name": "c", "in": "query", "type": "array", "collectionFormat": format}]),
        );
        assert_eq!(target(&api, json!({"c": [1, 2]})), expected);
    }
}

#[test]
fn headers_cookies_and_json_parameters_reach_their_places() {
    let api = openapi(
        "/",
        &json!({"parameters": [
            {"name": "X-Tags", "in": "header", "schema": {}},
            {"name": "theme", "in": "cookie", "schema": {}},
            {"name": "where", "in": "query", "content": {"application/json": {"schema": {}}}},
            {"name": "next", "in": "query", "allowReserved": true, "schema": {}},
        ]}),
    );
    let input =
        json!({"X-Tags": ["a b", "c"], "theme": "x; admin=1", "where": {"a": 1}, "next": "/a&b"});
    let request = prepare(&api, input).unwrap();
    assert_eq!(request.headers["x-tags"], "a b,c");
    assert_eq!(request.headers["cookie"], "theme=x%3B%20admin%3D1");
    assert_eq!(request.url.query(), Some("where=%7B%22a%22%3A1%7D&next=/a%26b"));
    assert!(prepare(&api, json!({"X-Tags": "a\r\nX-Other: b"})).is_err());
}

#[test]
fn a_path_value_never_leads_to_another_path() {
    let api = openapi("/files/{name}/meta", &json!({}));
    assert_eq!(target(&api, json!({"name": "a/b?c#%2e"})), "/files/a%2Fb%3Fc%23%252e/meta");
    for name in ["", ".", "..", "../admin", "a\\..\\b"] {
        assert!(prepare(&api, json!({"name": name})).is_err(), "{name}");
    }
}

#[test]
fn one_name_in_three_places_keeps_three_values() {
    let api = openapi(
        "/teams/{id}",
        &json!({
            "parameters": [{"name": "id", "in": "query", "schema": {}}, {"name": "id", "in": "path", "schema": {}}],
            "requestBody": {"content": {"application/json": {"schema": {"properties": {"id": {}}}}}},
        }),
    );
    let request = prepare(&api, json!({"id": 1, "id_query": 2, "body": {"id": 3}})).unwrap();
    assert_eq!(request.url.as_str(), "https://api.example/v1/teams/1?id=2");
    assert_eq!(request.body, r#"{"id":3}"#);
}

#[test]
fn names_with_brackets_become_safe_and_are_sent_as_they_were() {
    let names = ["ids[]", "filter[state]", "filter_state"];
    let api = swagger(
        "/",
        &json!(names.map(|name| json!({"name": name, "in": "query", "type": "string"}))),
    );
    assert_eq!(arguments(&api), ["ids", "filter_state_query", "filter_state"]);
    let input = json!({"ids": "1", "filter_state_query": "2", "filter_state": "3"});
    assert_eq!(target(&api, input), "/?ids%5B%5D=1&filter%5Bstate%5D=2&filter_state=3");
    assert_eq!(target(&api, json!({"ids": null, "filter_state": ""})), "/?filter_state=");
}

#[test]
fn credentials_and_framing_headers_are_not_offered() {
    let hidden = [
        ("query", "sig"),
        ("header", "Authorization"),
        ("header", "token"),
        ("header", "Host"),
        ("header", "X-Own"),
    ];
    let mut parameters =
        hidden.map(|(place, name)| json!({"name": name, "in": place, "required": true})).to_vec();
    parameters.push(json!({"name": "token", "in": "query", "description": "Of the next page"}));
    let form = json!({"properties": {"api_key": {}, "text": {}}, "required": ["api_key"]});
    let document = json!({
        "openapi": "3.0.3",
        "components": {"securitySchemes": {"key": {"type": "apiKey", "in": "query", "name": "sig"}}},
        "paths": {"/": {"post": {
            "parameters": parameters,
            "requestBody": {"content": {"application/x-www-form-urlencoded": {"schema": form}}},
        }}},
    });
    let auth = json!({"type": "header", "name": "x-own", "secretId": format!("sec_{:032}", 1)});
    let connection = connection(json!({"baseUrl": "https://api.example", "auth": auth}));
    let api = Api::import(&document.to_string(), &connection, &Credential::default()).unwrap();
    assert_eq!(arguments(&api), ["token", "body"]);
    assert!(!schema(&api).to_string().contains("api_key"));
    assert_eq!(body(&api, &json!({"text": "a&b"})), "text=a%26b");
    assert!(prepare(&api, json!({"body": {"api_key": "guess"}})).is_err());
}

#[test]
fn a_deep_recursive_body_and_a_bare_array_are_sent_intact() {
    let node =
        json!({"$ref": "#/paths/~1a/post/requestBody/content/application~1json/schema/items"});
    let items = json!({"properties": {"note": {"type": "string", "nullable": true}, "children": {"type": "array", "items": node}}});
    let api = with_body("application/json", &json!({"schema": {"type": "array", "items": items}}));
    let tree = (0..5).fold(json!([]), |children, _| json!([{"note": null, "children": children}]));
    assert_eq!(body(&api, &tree), tree.to_string());
}

#[test]
fn a_multipart_body_carries_fields_and_binary_files() {
    let properties =
        json!({"file": {"type": "string", "format": "binary"}, "meta": {"type": "object"}});
    let api = with_body("multipart/form-data", &json!({"schema": {"properties": properties}}));
    let file = json!({"content": "AP8Q", "encoding": "base64", "filename": "a\"\r\n.bin"});
    let request = prepare(&api, json!({"body": {"meta": {"a": 1}, "file": file}})).unwrap();
    let boundary =
        request.headers["content-type"].to_str().unwrap().split_once("boundary=").unwrap().1;
    let head = format!(
        "--{boundary}\r\nContent-Disposition: form-data; name=\"meta\"\r\nContent-Type: application/json\r\n\r\n{{\"a\":1}}\r\n\
         --{boundary}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a%22%0D%0A.bin\"\r\n\
         Content-Type: application/octet-stream\r\n\r\n"
    );
    let expected =
        [head.as_bytes(), &[0, 0xff, 0x10], format!("\r\n--{boundary}--\r\n").as_bytes()].concat();
    assert_eq!(request.body, expected);
    assert!(
        prepare(&api, json!({"body": {"file": {"content": "!", "encoding": "base64"}}})).is_err()
    );
}

#[test]
fn swagger_form_fields_and_plain_bodies_are_sent() {
    let form = swagger("/", &json!([{"name": "to", "in": "formData", "type": "array"}]));
    assert_eq!(body(&form, &json!({"to": ["a", "b"]})), "to=a,b");
    let upload = swagger("/", &json!([{"name": "log", "in": "formData", "type": "file"}]));
    assert!(body(&upload, &json!({"log": "text"})).contains("filename=\"log\""));
    assert_eq!(body(&with_body("application/xml", &json!({})), &json!("<a/>")), "<a/>");
    assert_eq!(
        body(
            &with_body("image/png", &json!({})),
            &json!({"content": "aGk=", "encoding": "base64"})
        ),
        "hi"
    );
}

#[test]
fn an_operation_that_cannot_be_mapped_says_why() {
    for (operation, reason) in [
        (
            json!({"parameters": [{"$ref": "common.yaml#/Id"}]}),
            "`common.yaml#/Id` is not in the description",
        ),
        (json!({"parameters": [{"$ref": "#/paths/~1/post/parameters/0"}]}), "in a circle"),
        (json!({"parameters": [{"name": "a", "in": "query", "style": "odd"}]}), "unknown style"),
        (json!({"parameters": [{"name": "a"}]}), "lacks"),
    ] {
        let unmapped = openapi("/", &operation).operations.remove(0).err().unwrap();
        assert!(unmapped.reason.contains(reason), "{unmapped:?}");
    }
}

#[test]
fn yaml_words_and_numbers_keep_their_meaning() {
    let document = "\u{feff}swagger: 2.0\r\npaths:\r\n  /a:\r\n    get:\r\n      responses: {200: {}}\r\n      \
        parameters: [{name: on, in: query, type: string, enum: [no, se]}]\r\n";
    assert_eq!(schema(&import(document).unwrap())["properties"]["on"]["enum"], json!(["no", "se"]));
}

#[test]
fn a_document_that_gives_no_tools_names_the_cause() {
    for (document, cause) in [
        ("{\"openapi\": ", "not valid JSON: it ends too early, at line 1, column 12"),
        ("{\"openapi\" 3}", "not valid JSON: it cannot be read past line 1, column 12"),
        ("a: [", "not valid YAML"),
        ("<html></html>", "needs `swagger"),
        ("openapi: 4.0.0", "needs `swagger"),
        ("openapi: 3.0.0", "no operations"),
    ] {
        assert!(import(document).err().unwrap().to_string().contains(cause), "{document}");
    }
}

#[test]
fn a_small_document_that_repeats_a_large_part_is_refused() {
    let operation = json!({"get": {"parameters": [{"$ref": "#/large"}]}});
    let paths: serde_json::Map<_, _> =
        (0..400).map(|n| (format!("/{n}"), operation.clone())).collect();
    let large = json!({"name": "a", "in": "query", "description": "x".repeat(100_000)});
    let document = json!({"openapi": "3.0.0", "large": large, "paths": paths});
    assert_eq!(import(&document.to_string()).err(), Some(ImportError::TooRepetitive));
}

#[test]
fn a_fetched_document_cannot_send_the_secret_to_another_host() {
    let auth = json!({"type": "bearer", "secretId": format!("sec_{:032}", 1)});
    let connection =
        connection(json!({"specUrl": "https://docs.example/spec/a.json", "auth": auth}));
    let base_url = |server| {
        let server = json!({"url": server, "variables": {"v": {"default": "v2"}}});
        let document =
            json!({"openapi": "3.0.0", "servers": [server], "paths": {"/": {"get": {}}}});
        Api::import(&document.to_string(), &connection, &Credential::default())
            .map(|api| api.operations[0].as_ref().unwrap().server.to_string())
    };
    assert_eq!(base_url("/{v}"), Ok("https://docs.example/v2".into()));
    assert_eq!(base_url("https://other.example"), Err(ImportError::ForeignServer));
}
