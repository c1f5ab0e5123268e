//! Reports to publish: where they come from, the Markdown table, `--readme` and the charts.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Folder, Ran, SUM, interrupt, module, wait_until};

const START: &str = "<!-- casebook:start -->";
const END: &str = "<!-- casebook:end -->";

/// Runs git in the archive, and returns what it prints.
fn git(archive: &Folder, arguments: &[&str]) -> String {
    let mut command = Command::new("git");
    command.current_dir(archive.root());
    command.args(["-c", "user.name=Ann", "-c", "user.email=ann@example.org"]);
    command.args(["-c", "commit.gpgsign=false"]);
    let ran = Ran::of(command.args(arguments));
    ran.exits(0).stdout.trim().to_owned()
}

/// Commits all files, and returns the commit's hash.
fn commit(archive: &Folder, subject: &str) -> String {
    git(archive, &["init", "--quiet"]);
    git(archive, &["add", "--all"]);
    git(archive, &["commit", "--quiet", "--message", subject]);
    git(archive, &["rev-parse", "HEAD"])
}

fn archive_with_sum() -> Folder {
    let archive = Folder::archive();
    archive.problem("sum", SUM).case("sum/1", "1 2", "3");
    archive
}

/// One solution on one case, for a report that is made without a build.
struct Saved {
    problem: &'static str,
    solution: &'static str,
    verdict: &'static str,
    cpu_ms: f64,
}

fn passed(problem: &'static str, solution: &'static str, cpu_ms: f64) -> Saved {
    Saved {
        problem,
        solution,
        verdict: "AC",
        cpu_ms,
    }
}

/// Returns the JSON report of a run. A solution whose name starts with `part` answers that part.
fn saved_run(results: &[Saved]) -> Value {
    let mut problems = Vec::new();
    let mut cases = Vec::new();
    for result in results {
        let mut heading = json!({
            "problem": result.problem, "solution": result.solution, "cases": 1, "groups": []
        });
        if result.solution.starts_with("part") {
            heading["part"] = result.solution.split('_').next().into();
        }
        problems.push(heading);
        cases.push(json!({
            "problem": result.problem, "solution": result.solution, "case": "real",
            "verdict": result.verdict, "failed": result.verdict != "AC",
            "cpu_ms": result.cpu_ms, "wall_ms": result.cpu_ms, "peak_kib": 1000, "killed": false,
            "time_limit_ms": 2000.0, "memory_limit_kib": 262_144, "input_bytes": 4, "message": ""
        }));
    }
    json!({
        "format": 1, "shard": null, "interrupted": false,
        "problems": problems, "cases": cases, "errors": [], "warnings": []
    })
}

/// Returns a folder with the report of one passing problem in `run.json`.
#[cfg(unix)]
fn folder_with_saved_run() -> Folder {
    let folder = Folder::empty();
    let report = saved_run(&[passed("sum", "main", 1.0)]);
    folder.write("run.json", report.to_string());
    folder
}

#[test]
fn a_report_says_where_it_comes_from() {
    let archive = archive_with_sum();
    let origin = || archive.judge(&[]).exits(0).json()["origins"][0].clone();
    assert_eq!(origin()["commit"], Value::Null);

    let hash = commit(&archive, "Add sum");
    // Reports that lie in the working tree are no change to the sources.
    archive.write("shard-1.json", "");
    let clean = origin();
    assert_eq!(clean["commit"], hash);
    assert_eq!(clean["uncommitted_changes"], false);
    let rustc = Ran::of(Command::new("rustc").arg("--version")).stdout;
    assert_eq!(clean["compilers"], json!([rustc.trim()]));

    archive.case("sum/2", "2 2", "4");
    let bench = archive.run(&["bench", "--runs=1", "--format=json", "--html=page.html"]);
    let report = bench.exits(0).json();
    assert_eq!(report["origins"][0]["machine"], report["machine"]);
    let page = archive.read("page.html");
    let day = &report["origins"][0]["date"].as_str().unwrap()[..10];
    let changed_commit = format!("{} with uncommitted changes", &hash[..7]);
    for wanted in [day, &changed_commit, rustc.trim(), " core"] {
        assert!(page.contains(wanted), "no {wanted} in {page}");
    }
}

