use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::json;

use super::*;

fn read<T: DeserializeOwned>(text: &str) -> T {
    parse("t.yaml", text).and_then(|root| root.to()).unwrap_or_else(|error| panic!("{error}"))
}

fn refusal(text: &str) -> String {
    parse("t.yaml", text).unwrap_err().message
}

#[test]
fn scalars_keep_their_text() {
    assert_eq!(read::<Vec<String>>("[0.10, 3.10, 1.0, true, 010, 1e3]"), ["0.10", "3.10", "1.0", "true", "010", "1e3"]);
    assert_eq!(read::<serde_json::Value>("[0.10, 2.5, 7, '7', True, ~]"), json!(["0.10", 2.5, 7, "7", true, null]));
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_over_later() {
    let text = "a: &a { x: 1, y: 1 }\nb: &b { y: 2, z: 2 }\nc: { x: 3, <<: [*a, *b] }";
    assert_eq!(read::<serde_json::Value>(text)["c"], json!({ "x": 3, "y": 1, "z": 2 }));
}

#[test]
fn windows_files_read_as_clean_ones() {
    let saved: BTreeMap<String, String> = read("\u{feff}---\r\na: 1\r\nb: |\r\n  two\r\n");
    assert_eq!(saved, read("a: 1\nb: |\n  two\n"));
}

#[test]
fn what_is_written_reads_back() {
    let value = json!({ "version": "0.10", "range": ">=2", "id": "{member}", "word": "null", "count": 3 });
    assert_eq!(read::<serde_json::Value>(&write(&value).unwrap()), value);
}

/// serde_yaml reads `0.10` as 0.1, so numbers are compared by value.
fn assert_agree(ours: &Node, theirs: &serde_yaml::Value) {
    use serde_yaml::Value as Theirs;
    let same = match (&ours.value, theirs) {
        (Value::List(items), Theirs::Sequence(others)) => {
            items.iter().zip(others).for_each(|(item, other)| assert_agree(item, other));
            items.len() == others.len()
        }
        (Value::Map(entries), Theirs::Mapping(others)) => {
            for (key, value) in entries {
                // To serde_yaml, a key such as `-1` is a number.
                let name = key.text().unwrap();
                let other = others.get(name).or_else(|| others.get(serde_yaml::from_str::<Theirs>(name).ok()?));
                assert_agree(value, other.unwrap_or_else(|| panic!("{}", key.error("serde_yaml lacks this key"))));
            }
            entries.len() == others.len()
        }
        (Value::Scalar { text, .. }, Theirs::String(other)) => **text == **other && !ours.is_null(),
        (Value::Scalar { text, plain: true }, Theirs::Number(other)) => text.parse().ok() == other.as_f64(),
        (_, Theirs::Bool(other)) => ours.to::<bool>().ok() == Some(*other),
        (_, other) => ours.is_null() && other.is_null(),
    };
    assert!(same, "{}", ours.error(format!("serde_yaml reads {theirs:?}")));
}

fn yaml_files(folder: &Path) -> Vec<std::path::PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let ours = paths.filter(|path| !path.ends_with("node_modules") && !path.ends_with("target"));
    let files = ours.flat_map(|path| if path.is_dir() { yaml_files(&path) } else { vec![path] });
    files.filter(|file| file.extension().is_some_and(|extension| extension == "yaml")).collect()
}

#[test]
fn serde_yaml_reads_every_shipped_file_as_this_reader_does() {
    for folder in ["scenarios", "matrices", "harness/drivers", "harness/src"] {
        // The draft of a matrix is a template, and no YAML until it is filled in.
        let mut files = yaml_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
        files.retain(|file| !file.ends_with("draft/matrix.yaml"));
        assert!(!files.is_empty(), "{folder}");
        for file in files {
            let mut theirs: serde_yaml::Value = serde_yaml::from_str(&read_text(&file).unwrap()).unwrap();
            theirs.apply_merge().unwrap();
            assert_agree(&super::read(&file).unwrap(), &theirs);
        }
    }
}

#[test]
fn limits_are_kept() {
    let doubling: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    assert!(refusal(&format!("a0: &a0 x\n{doubling}")).contains("aliases"));
    let deepening: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    assert!(refusal(&format!("a0: &a0 x\n{deepening}")).contains("nested"));
    assert!(refusal(&"- ".repeat(100_000)).contains("nested"));
    assert!(refusal(&"#".repeat(limits::FILE_BYTES + 1)).contains("larger than the limit"));
    assert!(refusal("a: &a [*a]").contains("own anchor"));
}

#[test]
fn nothing_in_a_file_is_ignored() {
    assert!(refusal("a: 1\n---\nb: 2").starts_with("t.yaml:3:1: a second document"));
    assert!(refusal("a: 1\n\0b: 2").starts_with("t.yaml:2: this is not UTF-8"));
    assert!(refusal("# only a comment\n").contains("empty"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_read_or_refused_with_its_file(text in r#"([-:,\[\]{}&*<>|"'#?!\n\t $é]|a|b|<<|: |- |\n  ){0,40}"#) {
        if let Err(error) = parse("t.yaml", &text).and_then(|root| root.to::<serde_json::Value>()) {
            prop_assert!(error.message.starts_with("t.yaml"), "{}", error);
        }
    }
}
