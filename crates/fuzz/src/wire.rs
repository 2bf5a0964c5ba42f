//! The proxy list, and the heads that pass the browser's local proxy.

use std::collections::HashSet;

use futures_util::FutureExt;

use crate::head::{self, Request, Response};

pub fn proxy_list(input: &[u8]) {
    match fetch::pool::parse_list(input) {
        Err(why) => assert!(why.starts_with("line ") && !why.contains("hunter2"), "{why}"),
        Ok(exits) => {
            assert_eq!(HashSet::<_>::from_iter(exits.iter().map(|exit| &exit.id)).len(), exits.len());
            for exit in exits {
                let endpoint = exit.proxy.endpoint();
                assert!(endpoint.port > 0 && !endpoint.to_string().contains(char::is_whitespace));
                assert!(exit.country.is_none_or(|country| country.len() == 2));
            }
        }
    }
}

pub fn relay(input: &[u8]) {
    if let Some(Ok(head)) = head::read(&mut &*input).now_or_never()
        && let Some(request) = Request::parse(&head).filter(|request| !request.is_tunnel())
    {
        for forwarding in [None, Some(&None)] {
            let onward = request.onward(forwarding);
            check_one_head(&onward);
            let lower = String::from_utf8_lossy(&onward).to_lowercase();
            assert!(!lower.contains("\nproxy-authorization:"), "the relay's password went on");
        }
    }
    if let Some(Ok(response)) = Response::read(&mut &*input).now_or_never() {
        check_one_head(&response.onward);
    }
}

/// Bytes after an early end would be taken for a body or for another message.
fn check_one_head(onward: &[u8]) {
    let first = head::read(&mut &*onward).now_or_never().unwrap().unwrap();
    assert_eq!(first, onward);
    assert!(String::from_utf8_lossy(onward).contains("\r\nConnection: close\r\n"));
}