#[test]
#[cfg(unix)]
fn a_tool_is_asked_for_its_version_only_if_the_report_shows_it() {
    use std::os::unix::fs::PermissionsExt;

    let tools = Folder::empty();
    let script = "#!/bin/sh\n[ \"$1\" = --version ] || exec cat \"$1\"\n\
                  : > \"$0.asked\"; echo 4.2\n";
    tools.write("parrot", script);
    fs::set_permissions(tools.path("parrot"), fs::Permissions::from_mode(0o755)).unwrap();
    let archive = Folder::empty();
    let language = format!(
        "[languages.parrot]\nextensions = ['say']\nrun = ['{}', '{{source}}']\n",
        tools.path("parrot").display()
    );
    archive.write("runner.toml", language);
    archive.write("a.say", "hello").case("p/1", "", "hello");

    let arguments = ["p", "--solution=a.say", "--no-sandbox"];
    archive.run(&[&["run"], &arguments[..]].concat()).exits(0);
    assert!(!tools.path("parrot.asked").exists());
    let report = archive.judge(&arguments).exits(0).json();
    assert_eq!(report["origins"][0]["compilers"], json!(["parrot 4.2"]));
}

#[test]
fn merge_shows_the_origins_of_the_shards_and_never_its_own() {
    let folder = Folder::empty();
    let write_shard = |index: u32, problem, processor: Option<&str>| {
        let mut report = saved_run(&[passed(problem, "main", 1.0)]);
        report["shard"] = json!({ "index": index, "count": 2 });
        if let Some(processor) = processor {
            report["origins"] = json!([{
                "date": format!("2020-02-0{index}T10:00:00Z"), "commit": "abcdef0123",
                "uncommitted_changes": false, "compilers": [format!("<cc> {index}")],
                "machine": { "processor": processor, "arch": "z80", "cores": 1 }
            }]);
        }
        folder.write(&format!("{index}.json"), report.to_string());
    };
    let merged_page = || {
        let arguments = ["merge", "1.json", "2.json", "--html=page.html"];
        folder.run(&arguments).exits(0);
        folder.read("page.html")
    };

    write_shard(1, "a", Some("Abacus"));
    write_shard(2, "b", Some("Abacus"));
    let page = merged_page();
    assert_eq!(page.matches("<dt>Machine").count(), 1);
    assert!(page.contains("2020-02-01 10:00 UTC") && page.contains("Abacus, 1 core"));
    assert!(page.contains("&lt;cc&gt; 1, &lt;cc&gt; 2"));

    write_shard(2, "b", Some("Slide rule"));
    let page = merged_page();
    assert!(page.contains("Abacus") && page.contains("Slide rule"));

    write_shard(2, "b", None);
    assert!(!merged_page().contains("<dt>"));
}

#[test]
#[cfg(unix)]
fn the_home_folder_is_not_published() {
    let folder = Folder::empty();
    let mut report = saved_run(&[passed("sum", "/home/ann&bo/a.cpp", 1.0)]);
    report["cases"][0]["message"] = "panicked at /home/ann&bo/.cargo/x.rs".into();
    folder.write("run.json", report.to_string());
    folder.write("README.md", format!("{START}\n{END}\n"));

    let mut command = folder.command(&["merge", "run.json", "--html=a.html", "--readme=README.md"]);
    Ran::of(command.env("HOME", "/home/ann&bo/")).exits(0);
    assert!(folder.read("a.html").contains("panicked at ~/.cargo/x.rs"));
    for file in ["a.html", "README.md"] {
        assert!(folder.read(file).contains("~/a.cpp"));
        assert!(!folder.read(file).contains("/home/"));
    }
}

#[test]
fn a_day_is_one_row_and_no_time_decides_the_order() {
    let folder = Folder::empty();
    let mut results = vec![
        passed("day1", "part2", 1.0),
        passed("day2", "part1", 2.0),
        passed("day2", "part2", 3.0),
        passed("day2", "part2_brute", 900.0),
        passed("day10", "part1", 50.0),
        passed("day10", "part2", 20.0),
    ];
    folder.write("run.json", saved_run(&results).to_string());
    let ran = folder.run(&["merge", "run.json", "--format=markdown"]);
    let table = "\
| verdict | problem | passed | part1 | part2 | total |
| :-- | :-- | --: | --: | --: | --: |
| AC | day1 | 1/1 |  | 1.00 ms | 1.00 ms |
| AC | day2 | 2/2 | 2.00 ms | 3.00 ms | 5.00 ms |
| AC | day2 (part2_brute) | 1/1 |  | 900 ms | 900 ms |
| AC | day10 | 2/2 | 50.0 ms | 20.0 ms | 70.0 ms |
|  | **all 3 problems** |  |  |  | **76.0 ms** |
";
    ran.exits(0).says(table);

    results[5].verdict = "WA";
    folder.write("run.json", saved_run(&results).to_string());
    let ran = folder.run(&["merge", "run.json", "--format=markdown"]);
    ran.exits(1)
        .says("900 ms |\n| WA | day10 | 1/2 | 50.0 ms | WA |  |\n\n");
}

