//! The part of shaping that takes processor time: from a body to the text of the reply.

use contract::{Code, Content, Failure, Format, Page, Reading, Source};
use page::{Allowance, Kind, Options, Scope, Selector, Warning};
use url::Url;

use super::cursor::Cut;
use super::pdf::Document;
use super::share::Share;
use crate::judge::type_for_decoding;

pub(super) struct Job {
    pub body: Vec<u8>,
    pub kind: Kind,
    content_type: Option<String>,
    url: Url,
    reading: Reading,
    scripts_ran: bool,
    share: Share,
}

#[derive(Default)]
pub(super) struct Converted {
    pub content: Content,
    /// For a text longer than `max_chars`.
    pub cut: Option<Cut>,
    pub title: Option<String>,
    /// When it is no longer the site's.
    pub mime_type: Option<&'static str>,
    pub warnings: Vec<String>,
    /// A browser would show more.
    pub needs_scripts: bool,
}

pub(super) fn failure(error: page::Error) -> Failure {
    match error {
        page::Error::TooComplex => Failure::new(Code::TooLarge, Source::Target, error.to_string())
            .hint("Ask for format: raw, without a selector."),
        page::Error::InvalidSelector | page::Error::SelectorTooCostly => {
            Failure::bad_request(error.to_string())
        }
        page::Error::Stopped => crate::engines::out_of_time(),
    }
}

impl Job {
    /// Takes the page's body.
    pub fn new(page: &mut Page, kind: Kind, reading: &Reading, in_browser: bool, share: Share) -> Job {
        Job {
            content_type: type_for_decoding(page).map(str::to_owned),
            body: std::mem::take(&mut page.body),
            kind,
            url: page.url.clone(),
            reading: reading.clone(),
            scripts_ran: in_browser && page.charset_known,
            share,
        }
    }

    pub fn only_decodes(&self) -> bool {
        let Reading { format, selector, query, .. } = &self.reading;
        let reads =
            query.is_some() || (self.kind == Kind::Html && (*format != Format::Raw || selector.is_some()));
        !reads && self.kind != Kind::Pdf
    }

    pub fn convert(mut self) -> Result<Converted, Failure> {
        let host = self.url.host_str().unwrap_or_default();
        let text = page::decode(std::mem::take(&mut self.body), self.content_type.as_deref(), host);
        let mut converted = Converted::default();
        let text = match self.kind {
            Kind::Html if self.only_decodes() => text,
            Kind::Html => self.share.meter(|allowance| self.read_html(text, &mut converted, allowance))?,
            _ => {
                if self.reading.format != Format::Raw && self.kind == Kind::Text {
                    converted.title = markdown_title(&text);
                }
                self.read_text(text, &mut converted)?
            }
        };
        self.finish(text, converted)
    }

    pub fn convert_pdf(self, document: Document) -> Result<Converted, Failure> {
        let Document { text, title, warning } = document;
        let is_not_raw = (self.reading.format == Format::Raw).then(|| NOT_RAW.to_owned());
        let warnings = warning.into_iter().chain(is_not_raw).collect();
        let mut converted =
            Converted { title, mime_type: Some("text/plain"), warnings, ..Converted::default() };
        let text = self.read_text(text, &mut converted)?;
        self.finish(text, converted)
    }

    fn read_html(
        &self,
        html: String,
        converted: &mut Converted,
        allowance: &Allowance,
    ) -> Result<String, page::Error> {
        let Reading { format, selector, query, .. } = &self.reading;
        let selector = selector.as_deref().map(Selector::parse).transpose()?;
        let scope = match (&selector, format) {
            (Some(selector), Format::Raw) if query.is_none() => {
                let matches = selector.outer_html(&html, allowance)?;
                converted.warnings.extend(matches.is_empty().then(|| NO_MATCH.to_owned()));
                return Ok(matches);
            }
            (Some(selector), _) => Scope::Matches(selector),
            (None, Format::MarkdownFull) => Scope::WholePage,
            (None, _) => Scope::MainContent,
        };
        let plain = *format == Format::Text;
        let options = Options { scope, plain, url: Some(&self.url), scripts_ran: self.scripts_ran };
        let page::Reading { mut text, title, warning } = page::read(&html, &options, allowance)?;
        (converted.title, converted.mime_type) =
            (title, Some(if plain { "text/plain" } else { "text/markdown" }));
        converted.needs_scripts =
            matches!(warning, Some(Warning::EmptyShell | Warning::HiddenUntilScriptsRun));
        converted.warnings.extend(warning.map(|warning| warning.to_string()));
        if text.is_empty() && selector.is_some() && warning != Some(Warning::MatchesAreInvisible) {
            converted.warnings.push(NO_MATCH.to_owned());
        } else if let Some(query) = query {
            text = self.passages(&text, query, allowance)?;
            // An address or an opening time is often outside the main content.
            if text.is_empty() && matches!(scope, Scope::MainContent) {
                let whole = page::read(&html, &Options { scope: Scope::WholePage, ..options }, allowance)?;
                text = self.passages(&whole.text, query, allowance)?;
            }
            converted.warnings.extend(text.is_empty().then(|| NO_PASSAGE.to_owned()));
        }
        Ok(text)
    }

    fn read_text(&self, text: String, converted: &mut Converted) -> Result<String, Failure> {
        if self.reading.selector.is_some() {
            converted.warnings.push("`selector` was ignored: the response is not HTML.".to_owned());
        }
        let Some(query) = &self.reading.query else { return Ok(text) };
        if self.kind == Kind::Json {
            converted.warnings.push("`query` was ignored: the response is JSON.".to_owned());
            return Ok(text);
        }
        let passages = self.share.meter(|allowance| self.passages(&text, query, allowance))?;
        converted.warnings.extend(passages.is_empty().then(|| NO_PASSAGE.to_owned()));
        Ok(passages)
    }

    fn passages(&self, text: &str, query: &str, allowance: &Allowance) -> Result<String, page::Error> {
        page::relevant(text, query, self.reading.max_chars.unwrap_or(usize::MAX), allowance)
    }

    fn finish(&self, text: String, converted: Converted) -> Result<Converted, Failure> {
        let cut = self.reading.max_chars.and_then(|max_chars| Cut::of(&text, max_chars));
        // A page that reads "404" is no JSON, and neither is a part of some.
        let is_json = self.kind == Kind::Json || (self.reading.try_json && self.only_decodes());
        let parses = self.reading.parse_json && is_json && cut.is_none();
        let content = if parses { Content::json_or_text(text) } else { Content::Text(text) };
        self.share.keep(&content)?;
        Ok(Converted { content, cut, ..converted })
    }
}

const NOT_RAW: &str = "This is the text of a PDF. For its bytes, call foura_single with returnBuffer: true.";
const NO_MATCH: &str = "`selector` matches nothing on this page.";
const NO_PASSAGE: &str = "No passage has a word of `query`.";

/// The heading that a Markdown file opens with, after any front matter.
fn markdown_title(text: &str) -> Option<String> {
    let opening = contract::prefix(text, 4000);
    let front_matter = opening.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    let first_line = front_matter.map_or(opening, |(_, rest)| rest).trim_start().lines().next()?;
    Some(first_line.strip_prefix("# ")?.trim().to_owned())
}
