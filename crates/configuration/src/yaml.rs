//! YAML to values that know their lines, and values to YAML.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{Spanned, UserMessageFormatter};

use crate::Problem;

/// Keys count too, and so does each use of an anchor.
const MAX_NODES: usize = 500_000;

#[derive(Debug)]
pub(crate) struct Node {
    /// Of a field, the line of its key.
    pub(crate) line: u64,
    pub(crate) content: Content,
}

#[derive(Debug)]
pub(crate) enum Content {
    Scalar(Value),
    List(Vec<Node>),
    Fields(Vec<(String, Node)>),
}

pub(crate) fn parse(text: &str) -> Result<Node, Problem> {
    // Without strict booleans, an agent named `no` would turn into one.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        reject_unsupported_tags: true,
        budget: serde_saphyr::budget! { max_nodes: MAX_NODES, enforce_alias_anchor_ratio: false },
    };
    let parsed = serde_saphyr::from_str_with_options(text.trim_start_matches('\u{feff}'), options);
    parsed.map(|content| Node { line: 1, content }).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line());
        let cause = error.render_with_formatter(&UserMessageFormatter);
        Problem::new(line, format_args!("the YAML cannot be read: {cause}"))
    })
}

/// Text with several lines stays so, and no line is wrapped, so that a diff shows what changed.
pub fn print(value: &Value) -> String {
    let options = serde_saphyr::ser_options! {
        compact_list_indent: false,
        folded_wrap_chars: usize::MAX / 2,
    };
    serde_saphyr::to_string_with_options(value, options).expect("YAML can hold any JSON value")
}

impl Node {
    pub(crate) fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => items.iter().map(Self::to_value).collect(),
            Content::Fields(fields) => {
                fields.iter().map(|(name, node)| (name.as_str(), node.to_value())).collect()
            }
        }
    }

    pub(crate) fn fields(&self) -> &[(String, Self)] {
        if let Content::Fields(fields) = &self.content { fields } else { &[] }
    }

    pub(crate) fn items(&self) -> &[Self] {
        if let Content::List(items) = &self.content { items } else { &[] }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Self> {
        self.fields().iter().find(|(each, _)| each == name).map(|(_, node)| node)
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        if let Content::Scalar(value) = &self.content { value.as_str() } else { None }
    }

    /// The path of the first field, at any depth, that has no value. Each step has its `.` or `[`.
    pub(crate) fn first_blank(&self) -> Option<String> {
        let in_field = |(name, node): &(String, Self)| {
            let is_blank = matches!(node.content, Content::Scalar(Value::Null));
            let rest = is_blank.then(String::new).or_else(|| node.first_blank())?;
            Some(format!(".{name}{rest}"))
        };
        let in_item =
            |(index, node): (usize, &Self)| Some(format!("[{index}]{}", node.first_blank()?));
        let found = self.fields().iter().find_map(in_field);
        found.or_else(|| self.items().iter().enumerate().find_map(in_item))
    }

    /// The line of a path such as `rules[2].when`, or of as much of it as the file has.
    pub(crate) fn line_of(&self, path: &str) -> u64 {
        let item = || {
            let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
            Some((self.items().get(index.parse::<usize>().ok()?)?, rest))
        };
        let field = |(name, node): &(String, Self)| {
            let rest = path.strip_prefix(name.as_str())?;
            (rest.is_empty() || rest.starts_with(['.', '[']))
                .then(|| node.line_of(rest.trim_start_matches('.')))
        };
        let inner = item().map(|(node, rest)| node.line_of(rest.trim_start_matches('.')));
        inner.or_else(|| self.fields().iter().find_map(field)).unwrap_or(self.line)
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyContent)
    }
}

struct AnyContent;

macro_rules! scalars {
    ($($method:ident($type:ty),)*) => {$(
        fn $method<E>(self, value: $type) -> Result<Content, E> {
            Ok(Content::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for AnyContent {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, a number, true, false, a list or fields")
    }

    scalars! { visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str), }

    fn visit_unit<E>(self) -> Result<Content, E> {
        Ok(Content::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Content, E> {
        Ok(Content::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Content, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = source.next_element::<Spanned<Content>>()? {
            items.push(Node { line: item.referenced.line(), content: item.value });
        }
        Ok(Content::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Content, A::Error> {
        let mut fields = Vec::new();
        while let Some((key, content)) = source.next_entry::<Spanned<String>, Content>()? {
            fields.push((key.value, Node { line: key.defined.line(), content }));
        }
        Ok(Content::Fields(fields))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    fn awkward_text() -> impl Strategy<Value = String> {
        prop_oneof![
            r#"[a \n\t\r:#'"\\|>*&!%@`,\[\]{}é\u{85}\u{a0}\u{feff}\u{2028}\u{7f}\x00?-]{0,8}"#,
            r"([a #:]{0,50}\n?){0,4}",
            r"no|on|null|~|true|<<|---|\.\.\.|\.inf|\.nan|1e3|0x1f|0o7|007|1_000|1:20|2025-06-18|=",
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..ProptestConfig::default() })]

        #[test]
        fn any_text_is_read_back_as_it_was_printed(key in awkward_text(), text in awkward_text()) {
            let value = json!({"agents": [{"context": text, "list": [text], "metadata": {key: text}}]});
            let printed = print(&value);
            prop_assert_eq!(parse(&printed).map(|node| node.to_value()), Ok(value), "{}", printed);
        }
    }

    #[test]
    fn a_path_leads_to_the_nearest_line_that_the_file_has() {
        let root = parse("rule: 1\nrules:\n  - then: ask\n  - then: deny\n    when: x\n").unwrap();
        let lines = ["rules", "rules[1].when", "rules[1].reason", "rules[7]", "other"];
        assert_eq!(lines.map(|path| root.line_of(path)), [2, 5, 4, 2, 1]);
    }

    #[test]
    fn anchors_that_multiply_are_refused() {
        let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
        let many = format!("a0: &a0 x\n{}", (1..12).map(level).collect::<String>());
        let large = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(200));
        assert!(parse(&many).is_err() && parse(&large).is_err());
    }
}
