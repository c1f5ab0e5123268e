//! Names a received problem, and tells whether it was received before.

use crate::support::paths;
use crate::workflows::import::companion::Page;
use crate::workflows::import::names::{slug, variants};

/// The most bytes in the judge's part of an id, and in the problem's.
const MAX_JUDGE: usize = 20;
const MAX_NAME: usize = 32;

impl Page {
    /// The ids that the problem may take, best first and without end.
    ///
    /// They are `JUDGE/NAME`, in lower-case ASCII letters, digits, `_` and `-`.
    pub fn ids(&self) -> impl Iterator<Item = String> {
        let (judge, name) = self
            .official_name()
            .unwrap_or_else(|| self.id_from_titles());
        let (judge, name) = (paths::portable(&judge), paths::portable(&name));
        // The judge's folder may itself be a problem, and then nothing can go inside it.
        variants(format!("{judge}/{name}"))
            .take(100)
            .chain(variants(format!("{judge}-{name}")))
    }

    /// Whether `id` is the judge's own name for the problem, which no other can have.
    pub fn owns(&self, id: &str) -> bool {
        let official = self
            .official_name()
            .map(|(judge, name)| format!("{judge}/{name}"));
        official.is_some_and(|own| paths::portable(id).eq_ignore_ascii_case(&paths::portable(&own)))
    }

    /// Whether the module `id`, with this `source` and no cases yet, was written for this problem.
    pub fn has_module(&self, id: &str, source: &str) -> bool {
        self.owns(id)
            || source
                .split_whitespace()
                .any(|word| Some(word) == self.url())
    }

    /// Whether the problem with this `url` and `title` is the same one.
    ///
    /// Some judges give a whole contest one address. So where the address is of no known form,
    /// the title must agree too, or else the samples of a problem that was sent by itself.
    pub(super) fn is_at(
        &self,
        url: &str,
        title: Option<&str>,
        has_samples: impl FnOnce() -> bool,
    ) -> bool {
        if let Some(official) = self.official_name() {
            return from_url(url, title.unwrap_or_default()) == Some(official);
        }
        let is_alone = self.batch.as_ref().is_none_or(|batch| batch.size <= 1);
        self.url() == Some(url)
            && (title == Some(&self.name) || (is_alone && !self.tests.is_empty() && has_samples()))
    }

    fn official_name(&self) -> Option<(String, String)> {
        from_url(self.url()?, &self.name)
    }

    fn id_from_titles(&self) -> (String, String) {
        let group = self.group.as_deref().unwrap_or_default();
        let judge = group
            .split(" - ")
            .next()
            .unwrap_or_default()
            .replace("Online Judge", "");
        let (host, path) = self.url().map(split_url).unwrap_or_default();
        let site = host.rsplit('.').nth(1).unwrap_or(host);
        let last = path.last().copied().unwrap_or_default();
        (
            usable(&[&judge, site], MAX_JUDGE, "web"),
            usable(&[&self.name, last], MAX_NAME, "problem"),
        )
    }
}

/// The first of `texts` that makes a name. A file `mod.rs` would take its folder for one problem.
fn usable(texts: &[&str], limit: usize, otherwise: &str) -> String {
    let mut slugs = texts.iter().map(|text| slug(text, limit));
    slugs
        .find(|slug| !slug.is_empty() && slug != "mod")
        .unwrap_or_else(|| otherwise.into())
}

/// The host of `url`, and the parts of its path.
fn split_url(url: &str) -> (&str, Vec<&str>) {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let mut parts = rest.split(['?', '#']).next().unwrap_or_default().split('/');
    let host = parts.next().unwrap_or_default();
    (host, parts.filter(|part| !part.is_empty()).collect())
}

