//! Writes a view as Markdown or plain text.

mod code;
mod escape;
mod lines;
mod mark;
mod table;

use html5ever::local_name;
use lines::{Gap, Lines};
use mark::Mark;
use url::Url;

use crate::Error;
use crate::dom::Element;
use crate::measure::{is_unspaced, length, one_line};
use crate::view::{Role, View};

const MAX_URL_BYTES: usize = 2048;
/// A buffer that doubles leaves its earlier copies in memory for a while.
const GROWTH: usize = 2;

/// What stays the same while a page is written.
#[derive(Clone, Copy)]
pub(crate) struct Page<'a> {
    pub view: &'a View<'a>,
    pub base: Option<&'a Url>,
    /// Which items to write, when not all.
    pub kept: Option<&'a [bool]>,
    pub plain: bool,
    pub max_bytes: usize,
    /// Asks the allowance for the text so far.
    pub cover: &'a dyn Fn(usize) -> Result<(), Error>,
}

impl Page<'_> {
    /// `bytes` is the size of a text that is still growing.
    fn check_size(&self, bytes: usize) -> Result<(), Error> {
        if bytes > self.max_bytes { Err(Error::TooComplex) } else { (self.cover)(GROWTH * bytes) }
    }
}

/// Writes the subtrees of `roots`, one after another.
pub(crate) fn write(page: Page, roots: impl IntoIterator<Item = usize>) -> Result<String, Error> {
    let mut writer = Writer::new(page, Lines::new(page.plain));
    for root in roots {
        writer.lines.gap(Gap::Paragraph);
        writer.subtree(root)?;
    }
    Ok(writer.lines.finish())
}

struct Writer<'a> {
    page: Page<'a>,
    lines: Lines,
    /// For each open list, its next number and step if it is numbered.
    lists: Vec<Option<(i64, i64)>>,
}

impl<'a> Writer<'a> {
    fn new(page: Page<'a>, lines: Lines) -> Self {
        Self { page, lines, lists: Vec::new() }
    }

    fn subtree(&mut self, root: usize) -> Result<(), Error> {
        let items = &self.page.view.items;
        let mut open: Vec<usize> = Vec::new();
        let mut index = root;
        while index < items[root].end {
            if self.enter(index)? {
                open.push(index);
                index += 1;
            } else {
                index = items[index].end;
            }
            while let Some(done) = open.pop_if(|inner| items[*inner].end <= index) {
                self.leave(done);
            }
            self.page.check_size(self.lines.len())?;
        }
        Ok(())
    }

    /// Returns whether the item's children are still to be written.
    fn enter(&mut self, index: usize) -> Result<bool, Error> {
        let view = self.page.view;
        let item = &view.items[index];
        if item.role.is_block() {
            self.lines.gap(Gap::Paragraph);
        }
        if self.page.kept.is_some_and(|kept| !kept[index]) {
            // Later items keep their own numbers.
            if let Some(element) = item.element.filter(|_| item.role == Role::ListItem) {
                self.next_marker(element);
            }
            return Ok(false);
        }
        let Some(element) = item.element else {
            self.lines.text(item.text);
            return Ok(item.role != Role::Text);
        };
        match item.role {
            Role::Link if is_permalink(view, index, element) => return Ok(false),
            Role::Link => {
                self.separate_from_sibling(index);
                let target = element.attribute(local_name!("href")).and_then(|href| self.resolve(href));
                self.lines.open(target.map(Mark::Link));
            }
            Role::Inline => self.separate_from_sibling(index),
            Role::Strong => self.lines.open(Some(Mark::Strong)),
            Role::Emphasis => self.lines.open(Some(Mark::Emphasis)),
            Role::Struck => self.lines.open(Some(Mark::Struck)),
            Role::Superscript => self.lines.open(Some(Mark::Superscript)),
            Role::Subscript => self.lines.open(Some(Mark::Subscript)),
            Role::Ruby => self.lines.open(Some(Mark::Ruby)),
            Role::Control => self.lines.gap(Gap::Space),
            Role::Cell => self.lines.separate_cell(),
            Role::Break => self.lines.line_break(),
            Role::Rule => self.lines.rule(),
            Role::Image => self.image(element),
            Role::Checkbox if self.lines.starts_list_item() => {
                let checked = element.attribute(local_name!("checked")).is_some();
                self.lines.lead_with(if checked { "[x] " } else { "[ ] " });
            }
            Role::Math => self.lines.verbatim(&code::formula(view.dom, item.node, element)),
            Role::Heading(level) => self.lines.open_heading(level),
            Role::Quote => self.lines.open_quote(),
            Role::List => self.lists.push(numbering(view, index, element)),
            Role::ListItem => {
                let marker = self.next_marker(element);
                self.lines.open_list_item(marker);
            }
            Role::Code | Role::Preformatted if self.drops_text_of(index) => return Ok(false),
            Role::Code | Role::Preformatted => {
                self.code(index);
                return Ok(false);
            }
            Role::Table if self.drops_text_of(index) => return Ok(false),
            Role::Table if !self.lines.is_one_line() => {
                table::write(self, index)?;
                return Ok(false);
            }
            _ => {}
        }
        Ok(true)
    }

