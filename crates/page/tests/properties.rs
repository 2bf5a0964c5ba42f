//! What must hold for any input.

use page::{Options, Scope, Selector};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const PIECES: &str = "<a href=x>|</a>|<b>|</b>|<i id=1>|<p>|</p>|<div>|</div>|<div hidden>|<h1>|</h1>|<ul>|<ol reversed>|\
    <li>|</li>|</ul>|<table>|<tr>|<td>|<th colspan=3>|<td rowspan=0>|<caption>|</table>|<pre>|</pre>|<code>|</code>|\
    <br>|<hr>|<blockquote>|<svg>|</svg>|<math>|<mfrac>|<mi>|<select>|<option>|<template>|</template>|<script>|</script>|\
    <style>|.a{display:none}|}|</style>|<title>|<textarea>|<noscript>|<frameset>|<body class=a>|<form>|<nav>|<sup>|\
    <img alt=é src=y>|<input type=checkbox>|<!--|-->|<![CDATA[|<?x|<!doctype|<é é=é|&amp|&#0;|&#x1F600;|&é|\0|\r\n| |\
    word|Слово. |語|😀|```|\u{a0}|\u{200b}|<|>|\"|=";

fn soup() -> impl Strategy<Value = String> {
    let piece = prop::sample::select(PIECES.split('|').collect::<Vec<_>>());
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

fn text() -> impl Strategy<Value = String> {
    "(Привет|世界。|😀|e\u{301}|word|\\. | |\n|\n\n|\r\n|\n# |\n```\n|\n\\| a \\|){0,40}"
}

fn read_every_way(html: &str) {
    let (url, selector) = ("http://site.test/".parse().unwrap(), Selector::parse("td, li, b ~ *").unwrap());
    for scope in [Scope::MainContent, Scope::WholePage, Scope::Matches(&selector)] {
        for plain in [false, true] {
            page::read(
                html,
                &Options { scope, plain, url: Some(&url), scripts_ran: plain },
                &page::Allowance::unlimited(),
            )
            .unwrap();
        }
    }
    selector.outer_html(html, &page::Allowance::unlimited()).unwrap();
    page::needs_scripts(html);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_bytes_convert(body: Vec<u8>, label in "(utf-16|gbk|iso-2022-jp|x)?", host in "\\PC{0,8}") {
        let content_type = format!("text/html; charset={label}");
        page::sniff(&body, Some(&content_type));
        read_every_way(&page::decode(body, Some(&content_type), &host));
    }

    #[test]
    fn any_markup_converts(html in soup()) {
        read_every_way(&html);
    }

    #[test]
    fn parts_fit_and_join_to_the_whole(text in text()) {
        for max_chars in 1..=text.chars().count() {
            let mut rest = text.as_str();
            while !rest.is_empty() {
                let part;
                (part, rest) = rest.split_at(page::first_part(rest, max_chars));
                prop_assert!((1..=max_chars).contains(&part.chars().count()));
            }
        }
    }

    #[test]
    fn passages_fit_and_are_found_when_present(text in text(), max_chars in 1..200_usize) {
        let passages = page::relevant(&text, "界", max_chars, &page::Allowance::unlimited()).unwrap();
        prop_assert!(passages.chars().count() <= max_chars);
        prop_assert_eq!(page::relevant(&text, "界", usize::MAX, &page::Allowance::unlimited()).unwrap().contains('界'), text.contains('界'));
    }
}
