//! `casebook submit`, with a stand-in for the command that would reach a judge.

use std::env::consts::EXE_SUFFIX;
use std::process::Command;

use crate::support::{Folder, Ran, SUM};

/// Prints each argument, and for a file whether it is a bundle. It fails if told to.
const STAND_IN: &str = r#"fn main() {
    for word in std::env::args().skip(1) {
        match std::fs::read_to_string(word.trim_start_matches("--file=")) {
            Ok(text) => println!("<bundle {}>", word.ends_with("sum.rs") && text.contains("Bundled by casebook")),
            Err(_) if word == "fail" => std::process::exit(5),
            Err(_) => println!("<{word}>"),
        }
    }
}"#;

#[test]
fn only_a_bundle_that_passes_reaches_the_command_and_no_shell_does() {
    let archive = Folder::archive();
    archive
        .write("tools/send.rs", STAND_IN)
        .problem("round/sum", SUM)
        .case("round/sum/1", "1 2", "3");
    let mut rustc = Command::new("rustc");
    Ran::of(
        rustc
            .args(["send.rs", "-o", &format!("send{EXE_SUFFIX}")])
            .current_dir(archive.path("tools")),
    )
    .exits(0);
    let submit = |command: &str, flags: &[&str]| {
        archive.write("runner.toml", format!("[submit]\ncommand = {command}"));
        archive.run(&[&["-C", "cases/round/sum", "submit"], flags].concat())
    };
    archive
        .run(&["submit", "sum"])
        .exits(2)
        .says("runner.toml: there is no command to submit with");
    submit("'oj submit'", &[])
        .exits(2)
        .says("runner.toml:2")
        .says("write a list of words");
    submit("['no-such-tool']", &[])
        .exits(2)
        .says("`no-such-tool` is not installed");
    archive.write("cases/round/sum/problem.toml", "url = '--help'");
    submit("['tools/send']", &[])
        .exits(2)
        .says("cases/round/sum/problem.toml: there is no URL");
    assert_eq!(
        submit("['tools/send', '--file={file}']", &[])
            .exits(0)
            .stdout,
        "<bundle true>\n"
    );

    let url = "https://example.org/a b?$(x)&{file};%PATH%";
    archive.write("cases/round/sum/problem.toml", format!("url = '{url}'"));
    let sent = submit("['tools/send', 'submit']", &[]);
    assert_eq!(
        sent.exits(0).says("passed 1 case").stdout,
        format!("<submit>\n<{url}>\n<bundle true>\n")
    );
    assert_eq!(
        submit("['tools/send', '{file}', '-u={url}']", &[]).stdout,
        format!("<bundle true>\n<-u={url}>\n")
    );
    submit("['tools/send', 'fail']", &[])
        .exits(2)
        .says("[submit] failed")
        .says("submitted/round/sum.rs");

    archive.case("round/sum/2", "1 2", "4");
    assert_eq!(
        submit("['tools/send']", &[])
            .exits(1)
            .says("so it was not written")
            .stdout,
        ""
    );
    submit("['tools/send']", &["--no-judge"])
        .exits(0)
        .says("<bundle true>");
}