#[test]
fn many_seeds_are_folded_to_the_worst() {
    let archive = Folder::archive();
    let scorer = "fn score(_: &mut Input, output: &mut Input, _: &mut Input) -> Result<f64, String> \
                  { Ok(output.read()) } register!(scorer = score);";
    let echo = r#"let n: u32 = input.read(); writeln!(out, "{n}");"#;
    archive.write("problems/p.rs", module(echo) + scorer);
    archive.write("cases/p/problem.toml", "objective = 'min'");
    for seed in 0..50 {
        let score = 100 + seed * 7 % 50;
        archive.write(&format!("cases/p/s{seed}.in"), score.to_string());
    }

    let terminal = archive.run(&["run"]);
    terminal
        .exits(0)
        .says("50 cases")
        .says("score 149, the first");
    assert!(terminal.stdout.lines().count() < 15, "{terminal}");

    let markdown = archive.run(&["run", "--format=markdown"]);
    markdown
        .exits(0)
        .says("--: |\n| AC | s7 | 149 | 149 | 100% |")
        .says("| 45 more (-v) |")
        .lacks("| 144 |");
    let verbose = archive.run(&["run", "--format=markdown", "-v"]);
    assert_eq!(verbose.stdout.matches("| AC | s").count(), 50);
}

#[test]
#[cfg(unix)]
fn the_readme_keeps_its_bytes_its_permissions_and_its_link() {
    use std::os::unix::fs::PermissionsExt;

    let folder = folder_with_saved_run();
    let before = format!("\u{feff}# Mine\r\n```\r\n{START}\r\n```\n{START}\r\n");
    let after = format!("{END}\r\nno final newline");
    folder.write("docs/real.md", format!("{before}old table\r\n{after}"));
    let real_file = folder.path("docs/real.md");
    fs::set_permissions(&real_file, fs::Permissions::from_mode(0o640)).unwrap();
    crate::support::symlink("docs/real.md", folder.path("README.md")).unwrap();

    folder
        .run(&["merge", "run.json", "--readme=README.md"])
        .exits(0);
    let text = folder.read("docs/real.md");
    let section = text.strip_prefix(&before).unwrap();
    let section = section.strip_suffix(&after).unwrap();
    assert!(
        section.contains("| AC | sum | 1/1 | 1.00 ms |"),
        "{section}"
    );
    assert!(section.contains("CPU times") && !section.contains("old table"));
    assert_eq!(
        section.matches('\n').count(),
        section.matches("\r\n").count()
    );
    assert!(folder.path("README.md").is_symlink());
    let mode = real_file.metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o640);
}

#[test]
fn a_title_cannot_forge_a_marker() {
    let folder = Folder::empty();
    let mut report = saved_run(&[passed("a", "main", 1.0), passed("b", "main", 1.0)]);
    report["problems"][0]["title"] = format!("\n{END}\n```\n{START}").into();
    report["problems"][1]["url"] = format!("https://example.org/\n{END}\n").into();
    folder.write("run.json", report.to_string());
    folder.write("README.md", format!("{START}\n{END}\nmine\n"));

    let write = || {
        let ran = folder.run(&["merge", "run.json", "--readme=README.md"]);
        ran.exits(0);
        folder.read("README.md")
    };
    let first = write();
    for marker in [START, END] {
        assert_eq!(first.matches(marker).count(), 1, "{first}");
    }
    assert_eq!(write(), first);
}

#[test]
fn a_wrong_readme_is_refused_before_anything_is_built() {
    let archive = archive_with_sum();
    let latin_1 = [START.as_bytes(), b"\ncaf\xe9\n", END.as_bytes()].concat();
    let reversed = format!("a\n{END}\n{START}\n").into_bytes();
    for (content, error) in [
        (latin_1, "README.md:2: this line is not UTF-8"),
        (
            reversed,
            "README.md:2: `<!-- casebook:end -->` comes before",
        ),
    ] {
        archive.write("README.md", &content);
        for command in ["run", "bench"] {
            let ran = archive.run(&[command, "--readme=README.md", "--format=jsonl"]);
            ran.exits(2).says(error).lacks("build_started");
        }
        assert_eq!(fs::read(archive.path("README.md")).unwrap(), content);
    }

    let missing = archive.run(&["run", "--readme=NONE.md"]);
    missing.exits(2).says("NONE.md: there is no such file");
    assert!(!archive.path("NONE.md").exists());
    let watched = archive.run(&["run", "--readme=README.md", "--watch"]);
    watched.exits(2).says("cannot be used with");
}

