//! Tool arguments.

use contract::{Call, Code, Tool};
use serde_json::Value;

pub fn check(input: &[u8]) {
    let Ok(given) = serde_json::from_slice::<Value>(input) else { return };
    for tool in Tool::ALL {
        match Call::parse(tool, given.clone()) {
            Err(failure) => assert_eq!(failure.code, Code::BadRequest, "{failure}"),
            Ok(call) => {
                let url = &call.request.url;
                assert!(matches!(url.scheme(), "http" | "https") && url.has_host(), "{url}");
                assert!(url.username().is_empty() && url.password().is_none(), "{url}");
                assert!((1..=180_000).contains(&call.timeout().as_millis()));
                // `next` and forwarding send the canonical form on, so it must mean the same again.
                let Ok(again) = Call::parse(tool, call.arguments.clone().into()) else {
                    panic!("the canonical form is refused: {:?}", call.arguments)
                };
                assert_eq!((again.arguments, again.warnings), (call.arguments, Vec::new()));
            }
        }
    }
}
