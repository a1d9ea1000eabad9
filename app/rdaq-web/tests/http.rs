//! The routes and their guards, as a client on loopback sees them.
#![allow(clippy::unwrap_used)]

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rdaq_web::{Instrument, Running, Server};
use serde_json::{Value, json};

#[derive(Default)]
struct Mock {
    recording: AtomicBool,
    faulty: AtomicBool,
    resets: AtomicU32,
    stops: AtomicU32,
    /// Held by a test to make stopping block.
    disk: Mutex<()>,
}

impl Instrument for Mock {
    fn status(&self) -> Value {
        json!({"recording": self.recording.load(SeqCst), "resets": self.resets.load(SeqCst)})
    }
    fn spectrum(&self, channel: Option<usize>) -> Option<Value> {
        channel.is_none_or(|channel| channel < 2).then(|| json!({"channel": channel}))
    }
    fn healthy(&self) -> bool {
        !self.faulty.load(SeqCst)
    }
    fn reset_spectrum(&self) {
        self.resets.fetch_add(1, SeqCst);
    }
    fn start_recording(&self) -> Result<(), String> {
        if self.recording.swap(true, SeqCst) { Err("already recording".into()) } else { Ok(()) }
    }
    fn stop_recording(&self) -> Result<(), String> {
        self.stops.fetch_add(1, SeqCst);
        let _disk = self.disk.lock();
        self.recording.store(false, SeqCst);
        Ok(())
    }
}

fn serve() -> (SocketAddr, Arc<Mock>, Running) {
    let server = Server::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let mock = Arc::new(Mock::default());
    (server.address(), mock.clone(), server.serve(mock).unwrap())
}

fn send(address: SocketAddr, request: &str, headers: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    let text = format!("{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n");
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

fn exchange(address: SocketAddr, request: &str, headers: &str) -> (u16, String, String) {
    let mut answer = String::new();
    send(address, request, headers).read_to_string(&mut answer).unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), head.to_owned(), body.to_owned())
}

fn call(address: SocketAddr, request: &str) -> (u16, Value) {
    let (status, _, body) = exchange(address, request, &format!("Host: {address}"));
    (status, serde_json::from_str(&body).unwrap())
}

#[test]
fn commands_reach_the_instrument_and_answer_with_its_status() {
    let (address, _, _running) = serve();
    let status = |recording, resets| (200, json!({"recording": recording, "resets": resets}));
    assert_eq!(call(address, "GET /api/v1/status"), status(false, 0));
    assert_eq!(call(address, "POST /api/v1/recording/start"), status(true, 0));
    let refusal = json!({"error": {"code": "recorder", "message": "already recording"}});
    assert_eq!(call(address, "POST /api/v1/recording/start"), (409, refusal));
    assert_eq!(call(address, "POST /api/v1/spectrum/reset"), status(true, 1));
    assert_eq!(call(address, "POST /api/v1/recording/stop"), status(false, 1));
    assert_eq!(call(address, "GET /api/v1/spectrum"), (200, json!({"channel": null})));
    assert_eq!(call(address, "GET /api/v1/spectrum?channel=1"), (200, json!({"channel": 1})));
}

#[test]
fn every_refusal_has_one_shape() {
    let (address, mock, _running) = serve();
    assert_eq!(call(address, "GET /healthz").0, 200);
    mock.faulty.store(true, SeqCst);
    for (request, status, code) in [
        ("GET /healthz", 503, "unhealthy"),
        ("GET /api/v1/spectrum?channel=2", 404, "no_such_channel"),
        ("GET /api/v1/spectrum?channel=-1", 400, "bad_query"),
        ("GET /api/v1/recording/stop", 405, "wrong_method"),
        ("GET /../Cargo.toml", 404, "not_found"),
    ] {
        let (found, body) = call(address, request);
        assert_eq!((found, &body["error"]["code"]), (status, &json!(code)), "{request}");
        assert!(body["error"]["message"].is_string());
    }
}

#[test]
fn another_site_cannot_give_commands() {
    let (address, mock, _running) = serve();
    let start = |headers| exchange(address, "POST /api/v1/recording/start", headers);
    for (headers, code) in [
        ("Host: site.example\r\nOrigin: http://site.example", "foreign_host"),
        ("Accept: */*", "foreign_host"),
        ("Host: localhost:1\r\nOrigin: http://site.example", "foreign_origin"),
        ("Host: localhost:1\r\nOrigin: http://localhost:2", "foreign_origin"),
        ("Host: localhost:1\r\nOrigin: null", "foreign_origin"),
        ("Host: localhost:1\r\nContent-Length: 1025", "body_too_large"),
    ] {
        assert!(start(headers).2.contains(code), "{headers}");
        assert!(!mock.recording.load(SeqCst), "{headers}");
    }
    assert_eq!(start("Host: localhost:1\r\nOrigin: http://localhost:1").0, 200);
}

#[test]
fn every_file_of_the_page_is_served_under_the_policy() {
    let (address, _, _running) = serve();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/page")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap().replace("index.html", "");
        let (_, head, body) = exchange(address, &format!("GET /{name}"), "Host: localhost");
        assert_eq!(body, std::fs::read_to_string(&path).unwrap(), "{name}");
        assert!(head.contains("content-security-policy: default-src 'none'"), "{head}");
    }
}

#[test]
fn a_stuck_disk_holds_up_neither_the_status_nor_shutdown() {
    let (address, mock, running) = serve();
    let _disk = mock.disk.lock();
    let stop = |_| send(address, "POST /api/v1/recording/stop", "Host: localhost");
    let _waiting: Vec<_> = (0..10).map(stop).collect();
    while mock.stops.load(SeqCst) == 0 {
        assert_eq!(call(address, "GET /healthz").0, 200);
    }
    assert_eq!(call(address, "GET /api/v1/status").0, 200);
    drop(running);
    assert_eq!(mock.stops.load(SeqCst), 1);
}

#[test]
fn a_busy_port_gets_the_cure() {
    let first = Server::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let message = Server::bind(first.address()).unwrap_err().to_string();
    assert!(message.contains("in use") && message.contains("--listen"), "{message}");
}
