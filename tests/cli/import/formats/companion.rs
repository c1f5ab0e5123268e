//! What carries over from the JSON of Competitive Companion.

use toml::toml;

use crate::import::{assert_has, import};
use crate::support::Folder;

#[test]
fn companion_json_makes_a_module_too() {
    let json =
        r#"{"name": "Sum", "timeLimit": 500, "tests": [{"input": "1 2\n", "output": "3\n"}]}"#;
    let folder = Folder::archive();
    let (_, config) = import(folder.write("sum.json", json), "sum.json");
    assert_has(&config, toml! { time_limit = "500ms" });
    folder.judge(&["p"]).gives("SKIP", "not started");
}

#[test]
fn a_time_limit_that_is_out_of_range_is_not_called_missing() {
    let json = r#"{"name": "Sum", "timeLimit": -5, "tests": [{"input": "1", "output": "1"}]}"#;
    let folder = Folder::archive();
    let (ran, config) = import(folder.write("sum.json", json), "sum.json");
    ran.says("the time limit is not a time from 1 ms to 24 hours")
        .lacks("no time limit");
    assert_has(&config, toml! { time_limit = "2s" });
}
