//! The page's files, compiled in: the binary serves it from anywhere, and no request reaches a disk.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

const SCRIPT: &str = "text/javascript; charset=utf-8";

macro_rules! asset {
    ($name:literal, $type:expr) => {
        (concat!("/", $name), $type, include_str!(concat!("../page/", $name)))
    };
}

const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("../page/index.html")),
    asset!("style.css", "text/css; charset=utf-8"),
    asset!("icon.svg", "image/svg+xml"),
    asset!("api.js", SCRIPT),
    asset!("dom.js", SCRIPT),
    asset!("format.js", SCRIPT),
    asset!("main.js", SCRIPT),
    asset!("plot.js", SCRIPT),
    asset!("spectrum.js", SCRIPT),
    asset!("status.js", SCRIPT),
    asset!("waterfall.js", SCRIPT),
];

pub(crate) fn router() -> Router {
    FILES.iter().fold(Router::new(), |router, &(path, content_type, body)| {
        router.route(path, get(move || async move { ([(CONTENT_TYPE, content_type)], body) }))
    })
}
