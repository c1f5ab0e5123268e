//! An archive means the same after git has changed its line ends.

use std::fs;
use std::path::Path;

use crate::support::{Folder, SUM, module, solution};

/// What a clone with `core.autocrlf` does where no attribute forbids it: it converts each text that
/// has no `\r` yet.
fn convert(path: &Path) {
    if path.is_dir() && !path.ends_with("target") && !path.join(".gitattributes").exists() {
        for entry in fs::read_dir(path).unwrap() {
            convert(&entry.unwrap().path());
        }
    } else if let Ok(text) = fs::read_to_string(path)
        && !text.contains('\r')
    {
        fs::write(path, text.replace('\n', "\r\n")).unwrap();
    }
}

#[test]
fn verdicts_checksums_and_stamps_survive_a_conversion() {
    let parts = solution("Brute", SUM)
        + r#"register!(solution = Brute, name = "brute");
        register!(generator = |rng, size, out| write!(out, "{}
{}", rng.range(1..=size), rng.range(1..=size)));"#;
    let toml = "compare = 'exact'\n[[case]]\ninput = '''\n1\n2\n'''\noutput = '''\n3\n'''\n\
                [[case]]\nname = 'made'\nseed = 7\nsize = 50\nanswer_from = 'brute'\n";
    let archive = Folder::archive();
    assert!(archive.read(".gitattributes").contains("* -text"));
    // As an archive of the first release, it has no attributes.
    archive
        .remove(".gitattributes")
        .write("cases/sum/problem.toml", toml)
        .case("sum/saved", "4\n5\n", "9\n");
    archive.write("problems/sum.rs", module(SUM) + &parts);
    archive.run(&["record", "sum::made"]).exits(0);
    // The same on every system, for good.
    assert!(
        archive
            .read("cases/sum/problem.toml")
            .contains("c18d7c3488290879-81ee997836fcebaf")
    );
    archive.run(&["bundle", "sum", "-o", "sum.rs"]).exits(0);
    // The input has no final newline, so it is saved to be read byte for byte.
    archive.write(
        "problems/raw.rs",
        module(&SUM.replace("a + b", "a | b")) + &parts,
    );
    archive
        .run(&["stress", "raw", "--seed=1"])
        .exits(1)
        .says("raw_files");

    let state = || {
        let report = archive.judge(&[]).json();
        let mut lines = Vec::new();
        for case in report["cases"].as_array().unwrap() {
            lines.push(format!(
                "{} {} {}",
                case["case"], case["verdict"], case["input_bytes"]
            ));
        }
        lines
    };
    let before = state();
    let bundle = archive.read("sum.rs");
    assert_eq!(
        before.iter().filter(|line| line.contains("AC")).count(),
        3,
        "{before:?}"
    );
    convert(archive.root());
    assert!(
        archive.read("problems/sum.rs").contains("\r\n") && archive.read("sum.rs").contains("\r\n")
    );
    assert_eq!(state(), before);
    archive.run(&["verify", "sum"]).exits(0);
    archive.run(&["bundle", "sum", "-o", "sum.rs"]).exits(0);
    assert_eq!(archive.read("sum.rs"), bundle);
    assert!(
        archive.read(".casebook/Cargo.toml").contains("\r\n"),
        "git would show it as changed"
    );
}
