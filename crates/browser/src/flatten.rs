//! Writes a layout snapshot as the HTML that a person sees: shadow trees and frames stand where they
//! are shown, and whatever is not shown, and only that, has the `hidden` attribute.

mod sight;

use std::collections::HashMap;

use serde::Deserialize;
use url::Url;

use self::sight::Presence;
pub use self::sight::STYLES;
use crate::protocol::Text;

const ELEMENT: u8 = 1;
const TEXT: u8 = 3;
const CDATA: u8 = 4;
const MAX_FRAME_DEPTH: usize = 8;
const VOID: [&str; 13] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];

/// The answer of `DOMSnapshot.captureSnapshot`: columns of indexes into `strings`, -1 for none.
#[derive(Deserialize)]
pub struct Snapshot {
    documents: Vec<Document>,
    strings: Vec<Text>,
}

#[derive(Deserialize)]
struct Document {
    #[serde(rename = "baseURL")]
    base_url: i64,
    nodes: Nodes,
    layout: Layout,
}

/// In document order, so a parent comes before its children.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Nodes {
    parent_index: Vec<i64>,
    node_type: Vec<u8>,
    node_name: Vec<i64>,
    node_value: Vec<i64>,
    attributes: Vec<Vec<i64>>,
    content_document_index: Sparse,
}

#[derive(Default, Deserialize)]
struct Sparse {
    index: Vec<usize>,
    value: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layout {
    node_index: Vec<usize>,
    styles: Vec<Vec<i64>>,
    /// Left, top, width, height.
    bounds: Vec<[f64; 4]>,
}

/// One node of a document.
struct Node<'a> {
    parent: Option<usize>,
    /// Lower-case; empty for anything but an element.
    tag: String,
    text: &'a str,
    attributes: &'a [i64],
}

impl Snapshot {
    pub fn html(&self) -> String {
        let mut html = String::from("<!DOCTYPE html>");
        self.write(0, 0, &mut html);
        html
    }

    fn string(&self, index: i64) -> &str {
        usize::try_from(index).ok().and_then(|index| self.strings.get(index)).map_or("", |text| text)
    }

    fn nodes<'a>(&'a self, document: &'a Document) -> Vec<Node<'a>> {
        let Nodes { parent_index, node_type, node_name, node_value, attributes, .. } = &document.nodes;
        let node = |index: usize| {
            let (kind, name) = (*node_type.get(index)?, self.string(*node_name.get(index)?));
            let is_element = kind == ELEMENT && !name.starts_with("::");
            Some(Node {
                parent: usize::try_from(*parent_index.get(index)?).ok().filter(|parent| *parent < index),
                tag: if is_element { name.to_ascii_lowercase() } else { String::new() },
                text: if matches!(kind, TEXT | CDATA) { self.string(*node_value.get(index)?) } else { "" },
                attributes: attributes.get(index)?,
            })
        };
        (0..).map_while(node).collect()
    }

    fn attributes<'a>(&'a self, node: &Node<'a>) -> impl Iterator<Item = (&'a str, &'a str)> {
        node.attributes.chunks_exact(2).map(|pair| (self.string(pair[0]), self.string(pair[1])))
    }

    fn write(&self, document: usize, depth: usize, html: &mut String) {
        let Some(document) = self.documents.get(document).filter(|_| depth <= MAX_FRAME_DEPTH) else {
            return;
        };
        let nodes = self.nodes(document);
        let presence = sight::presence(self, document, &nodes);
        let is_hidden = |index: usize| presence[index] == Presence::Hidden;
        let Sparse { index, value } = &document.nodes.content_document_index;
        let frames: HashMap<_, _> = index.iter().zip(value).collect();
        let is_frame = depth > 0;
        // A frame's links would otherwise be read against the address of the page around it.
        let base = Url::parse(self.string(document.base_url)).ok().filter(|_| is_frame);
        if is_frame && self.string(document.base_url).starts_with("chrome-error:") {
            return;
        }

        let mut open: Vec<(usize, &str)> = Vec::new();
        let mut omitted = vec![false; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            let parent_tag = node.parent.map_or("", |parent| &nodes[parent].tag);
            omitted[index] = node.parent.is_some_and(|parent| omitted[parent])
                || matches!(parent_tag, "iframe" | "noscript" | "noframes" | "noembed" | "template")
                || (is_frame && matches!(&*node.tag, "head" | "script" | "style"));
            if omitted[index] {
                continue;
            }
            while let Some((_, tag)) = open.pop_if(|(ancestor, _)| Some(*ancestor) > node.parent) {
                html.extend(["</", tag, ">"]);
            }
            let is_newly_hidden = is_hidden(index) && !node.parent.is_none_or(is_hidden);
            if node.tag.is_empty() {
                write_text(node.text, parent_tag, is_newly_hidden, html);
                continue;
            }
            let frame = frames.get(&index).filter(|_| !is_hidden(index));
            let tag = match &*node.tag {
                _ if frame.is_some() => "div",
                "html" | "body" if is_frame => "div",
                "frameset" | "frame" => "div",
                "xmp" | "plaintext" => "pre",
                tag => tag,
            };
            html.extend(["<", tag]);
            self.write_attributes(node, presence[index], base.as_ref(), html);
            html.push_str(if is_newly_hidden { " hidden>" } else { ">" });
            if let Some(frame) = frame {
                self.write(**frame, depth + 1, html);
            }
            if !VOID.contains(&tag) {
                open.push((index, tag));
            }
        }
        html.extend(open.iter().rev().flat_map(|(_, tag)| ["</", tag, ">"]));
    }

    fn write_attributes(&self, node: &Node<'_>, presence: Presence, base: Option<&Url>, html: &mut String) {
        for (name, value) in self.attributes(node) {
            let is_overruled = matches!(name, "hidden" | "style") && presence != Presence::Kept;
            if is_overruled || name == "srcdoc" || name.contains(['"', '\'', '<', '>']) {
                continue;
            }
            let absolute =
                base.filter(|_| matches!(name, "href" | "src")).and_then(|base| base.join(value).ok());
            html.extend([" ", name, "=\""]);
            escape(absolute.as_ref().map_or(value, Url::as_str), html);
            html.push('"');
        }
        // Layout has the last word, so a reader must not guess from a class or a style sheet.
        if presence == Presence::Seen && self.attributes(node).any(|(name, _)| matches!(name, "class" | "id"))
        {
            html.push_str(r#" style="display:revert""#);
        }
    }
}

fn write_text(text: &str, parent_tag: &str, is_hidden: bool, html: &mut String) {
    if matches!(parent_tag, "script" | "style") {
        // Only a script can have put an end tag in here, and it must not end the element.
        html.push_str(&text.replace("</", "<\\/"));
    } else if is_hidden && !text.trim().is_empty() {
        html.push_str("<span hidden>");
        escape(text, html);
        html.push_str("</span>");
    } else {
        escape(text, html);
    }
}

fn escape(text: &str, html: &mut String) {
    for letter in text.chars() {
        match letter {
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            '>' => html.push_str("&gt;"),
            '"' => html.push_str("&quot;"),
            _ => html.push(letter),
        }
    }
}
