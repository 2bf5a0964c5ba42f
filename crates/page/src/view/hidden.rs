//! Which elements a page hides, as far as its own markup and `<style>` rules tell.

use foldhash::{HashMap, HashSet};
use html5ever::local_name;

use crate::dom::{Dom, Element, NodeId};

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Hides,
    /// Hides the element's own text. On a container it is usually a layout trick or the start of an animation.
    HidesText,
    Shows,
}

#[derive(Default)]
pub(crate) struct Hidden<'a> {
    classes: HashMap<&'a str, Effect>,
    ids: HashMap<&'a str, Effect>,
    /// Ids of the panels that a tab or an accordion's button opens.
    panels: HashSet<&'a str>,
}

impl<'a> Hidden<'a> {
    pub fn new(dom: &'a Dom) -> Self {
        let mut hidden = Self::default();
        hidden.classes.extend(["hidden", "d-none", "is-hidden"].map(|class| (class, Effect::Hides)));
        for (id, element) in dom.elements() {
            if *element.tag() == local_name!("style") {
                let in_noscript = dom[id].parent.and_then(|parent| dom[parent].element());
                let always = matches!(element.attribute(local_name!("media")), None | Some("all" | "screen"))
                    && in_noscript.is_none_or(|parent| *parent.tag() != local_name!("noscript"));
                dom.texts(id).for_each(|sheet| hidden.read_sheet(sheet, always));
            } else if let Some(panel) = element.attribute(local_name!("aria-controls")) {
                hidden.panels.insert(panel);
            }
        }
        hidden
    }

    pub(super) fn hides(&self, dom: &Dom, node: NodeId, element: &Element) -> bool {
        if element.attributes.is_empty()
            || matches!(*element.tag(), local_name!("html") | local_name!("body"))
        {
            return false;
        }
        let id = element.attribute(local_name!("id"));
        let effect = match element.attribute(local_name!("hidden")) {
            Some("until-found") => None,
            Some(_) => Some(Effect::Hides),
            None => {
                element.attribute(local_name!("style")).and_then(effect).or_else(|| self.by_rule(element, id))
            }
        };
        match effect {
            Some(Effect::Hides) => {
                !is_panel(dom, node, element) && !id.is_some_and(|id| self.panels.contains(id))
            }
            Some(Effect::HidesText) => dom[node]
                .first_child
                .is_some_and(|child| dom[child].next.is_none() && dom[child].text().is_some()),
            _ => draws_a_formula(dom, node, element),
        }
    }

    fn by_rule(&self, element: &Element, id: Option<&str>) -> Option<Effect> {
        let mut found = id.and_then(|id| self.ids.get(id)).copied();
        for class in element.classes() {
            match self.classes.get(class) {
                Some(Effect::Shows) => return None,
                effect => found = found.or(effect.copied()),
            }
        }
        found.filter(|_| !element.classes().any(shows_at_some_width))
    }

    fn read_sheet(&mut self, sheet: &'a str, always: bool) {
        let (mut depth, mut start, mut selectors) = (0_usize, 0, None);
        for at in memchr::memchr2_iter(b'{', b'}', sheet.as_bytes()) {
            let before = &sheet[start..at];
            start = at + 1;
            if sheet.as_bytes()[at] == b'{' {
                depth += 1;
                selectors = Some(before);
                continue;
            }
            depth = depth.saturating_sub(1);
            if let Some(selectors) = selectors.take()
                && let Some(effect) = effect(before)
                && (effect == Effect::Shows || (always && depth == 0))
            {
                let selectors = selectors.rsplit([';', '/']).next().unwrap_or_default();
                selectors.split(',').for_each(|selector| self.add_rule(selector.trim_ascii(), effect));
            }
        }
    }

    /// Only a lone class or id is trusted to hide, while any rule that might show an element wins.
    fn add_rule(&mut self, selector: &'a str, effect: Effect) {
        let subject = selector.rsplit([' ', '>', '+', '~']).next().unwrap_or_default();
        let in_name = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
        for (at, sign) in subject.match_indices(['.', '#']) {
            let name = subject[at + 1..].split(|c| !in_name(c)).next().unwrap_or_default();
            let rules = if sign == "." { &mut self.classes } else { &mut self.ids };
            if effect == Effect::Shows {
                rules.insert(name, effect);
            } else if at + 1 + name.len() == selector.len() && selector[..at].chars().all(in_name) {
                rules.entry(name).or_insert(effect);
            }
        }
    }
}

/// A tab or a folded answer is a click away, and so part of the page.
fn is_panel(dom: &Dom, node: NodeId, element: &Element) -> bool {
    let parent = dom[node].parent.and_then(|parent| dom[parent].element());
    let labels =
        [local_name!("role"), local_name!("class"), local_name!("id")].map(|name| element.attribute(name));
    let labels = labels.into_iter().chain([parent.and_then(|parent| parent.attribute(local_name!("class")))]);
    labels
        .flatten()
        .any(|label| ["tabpanel", "tab-pane", "accordion", "faq"].iter().any(|name| label.contains(name)))
}

/// What a list of CSS declarations does to an element's visibility.
fn effect(declarations: &str) -> Option<Effect> {
    let (mut found, mut animated) = (None, false);
    let mut start = 0;
    for end in memchr::memchr_iter(b';', declarations.as_bytes()).chain([declarations.len()]) {
        let declaration = declarations[start..end].trim_ascii_start();
        start = end + 1;
        if !declaration.starts_with(['d', 'v', 'o', 'f', 'l', 't', 'a', 'D', 'V']) {
            continue;
        }
        let Some(colon) = declaration.bytes().position(|byte| byte == b':') else { continue };
        let (property, value) = (declaration[..colon].trim_ascii_end(), &declaration[colon + 1..]);
        let is = |name: &str| property.eq_ignore_ascii_case(name);
        let value = || value.split('!').next().unwrap_or_default().trim_ascii();
        let number = || value().trim_end_matches(char::is_alphabetic).parse::<f32>().unwrap_or(1.0);
        if (is("display") && value().eq_ignore_ascii_case("none"))
            || (is("visibility") && value().eq_ignore_ascii_case("hidden"))
            || ((is("left") || is("top")) && value().starts_with('-') && number() <= -999.0)
        {
            return Some(Effect::Hides);
        } else if ((is("opacity") || is("font-size")) && value().starts_with('0') && number() == 0.0)
            || (is("text-indent") && number() <= -999.0)
        {
            found = Some(Effect::HidesText);
        } else if is("display") || is("visibility") {
            found = found.or(Some(Effect::Shows));
        }
        animated |= is("transform") || is("transition") || is("animation");
    }
    found.filter(|&effect| !(animated && effect == Effect::HidesText))
}

/// Utility classes such as `md:block` and `d-lg-flex` undo `hidden` and `d-none` on wider screens.
fn shows_at_some_width(class: &str) -> bool {
    (class.contains(':') || class.starts_with("d-"))
        && ["block", "flex", "grid", "inline", "table", "contents"].iter().any(|value| class.contains(value))
}

/// Typesetters put a drawing of a formula, hidden from screen readers, right after its MathML.
fn draws_a_formula(dom: &Dom, node: NodeId, element: &Element) -> bool {
    element.attribute(local_name!("aria-hidden")) == Some("true")
        && dom[node]
            .previous
            .and_then(|previous| dom[dom[previous].first_child?].element())
            .is_some_and(|first| *first.tag() == local_name!("math"))
}
