//! What `scripts/extraction` needs to train and judge a model. Not part of the crate's interface.

use super::blocks::Blocks;
use super::features::Features;
pub use super::model::Model;
use super::{markup, wording};
use crate::dom::{self, Detail};
use crate::head::Head;
use crate::read::{read_with, view_of};
use crate::view::{Role, View};
use crate::{Allowance, Error, Options, Reading};

/// A block as the vocabularies see it.
pub struct Sample {
    pub text: String,
    pub words: Vec<String>,
    /// From every element around the block that holds less than half of the page.
    pub names: Vec<String>,
}

fn with_blocks<T>(html: &str, then: impl FnOnce(&View, &Head, &Blocks) -> T) -> Result<T, Error> {
    let allowance = Allowance::unlimited();
    let dom = dom::parse(html, Detail::Readable, false, &allowance)?;
    let (view, _) = view_of(&dom, false);
    Ok(then(&view, &Head::new(&dom, None), &Blocks::new(&view, &allowance)?))
}

pub fn samples(html: &str) -> Result<Vec<Sample>, Error> {
    with_blocks(html, |view, _, blocks| {
        let lengths = blocks.sums(|_, block| block.length as f32);
        let is_part = |&item: &usize| lengths.over(&blocks.within(view, item)) < 0.5 * lengths.total();
        let sample = |block: &super::blocks::Block| {
            let around = std::iter::successors(Some(block.longest), |&item| Some(view.items[item].parent));
            let elements = around.take_while(is_part).filter_map(|item| view.items[item].element);
            let spaced = view.items[block.items.clone()].iter().map(|item| match item.role {
                Role::Cell | Role::Break | Role::Control | Role::Block | Role::ListItem => " ",
                _ => item.text,
            });
            Sample {
                text: spaced.collect(),
                words: wording::opening_words(view, block).map(str::to_ascii_lowercase).collect(),
                names: elements.flat_map(markup::tokens).map(str::to_ascii_lowercase).collect(),
            }
        };
        blocks.list.iter().map(sample).collect()
    })
}

/// Each block's features, which depend on the vocabularies of `model`.
pub fn features(html: &str, model: &Model) -> Result<Vec<Vec<f32>>, Error> {
    with_blocks(html, |view, head, blocks| {
        let features = Features::new(view, head, blocks, model);
        features.rows.iter().map(|row| row[..features.width].to_vec()).collect()
    })
}

pub fn read(html: &str, model: &Model, options: &Options) -> Result<Reading, Error> {
    read_with(|| model, html, options, &Allowance::unlimited())
}
