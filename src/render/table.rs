//! The one model of a table. It is built once, and a terminal, Markdown, CSV or HTML lays it out.

use std::io::{self, IsTerminal};

use anstyle::Style;

use super::style::{self, DIM, PLAIN, paint};
use crate::model::Verdict;
use crate::support::os;

/// On a terminal, a longer cell does not widen its column, and pushes the rest of its row aside.
const MAX_COLUMN_WIDTH: usize = 50;

/// Rows of cells under titles. A page has markup for cells, and every other table has a [`Cell`].
pub(super) struct Table<C = Cell> {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<C>>,
}

pub(super) struct Column {
    pub title: String,
    pub content: Content,
    /// Whether a terminal that is too narrow for the table may leave this column out.
    is_dispensable: bool,
}

/// What the cells of a column hold, which decides how each format aligns and quotes them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    /// Names and sentences, which may come from the user. They stand left, and a page wraps them.
    Text,
    /// Short words of our own, such as verdicts. They stand left.
    Label,
    /// Numbers, with or without units. They stand right.
    Figures,
}

impl Column {
    pub(super) fn text(title: &str) -> Self {
        Self::new(title, Content::Text)
    }

    pub(super) fn label(title: &str) -> Self {
        Self::new(title, Content::Label)
    }

    pub(super) fn figures(title: &str) -> Self {
        Self::new(title, Content::Figures)
    }

    fn new(title: &str, content: Content) -> Self {
        Self {
            title: title.into(),
            content,
            is_dispensable: false,
        }
    }

    /// Lets a narrow terminal leave this column out. The last such column goes first.
    pub(super) fn dispensable(self) -> Self {
        Self {
            is_dispensable: true,
            ..self
        }
    }
}

impl<C> Table<C> {
    pub(super) fn new(columns: Vec<Column>) -> Self {
        Self {
            columns,
            rows: Vec::new(),
        }
    }

    pub(super) fn add_row(&mut self, row: Vec<C>) {
        debug_assert_eq!(row.len(), self.columns.len());
        self.rows.push(row);
    }

    /// Returns the indices of the columns to show. A column with only empty cells is left out.
    pub(super) fn shown_columns(&self, is_empty: impl Fn(&C) -> bool) -> Vec<usize> {
        let mut shown = Vec::new();
        for index in 0..self.columns.len() {
            if self.rows.iter().any(|row| !is_empty(&row[index])) {
                shown.push(index);
            }
        }
        shown
    }
}

impl Table {
    /// Lays the table out for a terminal: indented, with two spaces between the columns.
    pub(super) fn for_terminal(&self) -> String {
        let max_width = match os::terminal_width() {
            Some(width) if io::stdout().is_terminal() => width,
            _ => usize::MAX,
        };
        self.within_width(max_width)
    }

    /// Lays the table out without as many of its dispensable columns as `max_width` demands.
    fn within_width(&self, max_width: usize) -> String {
        let mut shown = self.shown_columns(Cell::is_empty);
        loop {
            let text = self.lay_out(&shown);
            let is_too_wide = text.lines().any(|line| style::width(line) > max_width);
            match shown
                .iter()
                .rposition(|&index| self.columns[index].is_dispensable)
            {
                Some(position) if is_too_wide => shown.remove(position),
                _ => return text,
            };
        }
    }

    /// Lays out the columns that have these indices.
    fn lay_out(&self, column_indices: &[usize]) -> String {
        let mut lines = vec![String::new(); 1 + self.rows.len()];
        for &index in column_indices {
            let column = &self.columns[index];
            let mut cells: Vec<String> = self.rows.iter().map(|row| row[index].painted()).collect();
            let widest_cell = cells.iter().map(|cell| style::width(cell)).max();
            let width = widest_cell
                .unwrap_or(0)
                .min(MAX_COLUMN_WIDTH)
                .max(style::width(&column.title));

            cells.insert(0, paint(DIM, &column.title));
            for (line, cell) in lines.iter_mut().zip(&cells) {
                let padding = style::padding(cell, width);
                if column.content == Content::Figures {
                    *line += &format!("  {padding}{cell}");
                } else {
                    *line += &format!("  {cell}{padding}");
                }
            }
        }

        let mut text = String::new();
        for line in lines {
            text += line.trim_end();
            text += "\n";
        }
        text
    }
}

/// The text of one cell. Control characters are escaped already, and markup is not.
#[derive(Clone, Default)]
pub(super) struct Cell {
    /// The start of the text, and its style.
    pub text: String,
    pub style: Style,
    /// The rest of the text, which is never styled.
    pub suffix: String,
    /// The address that the text links to, in a format that has links.
    pub link: Option<String>,
}

impl Cell {
    pub(super) fn plain(text: impl Into<String>) -> Self {
        Self::styled(PLAIN, text)
    }

    pub(super) fn styled(style: Style, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            style,
            ..Self::default()
        }
    }

    /// Returns a plain cell, which is empty for `None`.
    pub(super) fn optional(text: Option<String>) -> Self {
        Self::plain(text.unwrap_or_default())
    }

    /// Returns a cell that is empty for 0, so that a column of nothing but zeros is left out.
    pub(super) fn count_unless_zero(count: usize) -> Self {
        match count {
            0 => Self::default(),
            _ => Self::plain(count.to_string()),
        }
    }

    pub(super) fn verdict(verdict: Verdict) -> Self {
        Self::styled(style::of_verdict(verdict), verdict.to_string())
    }

    pub(super) fn followed_by(self, suffix: String) -> Self {
        Self { suffix, ..self }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text.is_empty() && self.suffix.is_empty()
    }

    /// Returns the whole text, without any style.
    pub(super) fn plain_text(&self) -> String {
        format!("{}{}", self.text, self.suffix)
    }

    fn painted(&self) -> String {
        paint(self.style, &self.text) + &self.suffix
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_aligns_the_columns_and_leaves_out_an_empty_one() {
        let mut table = Table::new(vec![
            Column::text("name"),
            Column::label("unused"),
            Column::figures("time"),
        ]);
        table.add_row(vec![Cell::plain("表"), Cell::default(), Cell::plain("1")]);
        table.add_row(vec![
            Cell::verdict(Verdict::WA).followed_by(" 1/2".into()),
            Cell::default(),
            Cell::plain("12345"),
        ]);
        assert_eq!(
            style::unpainted(&table.for_terminal()),
            "  name     time\n  表          1\n  WA 1/2  12345\n"
        );
    }

    #[test]
    fn a_narrow_terminal_loses_only_dispensable_columns() {
        let mut table = Table::new(vec![
            Column::text("a"),
            Column::text("b").dispensable(),
            Column::text("c").dispensable(),
            Column::text("d"),
        ]);
        table.add_row(["1", "2", "3", "4"].map(Cell::plain).into());
        let row_within = |width| table.within_width(width).lines().last().unwrap().to_owned();
        assert_eq!(row_within(12), "  1  2  3  4");
        assert_eq!(row_within(11), "  1  2  4");
        assert_eq!(row_within(1), "  1  4");
    }
}
