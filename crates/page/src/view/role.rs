//! The part that each element plays in the text.

use html5ever::{local_name, ns};

use crate::dom::Element;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Text,
    Inline,
    Link,
    Strong,
    Emphasis,
    Struck,
    Superscript,
    Subscript,
    /// A pronunciation guide over East Asian text.
    Ruby,
    Code,
    Math,
    Image,
    Checkbox,
    /// A button or an option, which stands apart from its neighbours without starting a line.
    Control,
    Cell,
    Break,
    Block,
    Heading(u8),
    List,
    ListItem,
    Quote,
    Preformatted,
    Table,
    Row,
    Rule,
}

impl Role {
    pub fn is_block(self) -> bool {
        use Role::*;
        matches!(self, Block | Heading(_) | List | ListItem | Quote | Preformatted | Table | Row | Rule)
    }

    /// `None` for an element that never shows text.
    #[rustfmt::skip]
    pub(super) fn of(element: &Element, scripts_ran: bool) -> Option<Self> {
        macro_rules! tags {
            ($($name:tt)+) => { $(local_name!($name))|+ };
        }
        if element.name.ns != ns!(html) {
            return (*element.tag() == local_name!("math")).then_some(Self::Math);
        }
        let has = |name| element.attribute(name).is_some();
        Some(match *element.tag() {
            tags!("div" "p" "section" "article" "main" "header" "footer" "nav" "aside" "html" "body" "address"
                "caption" "center" "dd" "details" "dl" "dt" "fieldset" "figcaption" "figure" "form" "hgroup"
                "legend" "search" "select" "summary" "tbody" "textarea" "tfoot" "thead") => Self::Block,
            tags!("a") if has(local_name!("href")) => Self::Link,
            tags!("li") => Self::ListItem,
            tags!("ul" "ol" "menu" "dir") => Self::List,
            tags!("img") => Self::Image,
            tags!("br") => Self::Break,
            tags!("b" "strong") => Self::Strong,
            tags!("i" "em") => Self::Emphasis,
            tags!("del" "s" "strike") => Self::Struck,
            tags!("sup") => Self::Superscript,
            tags!("sub") => Self::Subscript,
            tags!("rt") => Self::Ruby,
            tags!("code" "kbd" "samp" "tt") => Self::Code,
            tags!("pre" "listing" "xmp" "plaintext") => Self::Preformatted,
            tags!("h1") => Self::Heading(1),
            tags!("h2") => Self::Heading(2),
            tags!("h3") => Self::Heading(3),
            tags!("h4") => Self::Heading(4),
            tags!("h5") => Self::Heading(5),
            tags!("h6") => Self::Heading(6),
            tags!("blockquote") => Self::Quote,
            tags!("table") => Self::Table,
            tags!("tr") => Self::Row,
            tags!("td" "th") => Self::Cell,
            tags!("hr") => Self::Rule,
            tags!("button" "option" "label") => Self::Control,
            tags!("input") if element.attribute(local_name!("type")) == Some("checkbox") => Self::Checkbox,
            tags!("dialog") if has(local_name!("open")) => Self::Block,
            tags!("template") if has(local_name!("shadowrootmode")) => Self::Inline,
            tags!("noscript") if !scripts_ran => Self::Inline,
            tags!("audio" "canvas" "datalist" "dialog" "head" "iframe" "input" "link" "meta" "noembed"
                "noframes" "noscript" "object" "rp" "script" "source" "style" "template" "title" "video") => {
                return None;
            }
            _ if is_struck_by_style(element) => Self::Struck,
            _ => Self::Inline,
        })
    }
}

fn is_struck_by_style(element: &Element) -> bool {
    element.attribute(local_name!("style")).is_some_and(|style| style.contains("line-through"))
        || element.attribute(local_name!("class")).is_some_and(|class| class.contains("line-through"))
}

/// What an icon or a filled field stands for. In a table it may be a cell's only value.
pub(super) fn shown_value(element: &Element) -> Option<&str> {
    match *element.tag() {
        local_name!("svg") => element.attribute(local_name!("aria-label")),
        local_name!("span") | local_name!("i") if element.attribute(local_name!("role")) == Some("img") => {
            element.attribute(local_name!("aria-label"))
        }
        local_name!("input")
            if matches!(element.attribute(local_name!("type")), None | Some("text" | "number")) =>
        {
            element.attribute(local_name!("value"))
        }
        _ => None,
    }
}
