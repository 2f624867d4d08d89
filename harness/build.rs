//! Cargo notices a change to an embedded file by itself, but not a new file in an embedded folder.

fn main() {
    for folder in ["scenarios", "harness/drivers/libraries"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