    fn leave(&mut self, index: usize) {
        use Role::*;
        let role = self.page.view.items[index].role;
        match role {
            Link | Strong | Emphasis | Struck | Superscript | Subscript | Ruby => self.lines.close(),
            Control => self.lines.gap(Gap::Space),
            Heading(_) => self.lines.close_heading(),
            Quote | ListItem => self.lines.close_container(),
            List => {
                self.lists.pop();
                if self.lists.is_empty() {
                    self.lines.end_list();
                }
            }
            _ => {}
        }
        if role.is_block() {
            self.lines.gap(Gap::Paragraph);
        }
    }

    /// Code and tables are written whole, but an element counts as kept for any empty part of it that is.
    fn drops_text_of(&self, index: usize) -> bool {
        let view = self.page.view;
        let first_text = || view.descendants(index).find(|&inner| length(view.items[inner].text) > 0);
        self.page.kept.is_some_and(|kept| first_text().is_some_and(|text| !kept[text]))
    }

    /// Style sheets set many adjacent elements apart: `<a>Home</a><a>News</a>` is two words.
    fn separate_from_sibling(&mut self, index: usize) {
        let view = self.page.view;
        let (item, before) = (&view.items[index], &view.items[index.saturating_sub(1)]);
        let follows_an_element = before.role == Role::Text && before.parent != item.parent;
        if !follows_an_element || before.text.chars().nth(1).is_none() {
            return;
        }
        let next = view.texts(index).take(8).find_map(|text| text.chars().next());
        if let (Some(last), Some(next)) = (before.text.chars().next_back(), next)
            && (last.is_alphanumeric() || matches!(last, ':' | '%' | ')'))
            && (next.is_alphanumeric() || matches!(next, '$' | '€' | '£'))
            && (item.role == Role::Link
                || !(next.is_lowercase() && last.is_alphabetic() || is_unspaced(next)))
        {
            self.lines.gap(Gap::Space);
        }
    }

    fn next_marker(&mut self, element: &Element) -> String {
        match self.lists.last_mut() {
            Some(Some((next, step))) => {
                let number = integer(element, local_name!("value")).unwrap_or(*next);
                *next = number + *step;
                format!("{number}. ")
            }
            _ => "- ".to_owned(),
        }
    }

    fn code(&mut self, index: usize) {
        let view = self.page.view;
        let text = code::text(view, index);
        if view.items[index].role == Role::Preformatted && !self.lines.is_one_line() {
            self.lines.code_block(&text, code::language(view, index));
        } else {
            self.lines.inline_code(&text);
        }
    }

    fn image(&mut self, element: &Element) {
        let alt = one_line(element.attribute(local_name!("alt")).into_iter());
        if alt.is_empty() {
            return;
        }
        let sources = [element.custom_attribute("data-src"), element.attribute(local_name!("src"))];
        let source =
            sources.into_iter().flatten().filter(|url| !url.is_empty()).find_map(|url| self.resolve(url));
        self.lines.image(&alt, source.as_deref());
    }

    /// A target that works outside the page, in the form Markdown needs.
    fn resolve(&self, reference: &str) -> Option<String> {
        let base = self.page.base.filter(|base| base.as_str().len() <= MAX_URL_BYTES);
        if self.page.plain || reference.len() > MAX_URL_BYTES || reference == "#" {
            return None;
        }
        let url = Url::options().base_url(base).parse(reference).ok()?;
        let works = !matches!(url.scheme(), "javascript" | "data" | "blob" | "about" | "vbscript" | "file");
        works.then(|| escape::link_target(url.into()))
    }
}

fn integer(element: &Element, name: html5ever::LocalName) -> Option<i64> {
    element.attribute(name)?.trim().parse::<i32>().ok().map(i64::from)
}

fn numbering(view: &View, list: usize, element: &Element) -> Option<(i64, i64)> {
    if *element.tag() != local_name!("ol") {
        return None;
    }
    let start = integer(element, local_name!("start"));
    if element.attribute(local_name!("reversed")).is_none() {
        return Some((start.unwrap_or(1), 1));
    }
    let count = view.children(list).filter(|&child| view.items[child].role == Role::ListItem).count();
    Some((start.unwrap_or(count as i64), -1))
}

/// The `¶` or `#` beside a heading, which links to that heading.
fn is_permalink(view: &View, index: usize, element: &Element) -> bool {
    element.attribute(local_name!("href")).is_some_and(|href| href.contains('#'))
        && view.texts(index).all(|text| matches!(text.trim(), "" | "¶" | "#" | "§" | "🔗" | "\u{f0c1}"))
        && view.descendants(index).all(|inner| view.items[inner].role != Role::Image)
}
