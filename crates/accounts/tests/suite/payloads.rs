//! Stored bodies: in a folder beside SQLite, in the database on PostgreSQL.

use std::os::unix::fs::PermissionsExt;

use accounts::{Payload, Payloads};
use bytes::Bytes;

use crate::site::Site;

on_both_stores! {
    a_payload_is_its_owners_for_an_hour_on_every_node,
    past_the_cap_the_oldest_go,
}

async fn a_payload_is_its_owners_for_an_hour_on_every_node(site: Site) {
    let [a, b] = site.nodes().await.map(|node| node.payloads());
    let body = Bytes::from_iter((0..3_000_000).map(|byte| byte as u8));
    let id = a.put("key_1", b"text/html", body.clone()).await.unwrap();
    site.pass(3599);
    assert!(b.get("key_1", id).await.unwrap() == Some(Payload { header: "text/html".into(), body }));
    assert!(b.get("key_2", id).await.unwrap().is_none());
    assert!(b.get("key_1", uuid::Uuid::new_v4()).await.unwrap().is_none());
    site.pass(1);
    assert!(b.get("key_1", id).await.unwrap().is_none());
}

async fn past_the_cap_the_oldest_go(site: Site) {
    let payloads = site.server().await.payloads().with_cap(100_000);
    let mut ids = Vec::new();
    for _ in 0..15 {
        site.pass(1);
        ids.push(payloads.put("key", b"", vec![0; 9_900].into()).await.unwrap());
    }
    let mut kept = Vec::new();
    for id in ids {
        kept.push(payloads.get("key", id).await.unwrap().is_some());
    }
    assert_eq!(kept, [&[false; 5][..], &[true; 10]].concat());
    assert!(
        payloads.put("key", b"", vec![0; 100_001].into()).await.unwrap_err().to_string().contains("exceeds")
    );
}

#[tokio::test]
async fn a_folder_is_private_made_on_first_use_and_swept_of_payloads_only() {
    let site = Site::sqlite();
    let folder = site.folder.path().join("deep/payloads");
    let payloads = Payloads::in_folder(folder.clone()).with_clock(site.clock.clone());
    assert!(payloads.get("key", uuid::Uuid::new_v4()).await.unwrap().is_none());
    assert!(!folder.exists());

    let first = folder.join(format!("{}.payload", payloads.put("key", b"", "first".into()).await.unwrap()));
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&folder), mode(&first)), (0o700, 0o600));

    let notes = folder.join("notes.payload");
    std::fs::File::create(&notes).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    site.pass(3600);
    payloads.put("key", b"", "second".into()).await.unwrap();
    assert_eq!((first.exists(), notes.exists()), (false, true));
}
