//! Reads a request as a server would, by the styles of OpenAPI and Swagger.

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;
use system_tests::{scripted::Received, text};

/// The texts in a value, each under the keys or positions that lead to it.
type Pieces = Vec<(Vec<String>, String)>;

fn unescaped(text: &str) -> String {
    percent_decode_str(&text.replace('+', " ")).decode_utf8().unwrap().into()
}

fn pairs(text: &str, separator: &str) -> Vec<(String, String)> {
    let pairs = text.split(separator).filter(|pair| !pair.is_empty());
    let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.map(|(name, value)| (unescaped(name), value.to_owned())).collect()
}

/// Whether `pieces` are all of `value`, and nothing else.
fn spell(value: &Value, pieces: &[(Vec<String>, String)]) -> bool {
    let children: Vec<(String, &Value)> = match (pieces, value) {
        ([(keys, text)], Value::String(sent)) => return keys.is_empty() && text == sent,
        ([(keys, text)], _) if keys.is_empty() && text.is_empty() => {
            return matches!(value.to_string().as_str(), "null" | "[]" | "{}");
        }
        ([(keys, text)], _) if keys.is_empty() => {
            return serde_json::from_str::<Value>(text).is_ok_and(|read| read == *value);
        }
        (_, Value::Array(items)) => {
            items.iter().enumerate().map(|(n, item)| (n.to_string(), item)).collect()
        }
        (_, Value::Object(fields)) => {
            fields.iter().map(|(name, field)| (name.clone(), field)).collect()
        }
        _ => return false,
    };
    let is_known = |keys: &[String]| children.iter().any(|(key, _)| keys.first() == Some(key));
    pieces.iter().all(|(keys, _)| is_known(keys))
        && children.iter().all(|(key, child)| {
            let own = pieces.iter().filter(|(keys, _)| keys[0] == *key);
            spell(
                child,
                &own.map(|(keys, text)| (keys[1..].to_vec(), text.clone())).collect::<Pieces>(),
            )
        })
}

fn numbered(items: impl IntoIterator<Item = String>) -> Pieces {
    items.into_iter().enumerate().map(|(n, item)| (vec![n.to_string()], item)).collect()
}

/// The style's name, and whether it explodes.
fn style<'a>(declared: &'a Value, usual: &'a str) -> (&'a str, bool) {
    let usual = if declared["type"].is_null() { usual } else { "csv" };
    let name =
        declared["style"].as_str().or(declared["collectionFormat"].as_str()).unwrap_or(usual);
    (name, declared["explode"].as_bool().unwrap_or(matches!(name, "form" | "multi")))
}

/// Splits one text. The value that was sent says only whether to expect a list or an object.
fn split(
    raw: &str,
    (style, explode): (&str, bool),
    like: &Value,
    read: fn(&str) -> String,
) -> Pieces {
    let parts = |separator: char| read(raw).split(separator).map(str::to_owned).collect::<Vec<_>>();
    let items: Vec<String> = match style {
        _ if !like.is_array() && !like.is_object() => return vec![(Vec::new(), read(raw))],
        "spaceDelimited" | "ssv" => parts(' '),
        "pipeDelimited" | "pipes" => parts('|'),
        "tsv" => parts('\t'),
        "label" if explode => raw.split('.').map(read).collect(),
        _ => raw.split(',').map(read).collect(),
    };
    match like {
        Value::Array(_) => numbered(items),
        _ if explode => {
            let fields = items.iter().filter_map(|item| item.split_once('='));
            fields.map(|(key, item)| (vec![key.into()], item.into())).collect()
        }
        _ => items.chunks_exact(2).map(|pair| (vec![pair[0].clone()], pair[1].clone())).collect(),
    }
}

