//! What carries over from the test folders of online-judge-tools (`oj`).

use toml::toml;

use crate::import::{assert_has, import, with_package};

#[test]
fn an_oj_folder_is_compared_exactly() {
    let files = [
        ("test/sample-1.in", "1 2\n"),
        ("test/sample-1.out", "3\n"),
        ("test/own.in", ""),
    ];
    for path in ["package", "package/test"] {
        let folder = with_package(&[&files]);
        let (ran, config) = import(&folder, path);
        ran.says("2 cases").says("not judged: own");
        assert_has(&config, toml! { compare = "exact" });
        assert_eq!(folder.read("cases/p/sample-1.ans"), "3\n");
    }
}
