//! The pages and the OpenAPI description are served. `scripts/web` tests what they say and do.

use crate::server::{Folder, Server};

#[test]
fn pages_and_the_description_need_no_key() {
    let folder = Folder::with(&["bert-uncased"]);
    let server = Server::ready(folder.command("serve").env("TOKEND_API_KEYS", "secret"));
    server.get("/v1/models").fails(401, "unauthorized", "key");
    for path in ["/", "/docs", "/static/playground.js"] {
        let page = server.get(path);
        assert_eq!(page.status, 200);
        assert!(page.header("content-security-policy").starts_with("default-src 'none'"));
    }
    assert_eq!(server.get("/openapi.json").ok()["info"]["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn every_reference_in_the_description_has_its_schema() {
    let reply = Server::with(&["bert-uncased"]).get("/openapi.json");
    let (api, references) = (reply.ok(), reply.text.split(r##""$ref":"#"##).skip(1));
    let pointers: Vec<_> = references.map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(!pointers.is_empty());
    for pointer in pointers {
        assert!(api.pointer(pointer).is_some(), "{pointer}");
    }
}
