//! `history` lists earlier runs, with their scores on one scale.

use std::process::Command;

use serde_json::json;

use super::{history_of, reused_count, with_two_failures};
use crate::scripts::{shell_problem, table};
use crate::support::{Folder, Ran};

/// Returns an optimisation problem whose score is the value of the variable `N`.
fn scored_by_variable() -> Folder {
    let archive = shell_problem(&format!("objective = 'max'\n{}", table("[checker]", "ahc")));
    archive
        .write("cases/p/a.sh", "echo $N")
        .write("cases/p/judge.sh", r#"echo "Score = $(cat "$2")""#);
    archive
}

#[test]
fn scores_of_10_20_and_21_are_on_one_scale() {
    let archive = scored_by_variable();
    archive.run(&["run", "--env=N=10"]).exits(0);
    archive
        .run(&["run", "--env=N=20"])
        .says("score 20, a new best (it was 10)")
        .says("100% of the best on average");
    let report = archive.judge(&["--env=N=21"]).json();
    assert_eq!(report["cases"][0]["best"], 20.0);
    assert_eq!(report["problems"][0]["mean_relative"], 1.05);
    assert_eq!(report["problems"][0]["mean_of_best"], 1.0);

    let means = json!([10.0 / 21.0, 20.0 / 21.0, 1.0]);
    assert_eq!(history_of(&archive, &["p"], "mean_relative"), means);
    assert_eq!(
        history_of(&archive, &[], "score"),
        json!([10.0, 20.0, 21.0])
    );
    assert_eq!(
        history_of(&archive, &["--limit=1"], "env"),
        json!([{"N": "21"}])
    );
    archive
        .run(&["history"])
        .says("47.62%  --env N=10")
        .lacks("case set");
    archive.remove("cases/p/best-scores.json");
    assert_eq!(history_of(&archive, &["p"], "mean_relative"), means);

    assert_eq!(reused_count(&archive, &["--env=N=21"]), 0);
}

#[test]
fn a_solution_is_held_against_those_before_it_in_the_run() {
    let archive = scored_by_variable();
    archive.write("less.sh", "echo 15");
    archive.run(&["run", "--env=N=10"]).exits(0);
    archive
        .run(&["run", "--env=N=20", "--solution=main", "--solution=less.sh"])
        .says("score 15, 75% of the best, 20")
        .says("75% of the best on average");
    let solutions = json!(["main", "main", "less.sh"]);
    assert_eq!(history_of(&archive, &[], "solution"), solutions);
}

#[test]
fn history_tells_sets_of_cases_apart() {
    let archive = with_two_failures("");
    archive.run(&["run"]).exits(1);
    archive.run(&["run", "p::1"]).exits(0);
    archive.run(&["run", "--changed"]).exits(1);
    archive
        .write("cases/p/1.in", "2 1\n")
        .run(&["run"])
        .exits(1);

    let sets = history_of(&archive, &[], "case_set");
    assert_eq!(sets[0], sets[2]);
    assert_ne!(sets[0], sets[1]);
    assert_ne!(sets[0], sets[3]);
    assert_eq!(history_of(&archive, &[], "cached"), json!([0, 0, 1, 0]));
    archive
        .run(&["history", "cases/p/"])
        .says("#3")
        .says("Compare only runs with the same case set");
    archive
        .run(&["history", "q"])
        .exits(2)
        .says("no problem matches");
}

#[test]
fn history_has_the_commit_of_each_run() {
    let archive = shell_problem("");
    let git = |args: &str| {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=A", "-c", "user.email=a@example.org"]);
        command.args(args.split(' ')).current_dir(archive.root());
        Ran::of(&mut command).exits(0).stdout.trim().to_owned()
    };
    git("init");
    archive.run(&["run"]).exits(0);
    git("commit --allow-empty --no-gpg-sign -m First");
    archive.run(&["run"]).exits(0);

    let commit = git("rev-parse HEAD");
    assert_eq!(history_of(&archive, &[], "commit"), json!([null, commit]));
    let times = history_of(&archive, &[], "time");
    assert_eq!(
        times[0].as_str().unwrap().len(),
        "2026-12-31T05:02:46Z".len()
    );
}
