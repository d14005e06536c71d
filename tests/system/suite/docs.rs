//! Holds the pages on limits and security to the code, and each link to its target.

use std::{fs, path::Path};

use system_tests::package_path;

/// Each link of a table's last column whose text is code, with the row's cells and the linked file.
fn citations(page: &str) -> Vec<(Vec<String>, String, String)> {
    let docs = package_path("../../docs");
    let read = |file: &Path| {
        fs::read_to_string(docs.join(file)).unwrap_or_else(|_| panic!("{} is gone", file.display()))
    };
    let mut citations = Vec::new();
    for row in read(page.as_ref()).lines().filter(|line| line.starts_with('|')) {
        let cells: Vec<_> =
            row.trim_matches('|').split('|').map(|cell| cell.trim().to_owned()).collect();
        for link in cells.last().unwrap().split("[`").skip(1) {
            let (name, rest) = link.split_once("`](").unwrap();
            citations.push((
                cells.clone(),
                name.to_owned(),
                read(rest.split_once(')').unwrap().0.as_ref()),
            ));
        }
    }
    assert!(!citations.is_empty(), "{page} cites nothing");
    citations
}

#[test]
fn each_test_behind_a_promise_exists() {
    for (_, test, source) in citations("security.md") {
        let before = source.split_once(&format!("fn {test}(")).map(|(before, _)| before);
        let attributes = before.and_then(|before| before.rsplit("\n\n").next());
        // The storage suite declares its tests through a macro.
        let is_test =
            attributes.is_some_and(|lines| lines.contains("test") || source.contains("on_both!"));
        assert!(is_test, "docs/security.md names `{test}`, which is not a test in that file");
    }
}

/// The value of a constant, or of a field in a default.
fn value_of(name: &str, source: &str) -> u64 {
    let definition = |line: &str| {
        let constant = line
            .split_once(&format!("const {name}: "))
            .and_then(|(_, rest)| rest.split_once(" = "));
        let expression =
            constant.map(|(_, rest)| rest).or(line.trim().strip_prefix(&format!("{name}: ")));
        expression.map(|expression| evaluate(expression, source))
    };
    source.lines().find_map(definition).unwrap_or_else(|| panic!("{name} is gone"))
}

/// Reads `32 MiB`, `32 << 20`, `4 * GIB` and `Duration::from_mins(1)` alike, in bytes or seconds.
fn evaluate(expression: &str, source: &str) -> u64 {
    let expression = expression.replace(',', "");
    if let Some((value, bits)) = expression.split_once("<<") {
        return evaluate(value, source) << evaluate(bits, source);
    }
    let words = expression
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    let factor = |word: &str| match word {
        "bytes" | "s" | "Duration" | "from_secs" => 1,
        "min" | "from_mins" => 60,
        "h" | "from_hours" => 3600,
        "days" => 24 * 3600,
        "KiB" => 1 << 10,
        "MiB" => 1 << 20,
        "GiB" => 1 << 30,
        _ => word.replace('_', "").parse().unwrap_or_else(|_| value_of(word, source)),
    };
    words.map(factor).product()
}

#[test]
fn each_stated_limit_is_its_constant() {
    for (cells, constant, source) in citations("limits.md") {
        assert_eq!(
            evaluate(&cells[1], ""),
            value_of(&constant, &source),
            "docs/limits.md: {}",
            cells[0]
        );
    }
}

/// As GitHub makes a heading's anchor.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    kept.collect::<String>().trim().to_lowercase().replace(' ', "-")
}

#[test]
fn each_link_in_the_manual_leads_to_a_file_and_a_heading() {
    let root = package_path("../..");
    let listed = system_tests::local_shell(&root, "ls *.md docs/*.md docs/*/*.md");
    let link = regex::Regex::new(r"\]\(([^):#\s]*)(?:#([^)]+))?\)").unwrap();
    for page in String::from_utf8(listed).unwrap().lines().map(|page| root.join(page)) {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target =
                if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let is_there = found.get(2).map_or(target.exists(), |wanted| {
                let text = fs::read_to_string(&target).unwrap_or_default();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            });
            assert!(is_there, "{} links to {}", page.display(), &found[0]);
        }
    }
}
