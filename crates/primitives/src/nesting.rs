use serde_json::Value;

/// Whether `value` has at most `levels` of lists and objects. An empty one counts, as it does for
/// a parser.
pub fn nests_within(value: &Value, levels: usize) -> bool {
    let fits = |inner| nests_within(inner, levels - 1);
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(fits),
        Value::Object(fields) => levels > 0 && fields.values().all(fits),
        _ => true,
    }
}
