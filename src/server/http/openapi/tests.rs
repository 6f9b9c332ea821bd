//! The description has exactly the routes of the router.

use std::collections::BTreeSet;

use crate::config::{Settings, Source};
use crate::server::Service;
use crate::server::http::router;

#[test]
fn every_route_of_the_router_is_described() {
    let service = Service::new(&Settings::default(), Source::default(), Vec::new()).unwrap();
    // axum lists a router's paths nowhere but in its debug output, which also has those of its fallback.
    let listing = format!("{:?}", router(service.into()));
    let is_route = |text: &&str| text.starts_with('/') && !text.contains("fallback");
    let is_part_of_page = |path: &&str| path.starts_with("/static/") || *path == "/docs/";
    let routed: BTreeSet<_> = listing.split('"').filter(is_route).filter(|path| !is_part_of_page(path)).collect();
    let description = super::describe();
    assert_eq!(routed, description["paths"].as_object().unwrap().keys().map(String::as_str).collect());
}
