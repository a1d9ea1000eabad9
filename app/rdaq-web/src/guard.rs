//! What every request must pass. There is no sign-in, so these checks are all that keep another
//! site's page in the operator's browser, or a stranger on the network, from stopping a recording.

use std::net::IpAddr;

use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::error::Refusal;

/// No route reads a body, but clients often send `{}` with a POST.
const MAX_BODY_BYTES: u64 = 1024;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

/// The address that a request came from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Peer(pub(crate) IpAddr);

/// Middleware; `bound` is the address that the server listens on.
pub(crate) async fn guard(State(bound): State<IpAddr>, request: Request, next: Next) -> Response {
    let mut response = match check(&request, bound) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn check(request: &Request, bound: IpAddr) -> Result<(), Refusal> {
    let forbid = |code, message: &str| Err(Refusal::new(StatusCode::FORBIDDEN, code, message));
    let host = request.headers().get(header::HOST).and_then(|it| it.to_str().ok()).unwrap_or("");
    if !is_own_host(host, bound) {
        return forbid(
            "foreign_host",
            "the Host header does not name this instrument; use localhost or its IP address",
        );
    }
    if let Some(origin) = request.headers().get(header::ORIGIN)
        && !origin.as_bytes().eq_ignore_ascii_case(format!("http://{host}").as_bytes())
    {
        return forbid(
            "foreign_origin",
            "pages from other sites may not use this instrument; open its own page",
        );
    }
    let local = request.extensions().get().is_some_and(|Peer(ip)| ip.to_canonical().is_loopback());
    if !request.method().is_safe() && !local {
        return forbid(
            "loopback_only",
            "this version has no sign-in, so it takes commands only from its own machine; use an \
             SSH tunnel (ssh -L 8080:localhost:8080 HOST) and open localhost",
        );
    }
    if request.body().size_hint().lower() > MAX_BODY_BYTES {
        let message = format!("the body is past the limit of {MAX_BODY_BYTES} bytes; send none");
        return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", message));
    }
    Ok(())
}

/// Whether `host` is one that no outside site can point at us (DNS rebinding). The port is free,
/// because a tunnel changes it.
fn is_own_host(host: &str, bound: IpAddr) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_matches(['[', ']']).to_ascii_lowercase();
    let on_this_network = !name.contains('.') || name.ends_with(".local");
    name.parse::<IpAddr>().is_ok()
        || name == "localhost"
        || on_this_network && !bound.to_canonical().is_loopback()
}

#[cfg(test)]
mod tests {
    use axum::body::Body;

    use super::*;

    fn refusal(method: &str, host: &str, peer: &str, bound: &str) -> Option<&'static str> {
        let request = Request::builder().method(method).header("host", host);
        let request = request.extension(Peer(peer.parse().unwrap())).body(Body::empty()).unwrap();
        check(&request, bound.parse().unwrap()).err().map(|refusal| refusal.code)
    }

    #[test]
    fn the_network_may_look_but_not_touch() {
        assert_eq!(refusal("GET", "192.0.2.1:8080", "192.0.2.7", "::"), None);
        assert_eq!(refusal("POST", "localhost", "192.0.2.7", "::"), Some("loopback_only"));
        assert_eq!(refusal("POST", "[::1]:8080", "::ffff:127.0.0.1", "::"), None);
    }

    #[test]
    fn local_names_work_only_when_serving_the_network() {
        for host in ["roof:8080", "Roof.local"] {
            assert_eq!(refusal("GET", host, "::1", "0.0.0.0"), None);
            assert_eq!(refusal("GET", host, "::1", "127.0.0.1"), Some("foreign_host"));
        }
        assert_eq!(refusal("GET", "localhost.example", "::1", "0.0.0.0"), Some("foreign_host"));
    }
}
