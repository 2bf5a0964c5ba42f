//! What a reader sees of a page: its visible nodes in document order, each with its part in the text.

mod hidden;
mod role;

use std::ops::Range;

pub(crate) use hidden::Hidden;
use html5ever::local_name;
pub(crate) use role::Role;

use crate::dom::{DOCUMENT, Data, Dom, Element, NodeId, Step};
use crate::measure::length;

/// A visible node. Its descendants are the items that follow it, up to `end`.
pub(crate) struct Item<'a> {
    pub role: Role,
    pub node: NodeId,
    pub element: Option<&'a Element>,
    /// Empty for an element.
    pub text: &'a str,
    pub parent: usize,
    pub end: usize,
}

pub(crate) struct View<'a> {
    pub dom: &'a Dom,
    /// The first is the document itself.
    pub items: Vec<Item<'a>>,
    /// The outermost elements that were left out because the page hides them.
    pub concealed: Vec<NodeId>,
}

impl<'a> View<'a> {
    /// `revealed` lists, in ascending order, hidden elements to show all the same.
    pub fn new(dom: &'a Dom, scripts_ran: bool, revealed: &[NodeId]) -> Self {
        let hidden = Hidden::new(dom);
        let mut view = Self { dom, items: Vec::with_capacity(dom.len()), concealed: Vec::new() };
        let mut parent = 0;
        let mut walk = dom.walk(DOCUMENT);
        while let Some(step) = walk.next() {
            let Step::Enter(node) = step else {
                view.items[parent].end = view.items.len();
                parent = view.items[parent].parent;
                continue;
            };
            let (role, element, text) = match &dom[node].data {
                Data::Document => (Some(Role::Block), None, ""),
                Data::Comment(_) => (None, None, ""),
                Data::Text(text) => (Some(Role::Text), None, &**text),
                Data::Element(element)
                    if let Some(value) = role::shown_value(element)
                        && view.is_in_cell(parent)
                        && !hidden.hides(dom, node, element) =>
                {
                    (Some(Role::Text), None, value)
                }
                Data::Element(element) => match Role::of(element, scripts_ran) {
                    Some(_) if hidden.hides(dom, node, element) && revealed.binary_search(&node).is_err() => {
                        view.concealed.push(node);
                        (None, None, "")
                    }
                    role => (role, Some(element), ""),
                },
            };
            let index = view.items.len();
            view.items.extend(role.map(|role| Item { role, node, element, text, parent, end: index + 1 }));
            match role {
                None | Some(Role::Text | Role::Math) => walk.skip_subtree(node),
                Some(_) => parent = index,
            }
        }
        view.settle_roles();
        view
    }

    fn is_in_cell(&self, parent: usize) -> bool {
        let ancestors = std::iter::successors(self.items.get(parent), |item| self.items.get(item.parent));
        ancestors.take(4).any(|item| item.role == Role::Cell)
    }

    pub fn descendants(&self, index: usize) -> Range<usize> {
        index + 1..self.items[index].end
    }

    pub fn children(&self, index: usize) -> impl Iterator<Item = usize> {
        let end = self.items[index].end;
        let within = move |child: usize| (child < end).then_some(child);
        std::iter::successors(within(index + 1), move |&child| within(self.items[child].end))
    }

    pub fn texts(&self, index: usize) -> impl Iterator<Item = &'a str> {
        self.items[index..self.items[index].end].iter().map(|item| item.text)
    }

    /// A table's own rows, without those of the tables inside it.
    pub fn rows(&self, table: usize) -> impl Iterator<Item = usize> {
        self.children(table)
            .flat_map(|section| self.children(section))
            .filter(|&i| self.items[i].role == Role::Row)
    }

    pub fn cells(&self, row: usize) -> impl Iterator<Item = usize> {
        self.children(row).filter(|&index| self.items[index].role == Role::Cell)
    }

    pub fn is_header_cell(&self, cell: usize) -> bool {
        self.items[cell].element.is_some_and(|element| *element.tag() == local_name!("th"))
    }

    /// Settles the roles that depend on what an element holds.
    fn settle_roles(&mut self) {
        let mut index = 0;
        while let Some(item) = self.items.get(index) {
            let role = match item.role {
                Role::Table if !self.holds_data(index) => {
                    let cells: Vec<_> = self.rows(index).flat_map(|row| self.cells(row)).collect();
                    cells.into_iter().for_each(|cell| self.items[cell].role = Role::Block);
                    Role::Block
                }
                Role::Code if self.holds_lines(index) => Role::Preformatted,
                role => role,
            };
            self.items[index].role = role;
            let settled = matches!(role, Role::Table | Role::Code | Role::Preformatted);
            index = if settled { self.items[index].end } else { index + 1 };
        }
    }

    /// Tells a table of values from one that only arranges a page.
    fn holds_data(&self, table: usize) -> bool {
        let role = self.items[table].element.and_then(|element| element.attribute(local_name!("role")));
        let headed = self.rows(table).take(2).flat_map(|row| self.cells(row)).any(|i| self.is_header_cell(i));
        let arranges = |index: usize| match self.items[index].role {
            Role::Preformatted => self.holds_lines(index),
            Role::Table | Role::Heading(1 | 2) => !headed,
            _ => false,
        };
        if matches!(role, Some("presentation" | "none")) || self.descendants(table).any(arranges) {
            return false;
        }
        let (mut rows, mut columns, mut longest, mut total) = (0, 0, 0, 0);
        for row in self.rows(table) {
            rows += 1;
            for (column, cell) in (1..).zip(self.cells(row)) {
                let size: usize = self.texts(cell).map(length).sum();
                (columns, longest, total) = (columns.max(column), longest.max(size), total + size);
            }
        }
        let holds_an_article = longest > if headed { 2000 } else { 600 } && longest * 5 > total;
        columns > 1 && (rows > 1 || headed) && !holds_an_article
    }

    fn holds_lines(&self, code: usize) -> bool {
        let preformatted = self.items[code].role == Role::Preformatted;
        let styled = self.items[code].element.is_some_and(|element| element.classes().next().is_some());
        let mut newlines = 0;
        self.descendants(code).any(|index| {
            let item = &self.items[index];
            newlines += item.text.trim_ascii_end().matches('\n').count() + usize::from(item.text == "\n");
            // Inline code may be wrapped in the source.
            matches!(item.role, Role::Break | Role::Block)
                || newlines > if preformatted { 0 } else { 2 - usize::from(styled) }
        })
    }
}