/// The judge and the name that it knows the problem by, for the addresses of the larger judges.
fn from_url(url: &str, title: &str) -> Option<(String, String)> {
    let (host, path) = split_url(url);
    let site = host.rsplit('.').nth(1)?;
    let (judge, name) = match (site, path.as_slice()) {
        (
            "codeforces",
            [.., "contest" | "gym", contest, "problem", index]
            | ["problemset", "problem" | "gymProblem", contest, index],
        ) => (site, codeforces_name(contest, index)),
        // The page with all of a contest's problems: only a title, "A. Sum", has the index.
        ("codeforces", [.., "contest" | "gym", contest, "problems"]) => {
            (site, codeforces_name(contest, title.split_once('.')?.0))
        }
        ("atcoder", ["contests", _, "tasks", name])
        | ("kattis" | "codechef" | "spoj", [.., "problems", name])
        | ("cses", [.., "task", name])
        | ("dmoj" | "yosupo", ["problem", name])
        | ("yukicoder", ["problems", "no", name]) => (site, name.to_string()),
        ("acmicpc", ["problem", name]) => ("baekjoon", name.to_string()),
        _ => return None,
    };
    Some((judge.into(), usable(&[&name], MAX_NAME, "problem")))
}

fn codeforces_name(contest: &str, index: &str) -> String {
    // A few contests number their problems, and 92 with 101 is not 921 with 01.
    let gap = if index.starts_with(|c: char| c.is_ascii_digit()) {
        "-"
    } else {
        ""
    };
    format!("{contest}{gap}{index}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem(name: &str, group: &str, url: &str) -> Page {
        let json = serde_json::json!({ "name": name, "group": group, "url": url, "tests": [] });
        Page::parse(json.to_string().as_bytes()).unwrap()
    }

    fn id(name: &str, group: &str, url: &str) -> String {
        problem(name, group, url).ids().next().unwrap()
    }

    #[test]
    fn known_judges_give_their_own_names() {
        for (url, expected) in [
            (
                "https://codeforces.com/contest/1234/problem/A",
                "codeforces/1234a",
            ),
            (
                "https://m1.codeforces.com/problemset/problem/1234/B2?locale=en",
                "codeforces/1234b2",
            ),
            (
                "https://codeforces.com/group/xyz/contest/921/problem/01",
                "codeforces/921-01",
            ),
            (
                "https://codeforces.com/gym/1234/problems",
                "codeforces/1234c",
            ),
            (
                "https://atcoder.jp/contests/abc300/tasks/abc300_a",
                "atcoder/abc300_a",
            ),
            (
                "https://open.kattis.com/contests/x/problems/hello",
                "kattis/hello",
            ),
            ("https://cses.fi/problemset/task/1068/", "cses/1068"),
            ("https://www.acmicpc.net/problem/1000", "baekjoon/1000"),
        ] {
            assert_eq!(id("C. Title", "Group", url), expected);
        }
    }

    #[test]
    fn any_title_gives_a_short_safe_id() {
        assert_eq!(
            id("A. Two Sum", "Timus Online Judge - Round 1", ""),
            "timus/a-two-sum"
        );
        assert_eq!(id("../../x", "/etc", ""), "etc/x");
        assert_eq!(
            id("大鱼", "判题", "https://oj.example.org/p/17"),
            "example/17"
        );
        assert_eq!(id("mod", "_lib", ""), "lib/problem");
        assert_eq!(id("", "", ""), "web/problem");
        assert_eq!(id("Aux", "CON", ""), "con_/aux_");
        assert_eq!(
            id("", "", "https://open.kattis.com/problems/nul"),
            "kattis/nul_"
        );
        assert_eq!(
            id(&"é1".repeat(999), &"x".repeat(999), "").len(),
            MAX_JUDGE + MAX_NAME
        );
    }

    #[test]
    fn one_problem_is_known_at_both_its_addresses() {
        let problem = problem("A. Sum", "", "https://codeforces.com/contest/1/problem/A");
        let at = |title, url| problem.is_at(url, Some(title), || false);
        assert!(at(
            "A. Sum",
            "https://codeforces.com/problemset/problem/1/A"
        ));
        assert!(!at(
            "A. Sum",
            "https://codeforces.com/problemset/problem/2/A"
        ));
        assert!(at(
            "A. Сумма",
            "https://codeforces.com/contest/1/problem/A?locale=ru"
        ));
        assert!(at("A. Сумма", "https://codeforces.com/contest/1/problems"));
        assert!(!at("B. Sum", "https://codeforces.com/contest/1/problems"));
    }
}
