//! The text of a PDF.
//!
//! The libraries behind this can panic, recurse without end or inflate a stream to any size. Call it only in a
//! process that may die.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pdf_extract::{
    Dictionary, Document, Object, ObjectId, PlainTextOutput, decode_text_string, output_doc_page,
};

#[derive(Debug)]
pub struct Pdf {
    pub title: Option<String>,
    /// Each page's text, or `None` for one that could not be read.
    pub pages: Vec<Option<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PdfError {
    #[error("The PDF is damaged.")]
    Damaged,
    #[error("The PDF needs a password.")]
    Locked,
}

pub fn read(bytes: &[u8]) -> Result<Pdf, PdfError> {
    let mut document = Document::load_mem(bytes).map_err(|_| PdfError::Damaged)?;
    if document.is_encrypted() {
        document.decrypt("").map_err(|_| PdfError::Locked)?;
    }
    let pages: Vec<_> =
        document.get_pages().into_values().map(|page| page_text(&mut document, page)).collect();
    if pages.iter().all(Option::is_none) {
        return Err(PdfError::Damaged);
    }
    Ok(Pdf { title: title(&document), pages })
}

fn page_text(document: &mut Document, page: ObjectId) -> Option<String> {
    // The library lists every page to find one, so it is shown this one alone. What it inherits stays in reach.
    let alone = document.add_object(Dictionary::from_iter([("Kids", Object::Array(vec![page.into()]))]));
    document.catalog_mut().ok()?.set("Pages", alone);
    let mut text = String::new();
    let extract = || output_doc_page(document, &mut PlainTextOutput::new(&mut text), 1);
    catch_unwind(AssertUnwindSafe(extract)).ok()?.ok()?;
    Some(tidy(&text))
}

/// Leaves single spaces and single blank lines, and spells out ligatures so that words can be searched for.
fn tidy(text: &str) -> String {
    let (mut out, mut gap) = (String::with_capacity(text.len()), "");
    for line in text.lines() {
        if line.trim().is_empty() && !out.is_empty() {
            gap = "\n\n";
        }
        for word in line.split_whitespace() {
            out.push_str(std::mem::replace(&mut gap, " "));
            for c in word.chars().filter(|c| !c.is_control()) {
                match c {
                    'ﬀ'..='ﬄ' => {
                        out.push_str(["ff", "fi", "fl", "ffi", "ffl"][c as usize - 'ﬀ' as usize])
                    }
                    _ => out.push(c),
                }
            }
        }
        if gap == " " {
            gap = "\n";
        }
    }
    out
}

fn title(document: &Document) -> Option<String> {
    let info = document.trailer.get_deref(b"Info", document).ok()?.as_dict().ok()?;
    let title = decode_text_string(info.get_deref(b"Title", document).ok()?).ok()?;
    crate::head::title([title.as_str()])
}