#[test]
fn only_a_whole_run_changes_the_table_and_it_keeps_an_edit() {
    let archive = Folder::archive();
    let [started, may_end] = ["started", "may_end"].map(|name| archive.path(name));
    let waiting = format!(
        "std::fs::write({started:?}, \"\").unwrap();
         while !std::path::Path::new({may_end:?}).exists() {{
             std::thread::sleep(std::time::Duration::from_millis(5));
         }}"
    );
    archive.problem("p", &waiting).case("p/1", "", "");
    let original = format!("{START}\nold table\n{END}\n");
    archive.write("README.md", &original).open_to_programs();
    let start_run = || {
        let mut command = archive.command(&["run", "--readme=README.md", "--time-limit=600"]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().unwrap();
        wait_until("the case has started", || started.exists());
        archive.remove("started");
        child
    };

    let unknown = archive.run(&["run", "nothing", "--readme=README.md"]);
    unknown.exits(2).says("README.md was not changed");
    let child = start_run();
    interrupt(&child);
    Ran::from(child.wait_with_output().unwrap()).says("README.md was not changed");
    assert_eq!(archive.read("README.md"), original);

    let child = start_run();
    archive.write("README.md", format!("an edit\n{original}"));
    archive.write("may_end", "");
    Ran::from(child.wait_with_output().unwrap()).exits(0);
    let text = archive.read("README.md");
    assert!(
        text.starts_with("an edit\n") && text.contains("| AC | p |"),
        "{text}"
    );
    assert!(
        text.contains("Measured on 2") && text.contains("using rustc 1."),
        "{text}"
    );
}

#[test]
fn a_chart_needs_two_sizes_and_has_the_units_of_the_tables() {
    let archive = archive_with_sum();
    archive.run(&["run", "--html=page.html"]).exits(0);
    assert!(!archive.read("page.html").contains("<svg"));

    archive.case("sum/2", format!("1{}2", " ".repeat(3000)), "3");
    archive.run(&["run", "--html=page.html"]).exits(0);
    let page = archive.read("page.html");
    assert!(
        page.contains(">10 KiB</text>") && !page.contains("kB"),
        "{page}"
    );
}

#[test]
fn a_baseline_records_its_compiler_and_its_commit() {
    let archive = archive_with_sum();
    let hash = commit(&archive, "Add sum");
    let save = archive.run(&["bench", "--runs=1", "--save-baseline=old"]);
    save.exits(0);
    let file = "benches/baselines/old.json";
    let mut baseline: Value = serde_json::from_str(&archive.read(file)).unwrap();
    assert_eq!(baseline["cases"][0]["commit"], hash);
    let compiler = baseline["cases"][0]["compiler"].as_str().unwrap();
    assert!(compiler.starts_with("rustc 1."), "{compiler}");

    let compare = || archive.run(&["bench", "--runs=1", "--baseline=old", "--threshold=100000"]);
    compare().exits(0).lacks("compiler");

    baseline["cases"][0]["compiler"] = "rustc 1.0.0".into();
    archive.write(file, baseline.to_string());
    compare()
        .exits(0)
        .says("another compiler: `rustc 1.0.0`, not `rustc 1.");

    let entry = baseline["cases"][0].as_object_mut().unwrap();
    entry.remove("compiler");
    entry.remove("commit");
    archive.write(file, baseline.to_string());
    compare().exits(0).lacks("compiler");
}

#[test]
fn a_page_and_markdown_show_a_comparison_with_earlier_commits() {
    let archive = archive_with_sum();
    archive.problem("same", SUM).case("same/1", "1 2", "3");
    let first = commit(&archive, "Add sum");
    archive.problem("sum", &format!("std::hint::black_box(7); {SUM}"));
    let second = commit(&archive, "Add <noise> | *more*");
    let compare = |against: &str| {
        let flags = ["--runs=20", "--threshold=100000", "--format=markdown"];
        archive.run(&[&["bench", "--html=page.html", against], &flags[..]].concat())
    };

    compare("--against=HEAD~1")
        .exits(0)
        .says(&format!("Compared with HEAD\\~1 ({})", &first[..7]))
        .says("| sum | 1 | main |")
        .says("1 identical")
        .lacks("| same |");
    let page = archive.read("page.html");
    assert!(page.contains(&format!("Compared with HEAD~1 ({})", &first[..7])));
    assert!(page.contains(r#"class="interval""#), "{page}");

    let row = format!(r"| {} | Add \<noise\> \| \*more\* | sum |", &second[..7]);
    compare("--against=HEAD~1..HEAD").exits(0).says(&row);
    let tooltip = format!("<title>{} Add &lt;noise&gt; | *more*", &second[..7]);
    assert!(archive.read("page.html").contains(&tooltip));
}
