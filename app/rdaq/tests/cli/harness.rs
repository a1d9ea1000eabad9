//! A scratch folder in which to run `rdaq`, to the end or in the background.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

const RDAQ: &str = env!("CARGO_BIN_EXE_rdaq");

pub(crate) struct Folder(tempfile::TempDir);

pub(crate) struct Exit {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Exit {
    /// The one JSON document of a command that exited with `status`.
    pub(crate) fn json(&self, status: i32) -> Value {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// Runs `rdaq` with these space-separated arguments.
    pub(crate) fn rdaq(&self, arguments: &str) -> Exit {
        let output =
            Command::new(RDAQ).args(arguments.split(' ')).current_dir(&self.0).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Exit { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// The JSON of a command that must succeed.
    pub(crate) fn json(&self, arguments: &str) -> Value {
        self.rdaq(&format!("{arguments} --json")).json(0)
    }

    /// Starts `rdaq <arguments>` with its API on a free port, after the shell commands in `limits`.
    pub(crate) fn start(&self, limits: &str, arguments: &str) -> Running {
        let script = format!("{limits}\nexec \"$0\" {arguments} --json --listen 127.0.0.1:0");
        let mut command = Command::new("sh");
        command.args(["-c", &script, RDAQ]).current_dir(&self.0);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stderr, mut said) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        while !said.contains("http://") && stderr.read_line(&mut said).unwrap() > 0 {}
        let address =
            said.split("http://").nth(1).map(|it| it.trim_end_matches(['/', '\n']).to_owned());
        Running {
            address: address.unwrap_or_else(|| panic!("no page: {said}")),
            child,
            stderr,
            said,
        }
    }
}

pub(crate) struct Running {
    child: Child,
    stderr: BufReader<ChildStderr>,
    said: String,
    address: String,
}

impl Running {
    /// The body of the answer to `request`, such as `GET /healthz`, which must succeed.
    pub(crate) fn http(&self, request: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{request} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n", self.address)
            .unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with("HTTP/1.1 200"), "{request}: {answer}");
        answer.split_once("\r\n\r\n").unwrap().1.to_owned()
    }

    /// The first status of which `holds` is true. Every one seen must add up.
    pub(crate) fn wait_until(&self, holds: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let status = serde_json::from_str(&self.http("GET /api/v1/status")).unwrap();
            assert_eq!(
                number(&status, "/produced"),
                number(&status, "/processed") + number(&status, "/lost")
            );
            if holds(&status) {
                return status;
            }
            assert!(Instant::now() < deadline, "gave up waiting: {status}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id() as i32), signal).unwrap();
    }

    pub(crate) fn end_with(self, signal: Signal) -> Exit {
        self.signal(signal);
        self.end()
    }

    pub(crate) fn end(mut self) -> Exit {
        let (mut stdout, mut stderr) = (String::new(), std::mem::take(&mut self.said));
        self.child.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
        self.stderr.read_to_string(&mut stderr).unwrap();
        Exit { status: self.child.wait().unwrap().code().unwrap_or(-1), stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub(crate) fn number(document: &Value, pointer: &str) -> u64 {
    document
        .pointer(pointer)
        .and_then(Value::as_u64)
        .unwrap_or_else(|| panic!("no {pointer} in {document}"))
}
