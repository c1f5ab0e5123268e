//! What carries over from CMS tasks.

use crate::import::{import, with_package};

#[test]
fn cms_commands_before_the_first_subtask_are_reported() {
    let files = [
        ("task.yaml", "name: echo"),
        (
            "gen/GEN",
            "#STNAME: all\n#STDEP: easy\n#ST: 100\n#STNAME: easy\n1\n",
        ),
        ("input/input0.txt", "1\n"),
        ("output/output0.txt", "1\n"),
    ];
    let (ran, config) = import(&with_package(&[&files]), "package");
    ran.says("gen/GEN:1: `#STNAME: all` was ignored")
        .says("gen/GEN:2: `#STDEP: easy` was ignored")
        .lacks("gen/GEN:4");
    assert_eq!(config["group"][0].get("includes"), None);
}
