//! Reads a package of Codeforces Polygon, as its `problem.xml` describes it.

mod assets;
mod testset;

use std::fmt::Display;

use anyhow::{Error, Result, anyhow};
use roxmltree::{Document, Node, ParsingOptions};

use super::package::Package;
use super::source::Source;

const MAX_NODES: u32 = 1_000_000;

/// Reads the package.
pub fn read(source: &Source) -> Result<Package> {
    let (text, file) = (source.text("problem.xml")?, source.show("problem.xml"));
    let options = ParsingOptions {
        nodes_limit: MAX_NODES,
        ..ParsingOptions::default()
    };
    let document = Document::parse_with_options(&text, options)
        .map_err(|error| anyhow!("{file}:{}: cannot read this XML: {error}", error.pos().row))?;
    let problem = Element {
        node: document.root_element(),
        file: &file,
    };

    let mut package = Package::new("Polygon");
    let names = problem.all("names/name");
    let english = names
        .iter()
        .find(|name| name.attribute("language") == Some("english"));
    package.problem.title = english
        .or(names.first())
        .and_then(|name| name.attribute("value"))
        .map(Into::into);
    package.problem.url = problem.attribute("url").map(Into::into);
    let tags = problem.all("tags/tag");
    package.problem.tags = tags
        .iter()
        .filter_map(|tag| tag.attribute("value"))
        .map(Into::into)
        .collect();
    package.problem.interactive = problem.first("assets/interactor").is_some();

    let judging = problem.required("judging")?;
    let file = |attribute, standard| {
        judging
            .attribute(attribute)
            .filter(|name| *name != standard)
    };
    package.use_files(file("input-file", "stdin"), file("output-file", "stdout"));
    if judging
        .attribute("run-count")
        .is_some_and(|count| count != "1")
    {
        package.cannot_judge("Polygon does not say how its solutions run twice (`run-count`)");
    }
    let checker = assets::read(source, problem, &mut package)?;
    testset::read(source, judging, checker, &mut package)?;
    Ok(package)
}

/// An element of `problem.xml`.
#[derive(Clone, Copy)]
struct Element<'a> {
    node: Node<'a, 'a>,
    file: &'a str,
}

impl<'a> Element<'a> {
    /// The elements at `path`, which is tag names joined by `/`.
    fn all(self, path: &str) -> Vec<Self> {
        path.split('/').fold(vec![self], |parents, tag| {
            let children = parents.iter().flat_map(|parent| parent.node.children());
            children
                .filter(|node| node.has_tag_name(tag))
                .map(|node| Self { node, ..self })
                .collect()
        })
    }

    fn first(self, path: &str) -> Option<Self> {
        self.all(path).into_iter().next()
    }

    fn required(self, path: &str) -> Result<Self> {
        self.first(path)
            .ok_or_else(|| self.error(format_args!("expected <{path}> in this element")))
    }

    /// An attribute, unless it is empty.
    fn attribute(self, name: &str) -> Option<&'a str> {
        self.node.attribute(name).filter(|value| !value.is_empty())
    }

    fn text(self) -> &'a str {
        self.node.text().unwrap_or_default().trim()
    }

    /// Reads the text of the child `tag` with `parse`. The error says that `wanted` was expected.
    fn read<T>(self, tag: &str, wanted: &str, parse: fn(&str) -> Option<T>) -> Result<Option<T>> {
        let read = |child: Self| {
            parse(child.text()).ok_or_else(|| child.error(format_args!("expected {wanted}")))
        };
        self.first(tag).map(read).transpose()
    }

    fn error(self, message: impl Display) -> Error {
        let line = self
            .node
            .document()
            .text_pos_at(self.node.range().start)
            .row;
        anyhow!("{}:{line}: {message}", self.file)
    }
}