fn in_pairs(
    pairs: &[(String, String)],
    name: &str,
    style: (&str, bool),
    value: &Value,
    read: fn(&str) -> String,
) -> bool {
    let own: Vec<_> = pairs.iter().filter(|(each, _)| each == name).map(|(_, raw)| raw).collect();
    let pieces: Pieces = match (style, value, &own[..]) {
        (("deepObject", _), ..) => {
            let inside = pairs.iter().filter_map(|(each, raw)| {
                let rest = each
                    .strip_prefix(name)
                    .filter(|rest| rest.is_empty() || rest.starts_with('['))?;
                let keys = rest.split(['[', ']']).filter(|key| !key.is_empty());
                Some((keys.map(str::to_owned).collect(), read(raw)))
            });
            inside.collect()
        }
        ((_, true), Value::Array(_), _) => numbered(own.iter().map(|raw| read(raw))),
        ((_, true), Value::Object(fields), _) => {
            let inside = pairs.iter().filter(|(each, _)| fields.contains_key(each));
            inside.map(|(key, raw)| (vec![key.clone()], read(raw))).collect()
        }
        (_, _, [raw]) => split(raw, style, value, read),
        _ => Vec::new(),
    };
    spell(value, &pieces)
}

fn placeholder<'a>(path: &'a str, template: &str, name: &str) -> Option<&'a str> {
    let template = regex::escape(template.split(['?', '#']).next()?);
    let own = template.replacen(&regex::escape(&format!("{{{name}}}")), "([^/]*)", 1);
    let pattern = Regex::new(r"\\\{.*?\\\}").unwrap().replace_all(&own, "[^/]*").into_owned();
    Some(Regex::new(&format!("{pattern}$")).unwrap().captures(path)?.get(1)?.as_str())
}

pub(super) fn carries_parameter(
    request: &Received,
    template: &str,
    declared: &Value,
    value: &Value,
) -> bool {
    let target = request.line.split(' ').nth(1).unwrap();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let name = text(&declared["name"]);
    let header = |name: &str| {
        request.headers.get(name).map_or("", |each| str::from_utf8(each.as_bytes()).unwrap())
    };
    let as_json = declared["content"].is_object().then(|| Value::from(value.to_string()));
    let value = as_json.as_ref().unwrap_or(value);
    let (form, simple) = (style(declared, "form"), style(declared, "simple"));
    match text(&declared["in"]) {
        "query" => in_pairs(&pairs(query, "&"), name, form, value, unescaped),
        "cookie" => in_pairs(&pairs(header("cookie"), "; "), name, form, value, unescaped),
        "header" => spell(value, &split(header(name), simple, value, str::to_owned)),
        _ => placeholder(path, template, name).is_some_and(|raw| match simple.0 {
            "matrix" => in_pairs(&pairs(raw, ";"), name, simple, value, unescaped),
            "label" => spell(value, &split(&raw[1..], simple, value, unescaped)),
            _ => spell(value, &split(raw, simple, value, unescaped)),
        }),
    }
}

fn parts(body: &str, boundary: &str) -> Vec<(String, String)> {
    let delimiter = format!("--{boundary}");
    let parts = body.split(&delimiter).filter_map(|part| {
        let (head, content) = part.split_once("\r\n\r\n")?;
        let name = head.split_once("; name=\"")?.1.split('"').next()?;
        Some((name.to_owned(), content.strip_suffix("\r\n")?.to_owned()))
    });
    parts.collect()
}

pub(super) fn carries_body(request: &Received, encoding: &Value, value: &Value) -> bool {
    let kind = request.header("content-type");
    let (fields, read): (_, fn(&str) -> String) = match kind.split_once("; boundary=") {
        Some((_, boundary)) => (parts(&request.body, boundary), str::to_owned),
        None if kind.contains("urlencoded") => (pairs(&request.body, "&"), unescaped),
        None if kind.contains("json") => return request.json == *value,
        None => return *value == request.body,
    };
    let sent = value.as_object().into_iter().flatten();
    sent.filter(|(_, field)| !field.is_null()).all(|(name, field)| {
        let declared = &encoding[name];
        let has_style = ["style", "explode", "type"].iter().any(|key| !declared[*key].is_null());
        let is_json = field.is_object()
            || (field.is_array() && declared["contentType"] == "application/json");
        let as_json = (is_json && !has_style).then(|| Value::from(field.to_string()));
        in_pairs(&fields, name, style(declared, "form"), as_json.as_ref().unwrap_or(field), read)
    })
}
