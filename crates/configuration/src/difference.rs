use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// One field that changes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "FieldDifference")]
pub struct Difference {
    /// Such as `capabilities.github.approval`.
    pub field: String,
    /// `null` if it was not set.
    pub before: Value,
    pub after: Value,
}

/// Goes into objects, and into lists of objects. Any other list is one field.
pub fn differences(before: &Value, after: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    compare("", before, after, &mut found);
    found
}

fn compare(path: &str, before: &Value, after: &Value, found: &mut Vec<Difference>) {
    if before == after {
        return;
    }
    let both = [after, before];
    let mut keys: Vec<_> = after.as_object().into_iter().flatten().map(|(key, _)| key).collect();
    let former = before.as_object().into_iter().flatten().map(|(key, _)| key);
    keys.extend(former.filter(|key| after.get(key).is_none()));
    let lists = both.into_iter().filter_map(Value::as_array);
    let has_objects = lists.clone().flatten().any(Value::is_object);
    let earlier = found.len();
    if both.iter().all(|value| value.is_object() || value.is_null()) {
        for key in keys {
            let inner = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            compare(&inner, &before[key], &after[key], found);
        }
    } else if has_objects {
        for index in 0..lists.map(Vec::len).max().unwrap_or(0) {
            compare(&format!("{path}[{index}]"), &before[index], &after[index], found);
        }
    }
    if found.len() == earlier && !(before.is_object() && after.is_object()) {
        found.push(Difference {
            field: path.to_owned(),
            before: before.clone(),
            after: after.clone(),
        });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_innermost_fields_that_differ_are_named() {
        let before = json!({"a": {"b": 1, "c": [1]}, "rules": [{"then": "ask"}], "gone": {}});
        let after =
            json!({"a": {"b": 1, "c": [1, 2]}, "rules": [{"then": "ask"}, {"then": "deny"}]});
        let found = differences(&before, &after);
        let fields: Vec<_> = found.iter().map(|each| each.field.as_str()).collect();
        assert_eq!(fields, ["a.c", "rules[1].then", "gone"]);
        assert_eq!((&found[1].before, &found[1].after), (&json!(null), &json!("deny")));
    }
}
