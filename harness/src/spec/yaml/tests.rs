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
