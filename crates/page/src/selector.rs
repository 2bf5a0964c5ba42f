//! CSS selectors, matched by Servo's engine within a budget of steps.

mod engine;

use std::cell::Cell;

use engine::{Candidate, Css, Search};
use html5ever::serialize::{HtmlSerializer, SerializeOpts, Serializer};
use selectors::SelectorList;
use selectors::context::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode, SelectorCaches,
};
use selectors::matching::matches_selector_list;
use selectors::parser::ParseRelative;

use crate::dom::{self, DOCUMENT, Data, Detail, Dom, NodeId, Step};
use crate::{Allowance, Error};

const MAX_SELECTOR_BYTES: usize = 2048;
/// The engine recurses on parentheses and combinators.
const MAX_PARENTHESES: usize = 32;
/// Sibling combinators and `:has()` can take time in the square of the page's size.
const STEPS_PER_NODE: usize = 100;
const BASE_STEPS: usize = 5_000_000;

/// A parsed list of CSS selectors.
#[derive(Clone, Debug)]
pub struct Selector(SelectorList<Css>);

impl Selector {
    pub fn parse(source: &str) -> Result<Self, Error> {
        if source.len() > MAX_SELECTOR_BYTES || source.matches('(').count() > MAX_PARENTHESES {
            return Err(Error::SelectorTooCostly);
        }
        SelectorList::parse(&Css, &mut cssparser::Parser::new(source), ParseRelative::No)
            .map(Self)
            .map_err(|_| Error::InvalidSelector)
    }

    /// The matching elements in document order, without those inside another match.
    pub(crate) fn outermost(&self, dom: &Dom) -> Result<Vec<NodeId>, Error> {
        let search = Search { dom, steps_left: Cell::new(BASE_STEPS + STEPS_PER_NODE * dom.len()) };
        let mut caches = SelectorCaches::default();
        let mut context = MatchingContext::new(
            MatchingMode::Normal,
            None,
            &mut caches,
            QuirksMode::NoQuirks,
            NeedsSelectorFlags::No,
            MatchingForInvalidation::No,
        );
        let mut found = Vec::new();
        let mut walk = dom.walk(DOCUMENT);
        while let Some(step) = walk.next() {
            if let Step::Enter(id) = step
                && let Some(candidate) = Candidate::new(&search, id)
                && matches_selector_list(&self.0, candidate, &mut context)
            {
                found.push(id);
                walk.skip_subtree(id);
            }
            if search.steps_left.get() == 0 {
                return Err(Error::SelectorTooCostly);
            }
        }
        Ok(found)
    }

    /// The outer HTML of each match, one after another. Empty when nothing matches.
    pub fn outer_html(&self, html: &str, allowance: &Allowance) -> Result<String, Error> {
        let dom = dom::parse(html, Detail::Everything, false, allowance)?;
        let options = SerializeOpts { scripting_enabled: false, ..SerializeOpts::default() };
        let mut serializer = HtmlSerializer::new(Vec::new(), options);
        for root in self.outermost(&dom)? {
            if !serializer.writer.is_empty() {
                serializer.writer.push(b'\n');
            }
            for step in dom.walk(root) {
                serialize(&mut serializer, &dom, step).expect("writing to memory cannot fail");
                if serializer.writer.len() > crate::max_output_bytes(html) {
                    return Err(Error::TooComplex);
                }
                allowance.cover(serializer.writer.capacity())?;
            }
        }
        Ok(String::from_utf8(serializer.writer).expect("the serializer writes UTF-8"))
    }
}

fn serialize(serializer: &mut impl Serializer, dom: &Dom, step: Step) -> std::io::Result<()> {
    match step {
        Step::Enter(id) => match &dom[id].data {
            Data::Element(element) => {
                let attributes =
                    element.attributes.iter().map(|attribute| (&attribute.name, &*attribute.value));
                serializer.start_elem(element.name.clone(), attributes)
            }
            Data::Text(text) => serializer.write_text(text),
            Data::Comment(text) => serializer.write_comment(text),
            Data::Document => Ok(()),
        },
        Step::Leave(id) => {
            dom[id].element().map_or(Ok(()), |element| serializer.end_elem(element.name.clone()))
        }
    }
}
