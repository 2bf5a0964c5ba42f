//! Code and formulas, whose text must come out exactly.

use html5ever::local_name;

use super::escape::{is_tag_character, without_invisible};
use crate::dom::{Dom, Element, NodeId, Step};
use crate::measure::one_line;
use crate::view::{Role, View};

/// The text of a code element, with the lines that highlighters turn into elements, and without their
/// line numbers and buttons.
pub(super) fn text(view: &View, root: usize) -> String {
    let mut code = String::new();
    let mut line_ends: Vec<usize> = Vec::new();
    let mut line_ended = false;
    let mut index = root + 1;
    while index < view.items[root].end {
        let item = &view.items[index];
        if item.element.is_some_and(|element| is_furniture(view, index, element)) {
            index = item.end;
            continue;
        }
        while line_ends.pop_if(|end| *end <= index).is_some() {
            line_ended = true;
        }
        let is_line = item.role.is_block() || item.element.is_some_and(is_marked_as_line);
        let text = if item.role == Role::Break { "\n" } else { item.text };
        if is_line || !text.is_empty() {
            let breaks = (line_ended || is_line) && !text.starts_with('\n');
            if breaks && !code.is_empty() && !code.ends_with('\n') {
                code.push('\n');
            }
            line_ended = false;
        }
        if is_line {
            line_ends.push(item.end);
        }
        code.push_str(text);
        index += 1;
    }
    if code.is_ascii() { code } else { code.replace('\u{A0}', " ").replace(is_tag_character, "") }
}

fn is_marked_as_line(element: &Element) -> bool {
    element.classes().any(|class| matches!(class, "line" | "code-line" | "token-line"))
}

fn is_furniture(view: &View, index: usize, element: &Element) -> bool {
    let numbers_lines = |class: &str| {
        matches!(class, "ln" | "lnt" | "gutter")
            || ["lineno", "linenumber", "line-number"].iter().any(|name| class.contains(name))
    };
    // An inline element that opens its row, beside the block that holds the line.
    let (item, next) = (&view.items[index], view.items.get(view.items[index].end));
    let leads_a_line = item.role == Role::Inline
        && item.parent + 1 == index
        && item.end == index + 2
        && next.is_some_and(|next| next.parent == item.parent && next.role == Role::Block);
    *element.tag() == local_name!("button")
        || ((leads_a_line || element.classes().any(numbers_lines))
            && view.texts(index).all(|text| text.chars().all(|c| c.is_ascii_digit() || c.is_whitespace())))
}

/// The language named on a code block, the element inside it or the wrappers around it.
pub(super) fn language<'a>(view: &View<'a>, block: usize) -> &'a str {
    let inner = view.children(block).filter(|&child| view.items[child].role == Role::Code).take(1);
    let outer = std::iter::successors(Some(block), |&index| Some(view.items[index].parent)).take(4);
    inner
        .chain(outer)
        .filter_map(|index| named_language(view.items[index].element?))
        .find(|name| {
            name.len() <= 24 && name.chars().all(|c| c.is_ascii_alphanumeric() || "+#-_.".contains(c))
        })
        .filter(|name| !matches!(*name, "default" | "none" | "plain" | "plaintext" | "text" | "undefined"))
        .unwrap_or_default()
}

fn named_language(element: &Element) -> Option<&str> {
    const PREFIXES: [&str; 4] = ["language-", "lang-", "highlight-source-", "highlight-"];
    let after = |label: &str| element.classes().skip_while(|class| *class != label).nth(1);
    element
        .custom_attribute("data-language")
        .or_else(|| element.custom_attribute("data-lang"))
        .or_else(|| element.classes().find_map(|class| PREFIXES.iter().find_map(|p| class.strip_prefix(p))))
        .or_else(|| after("brush:").or_else(|| after("sourceCode")).map(|name| name.trim_end_matches(';')))
        .or_else(|| element.attribute(local_name!("lang")).filter(|_| *element.tag() == local_name!("pre")))
}

/// A MathML formula as TeX: its own source if it carries one, else a transcription.
pub(super) fn formula(dom: &Dom, math: NodeId, element: &Element) -> String {
    let annotation = dom.walk(math).find_map(|step| {
        let Step::Enter(id) = step else { return None };
        (dom[id].element()?.attribute(local_name!("encoding")) == Some("application/x-tex")).then_some(id)
    });
    let tex = match (element.attribute(local_name!("alttext")), annotation) {
        (Some(source), _) => one_line([source].into_iter()),
        (None, Some(id)) => one_line(dom.texts(id)),
        (None, None) => one_line(transcribe(dom, math).into_iter()),
    };
    let tex = without_invisible(&tex);
    if tex.is_empty() { String::new() } else { format!("${tex}$") }
}

fn transcribe(dom: &Dom, math: NodeId) -> Vec<&str> {
    // What opens an element, goes before its second and third child, and closes it.
    let syntax = |id: NodeId| match dom[id].element().map(|element| &**element.tag()) {
        Some("mfrac") => ["\\frac{", "}{", "", "}"],
        Some("msqrt") => ["\\sqrt{", "", "", "}"],
        Some("mroot") => ["{", "}^{1/", "", "}"],
        Some("msup" | "mover") => ["", "^{", "", "}"],
        Some("msub" | "munder") => ["", "_{", "", "}"],
        Some("msubsup" | "munderover") => ["", "_{", "}^{", "}"],
        Some("mtd") => ["", "", "", " "],
        _ => [""; 4],
    };
    let mut tex = Vec::new();
    let mut children_seen = vec![0];
    for step in dom.walk(math) {
        match step {
            Step::Enter(id) if dom[id].element().is_some() => {
                if let (Some(seen), Some(parent)) = (children_seen.last_mut(), dom[id].parent) {
                    tex.extend(matches!(*seen, 1 | 2).then(|| syntax(parent)[*seen]));
                    *seen += 1;
                }
                tex.push(syntax(id)[0]);
                children_seen.push(0);
            }
            Step::Enter(id) => tex.extend(dom[id].text().map(str::trim)),
            Step::Leave(id) if dom[id].element().is_some() => {
                tex.push(syntax(id)[3]);
                children_seen.pop();
            }
            Step::Leave(_) => {}
        }
    }
    tex
}
