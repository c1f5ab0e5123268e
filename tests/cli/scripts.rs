//! Problems whose programs are scripts for `sh`, which need no build.

use crate::support::Folder;

const SHELL: &str = "[languages.sh]\nextensions = ['sh']\nrun = ['sh', '{source}']\n";
pub const ADD: &str = "read a b; echo $((a + b))";

/// An archive without modules. Its problem `p` has one case, `1 2` with the answer `3`, and the
/// solution `a.sh`, which adds. `toml` opens its `problem.toml`.
pub fn shell_problem(toml: &str) -> Folder {
    let folder = Folder::empty();
    folder
        .write("runner.toml", SHELL)
        .case("p/1", "1 2\n", "3\n")
        .write("cases/p/a.sh", ADD);
    folder.write(
        "cases/p/problem.toml",
        format!("{toml}\n[[solution]]\nfile = 'a.sh'\n"),
    );
    folder
}

/// A table that names `judge.sh`.
pub fn table(header: &str, protocol: &str) -> String {
    format!("{header}\nfile = 'judge.sh'\nprotocol = '{protocol}'\n")
}
