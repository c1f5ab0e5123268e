//! What carries over from the problems of Library Checker.

use toml::toml;

use crate::import::{assert_has, import, refuse, with_package};

#[test]
fn library_checker_s_programs_are_built_as_cpp_17() {
    let files = [
        ("info.toml", ""),
        ("checker.cpp", ""),
        ("in/a.in", "1\n"),
        ("out/a.out", "1\n"),
    ];
    let config = import(&with_package(&[&files]), "package").1;
    assert_has(
        config["checker"].as_table().unwrap(),
        toml! { flags = ["-std=gnu++17"] },
    );
}

#[test]
fn a_listed_solution_of_library_checker_must_exist() {
    for name in ["correct.cpp", "other.cpp"] {
        let info = format!("[[solutions]]\nname = '{name}'");
        let files = [
            ("info.toml", info.as_str()),
            ("checker.cpp", ""),
            ("in/a.in", "1\n"),
            ("out/a.out", "1\n"),
        ];
        refuse(&with_package(&[&files]), "package", &format!("sol/{name}"));
    }
}

#[test]
fn unknown_keys_of_library_checker_are_reported() {
    let info = "title = 'A'\ntimelimit = 2.0\nforum = 'https://example.com'\n\
        checker = 'checker.cpp'\nverifier = 'verifier.cpp'\n\
        [[tests]]\nname = 'a.in'\nnumber = 1\n\
        [[solutions]]\nname = 'slow.cpp'\nexpect = 'WA'\nfunction = false\n\
        allow_wa = false\nallow_re = false\nallow_tle = true\nwrong = false\n\
        [params]\nN_MAX = 5\n";
    let import_info = |info: &str| {
        let files = [
            ("info.toml", info),
            ("checker.cpp", ""),
            ("sol/slow.cpp", ""),
            ("in/a_00.in", "1\n"),
            ("out/a_00.out", "1\n"),
        ];
        import(&with_package(&[&files]), "package").0
    };
    import_info(info).lacks("note:");

    let misspelt = info
        .replace("timelimit", "time_limit")
        .replace("number = 1", "number = 1\nseed = 7")
        .replace("wrong = false", "wrong = true")
        .replace("allow_tle", "alow_tle");
    import_info(&misspelt)
        .says("info.toml: the unknown key `time_limit` was ignored; did you mean `timelimit`")
        .says("the unknown key `seed` was ignored")
        .says("the unknown key `wrong` was ignored")
        .says("`alow_tle` was ignored; did you mean `allow_tle`");
}
