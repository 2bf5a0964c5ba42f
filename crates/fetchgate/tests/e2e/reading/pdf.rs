//! PDF text, and files that attack their reader.

use std::fs;

use serde_json::json;
use testkit::{Door, Origin, Outcome, Response, eventually};

use super::{assert_warns, read};
use crate::fetchgate;

/// A file with one page for each content stream. Pages can draw `/Form`, and form `n` can draw form `n + 1`
/// as `/Next` and itself as `/Form`.
fn pdf(pages: &[&str], forms: &[&str]) -> Vec<u8> {
    let stream = |entries: &str, content: &str| {
        format!("<< {entries} /Length {} >>\nstream\n{content}\nendstream", content.len())
    };
    let resources = |form: usize| {
        format!(
            "/Resources << /Font << /F 3 0 R >> /XObject << /Form {form} 0 R /Next {} 0 R >> >>",
            form + 1
        )
    };
    let first_form = 5 + 2 * pages.len();
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 5 + 2 * page)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} /MediaBox [0 0 600 800] >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
        "<< /Title (Annual report) >>".to_owned(),
    ];
    for content in pages {
        let contents = objects.len() + 2;
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /Contents {contents} 0 R {} >>",
            resources(first_form)
        ));
        objects.push(stream("", content));
    }
    for content in forms {
        objects.push(stream(
            &format!("/Subtype /Form /BBox [0 0 9 9] {}", resources(objects.len() + 1)),
            content,
        ));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    let trailer = format!("trailer\n<< /Size {size} /Root 1 0 R /Info 4 0 R >>\nstartxref\n{start}\n%%EOF\n");
    format!("{file}xref\n0 {size}\n{table}{trailer}").into_bytes()
}

const REVENUE: &str = "BT /F 12 Tf 50 700 Td (Revenue rose.) Tj ET";
const COSTS: &str = "BT /F 12 Tf 50 700 Td (Costs fell.) Tj ET";

fn origin() -> Origin {
    Origin::start(|request| {
        let file = match request.path() {
            "/report" => pdf(&[REVENUE, COSTS], &[]),
            "/bad-page" => pdf(&[REVENUE, "BT /Missing 12 Tf (x) Tj ET"], &[]),
            "/scan" => pdf(&["0 0 9 9 re f"], &[]),
            "/recursive" => pdf(&["/Form Do"], &["/Form Do"]),
            "/endless" => pdf(&["/Form Do"], &[["/Next Do /Next Do"; 60].as_slice(), &[""]].concat()),
            _ => b"%PDF-1.7\nand nothing more".to_vec(),
        };
        Response::new(200, "application/octet-stream", file)
    })
}

#[test]
fn a_pdf_gives_its_text_in_every_format() {
    let origin = origin();
    let door = fetchgate().allow(&origin).stdio();
    let url = origin.url("/report");
    for tool in ["foura_single", "foura_browser", "foura_auto"] {
        let outcome = read(&door, tool, &url, json!({"format": "markdown"})).ok();
        assert_eq!(
            (outcome.page(), &outcome["title"]),
            ("Revenue rose.\n\nCosts fell.", &json!("Annual report"))
        );
    }
    assert_eq!(door.single(json!({"url": url, "query": "cost"})).ok().page(), "Costs fell.");
    assert_warns(&door.single(json!({"url": url})).ok(), "text of a PDF");
    assert_eq!(door.single(json!({"url": url, "returnBuffer": true})).ok()["data"]["data"][0], b'%');
}

#[test]
fn a_bad_file_fails_alone_and_a_bad_page_is_named() {
    let origin = origin();
    let door = fetchgate().allow(&origin).stdio();
    let text = |path| door.single(json!({"url": origin.url(path), "format": "text"}));
    text("/cut-short").fails("unsupported_content");
    text("/recursive").fails("unsupported_content");
    assert_warns(&text("/scan").ok(), "holds no text");
    let partly = text("/bad-page").ok();
    assert_eq!(partly.page(), "Revenue rose.");
    assert_warns(&partly, "1 of the PDF's 2 pages");
}

#[test]
fn an_endless_file_delays_no_other_call_and_its_reader_ends_with_its_call() {
    let origin = origin();
    let door = fetchgate().allow(&origin).without_browser().stdio();
    let has_child = || {
        let parent = format!("PPid:\t{}\n", door.pid());
        let mut processes = fs::read_dir("/proc").unwrap().flatten();
        processes
            .any(|entry| fs::read_to_string(entry.path().join("status")).is_ok_and(|s| s.contains(&parent)))
    };
    let begin = |timeout_ms: u64| {
        let arguments = json!({"url": origin.url("/endless"), "format": "text", "timeout_ms": timeout_ms});
        door.begin("tools/call", json!({"name": "foura_single", "arguments": arguments}))
    };

    let endless = begin(120_000);
    eventually("the reader starts", has_child);
    door.single(json!({"url": origin.url("/report")})).ok();
    assert!(door.unread().is_empty());
    door.cancel(endless);
    eventually("the reader is gone", || !has_child());

    Outcome::new(door.reply(begin(1000))["result"].take()).fails("upstream_error");
    eventually("the second reader is gone", || !has_child());
}
