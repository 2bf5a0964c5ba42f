//! Tells from a document's layout which of its nodes a person can see.

use super::{Document, Node, Snapshot};

/// The computed styles to ask for, in the order that `judge` reads them.
pub const STYLES: [&str; 6] =
    ["visibility", "opacity", "font-size", "overflow-x", "transition-duration", "transform"];

/// Further to the left or above than any scrolling would show.
const OFF_SCREEN: f64 = -2000.0;

#[derive(Clone, Copy, PartialEq)]
enum Sight {
    /// It has no box of its own, though its children may.
    Boxless,
    Visible,
    /// Its children may still be visible.
    Invisible,
    /// Nothing in it is visible.
    Concealed,
}

pub fn shown(snapshot: &Snapshot, document: &Document, nodes: &[Node<'_>]) -> Vec<bool> {
    let mut sights = vec![Sight::Boxless; nodes.len()];
    let layout = &document.layout;
    for ((index, styles), bounds) in layout.node_index.iter().zip(&layout.styles).zip(&layout.bounds) {
        if let Some(node) = nodes.get(*index).filter(|_| sights[*index] != Sight::Visible) {
            let style = |position: usize| styles.get(position).map_or("", |value| snapshot.string(*value));
            sights[*index] = judge(node, std::array::from_fn(style), *bounds);
        }
    }

    // Formulas are often drawn twice, and the copy that a reader can use is the one off screen.
    let mut holds_math = Vec::from_iter(nodes.iter().map(|node| node.tag == "math"));
    spread_upwards(nodes, &mut holds_math);

    let (mut shown, mut concealed, mut kept) =
        (vec![false; nodes.len()], vec![false; nodes.len()], vec![false; nodes.len()]);
    for (index, node) in nodes.iter().enumerate() {
        let inherited = |flags: &[bool]| node.parent.is_some_and(|parent| flags[parent]);
        concealed[index] = inherited(&concealed) || (sights[index] == Sight::Concealed && !holds_math[index]);
        let is_visible = sights[index] == Sight::Visible && !concealed[index];
        let is_folded = node.tag == "details" && !snapshot.attributes(node).any(|(name, _)| name == "open");
        // These have content without boxes that is there to be read, or that describes the page.
        let keeps_content =
            is_visible && (is_folded || matches!(&*node.tag, "select" | "textarea" | "math" | "svg"));
        let stays_hidden = snapshot
            .attributes(node)
            .any(|(name, value)| name == "hidden" || (name == "style" && value.contains("none")));
        kept[index] = keeps_content || node.tag == "head" || (inherited(&kept) && !stays_hidden);
        shown[index] = is_visible || kept[index];
    }
    spread_upwards(nodes, &mut shown);
    // A cell that is taken out would shift its neighbours into the wrong columns.
    for (index, node) in nodes.iter().enumerate() {
        let keeps_its_place = matches!(&*node.tag, "td" | "th") && sights[index] != Sight::Boxless;
        shown[index] |= keeps_its_place && node.parent.is_some_and(|parent| shown[parent]);
    }
    shown
}

fn spread_upwards(nodes: &[Node<'_>], flags: &mut [bool]) {
    for (index, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            flags[parent] |= flags[index];
        }
    }
}

fn judge(node: &Node<'_>, style: [&str; STYLES.len()], [left, top, width, height]: [f64; 4]) -> Sight {
    let [visibility, opacity, font_size, overflow, transition, transform] = style;
    let is_element = !node.tag.is_empty();
    let is_whole_page = matches!(&*node.tag, "html" | "body");
    // Transparent with a transition or an offset, it is about to fade in.
    let is_transparent = opacity == "0" && transition == "0s" && transform == "none";
    let is_clipped_away = width <= 1.0 && height <= 1.0 && matches!(overflow, "hidden" | "clip");
    let is_tiny_frame = node.tag == "iframe" && width.min(height) <= 8.0;
    let is_tiny_text =
        !is_element && font_size.trim_end_matches("px").parse().is_ok_and(|size: f64| size < 2.0);
    if is_element && !is_whole_page && (is_transparent || is_clipped_away || is_tiny_frame) {
        Sight::Concealed
    } else if matches!(visibility, "hidden" | "collapse")
        || is_tiny_text
        || (left + width).min(top + height) < OFF_SCREEN
    {
        Sight::Invisible
    } else {
        Sight::Visible
    }
}
