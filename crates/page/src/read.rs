//! From HTML to the text that a caller asked for.

use url::Url;

use crate::content::{self, Model};
use crate::dom::{self, Detail};
use crate::head::Head;
use crate::shell::{self, Shell};
use crate::view::View;
use crate::write::{Page, write};
use crate::{Allowance, Error, Selector};

/// Which part of a page to read.
#[derive(Clone, Copy, Debug, Default)]
pub enum Scope<'a> {
    #[default]
    MainContent,
    WholePage,
    Matches(&'a Selector),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    pub scope: Scope<'a>,
    /// Plain text instead of Markdown.
    pub plain: bool,
    /// The page's address, which makes its links absolute. Without it, relative links become plain text.
    pub url: Option<&'a Url>,
    /// Whether the HTML comes from a browser that has run the page's scripts.
    pub scripts_ran: bool,
}

#[derive(Debug)]
pub struct Reading {
    pub text: String,
    pub title: Option<String>,
    pub warning: Option<Warning>,
}

/// Why a reading may not be what the caller expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Warning {
    #[error("No main content stood out, so this is the whole page.")]
    NoMainContent,
    #[error("The page hides this content until its scripts run. A browser may show something else.")]
    HiddenUntilScriptsRun,
    #[error("The page is a shell that fills itself in or forwards to another. Its content needs a browser.")]
    EmptyShell,
    #[error("`selector` matches only elements that show no text. Use format `raw` for their HTML.")]
    MatchesAreInvisible,
}

/// Converts a page, in time proportional to its size.
pub fn read(html: &str, options: &Options, allowance: &Allowance) -> Result<Reading, Error> {
    allowance.for_stage(|| read_with(Model::built_in, html, options, allowance))
}

pub(crate) fn read_with<'m>(
    model: impl FnOnce() -> &'m Model,
    html: &str,
    options: &Options,
    allowance: &Allowance,
) -> Result<Reading, Error> {
    let detail =
        if matches!(options.scope, Scope::Matches(_)) { Detail::Everything } else { Detail::Readable };
    let dom = dom::parse(html, detail, options.scripts_ran, allowance)?;
    let head = Head::new(&dom, options.url);
    let (view, mut warning) = view_of(&dom, options.scripts_ran);
    let page = Page {
        view: &view,
        base: head.base.as_ref(),
        kept: None,
        plain: options.plain,
        max_bytes: crate::max_output_bytes(html),
        cover: &|bytes| allowance.cover(bytes),
    };
    let text = match options.scope {
        Scope::WholePage => write(page, [0])?,
        Scope::MainContent => {
            let kept = allowance.for_stage(|| content::main_content(&view, &head, model, allowance))?;
            warning = warning.or(kept.is_none().then_some(Warning::NoMainContent));
            write(Page { kept: kept.as_deref(), ..page }, [0])?
        }
        Scope::Matches(selector) => {
            let mut matches = selector.outermost(&dom)?;
            matches.sort_unstable();
            let matched = |index: &usize| matches.binary_search(&view.items[*index].node).is_ok();
            let text = write(page, (0..view.items.len()).filter(matched))?;
            warning =
                warning.or((text.is_empty() && !matches.is_empty()).then_some(Warning::MatchesAreInvisible));
            text
        }
    };
    Ok(Reading { text, title: head.title, warning })
}

pub(crate) fn view_of(dom: &dom::Dom, scripts_ran: bool) -> (View<'_>, Option<Warning>) {
    let view = View::new(dom, scripts_ran, &[]);
    match if scripts_ran { None } else { shell::detect(&view) } {
        Some(Shell::Hiding(nodes)) => (View::new(dom, false, &nodes), Some(Warning::HiddenUntilScriptsRun)),
        Some(Shell::Empty) => (view, Some(Warning::EmptyShell)),
        None => (view, None),
    }
}
