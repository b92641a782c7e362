//! A loopback server with the comment API of GitHub or GitLab, and faults on request.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

pub const TOKEN: &str = "token-0123456789";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    GitHub,
    GitLab,
}

pub enum Fault {
    /// Status, header lines and message.
    Answer(u16, String, &'static str),
    /// Carries the request out, then closes the connection.
    LoseAnswer,
    /// Carries the request out, then answers with this status.
    FailAfter(u16),
    Hang,
}

#[derive(Default)]
pub struct State {
    /// Author and body; the id is the position. A deleted one has no author.
    pub comments: Vec<(String, String)>,
    /// Each is used once, on the first request whose line starts so.
    pub faults: Vec<(&'static str, Fault)>,
    pub requests: Vec<String>,
    pub size_limit: Option<usize>,
    /// The pull request's newest commit. Without one, the token may not read the pull request.
    pub head: Option<String>,
    /// The next so many lists show no comment, as if another run had not yet created its own.
    pub blind_lists: usize,
}

pub struct Forge {
    pub kind: Kind,
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Forge {
    pub fn start(kind: Kind) -> Forge {
        Forge::start_with(kind, None)
    }

    pub fn start_with(kind: Kind, tls: Option<Arc<rustls::ServerConfig>>) -> Forge {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
        let forge = Forge { kind, url, state: Arc::default() };
        let server = Arc::new(Forge { kind, url: forge.url.clone(), state: forge.state.clone() });
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (server, tls) = (server.clone(), tls.clone());
                std::thread::spawn(move || match tls {
                    Some(tls) => {
                        server.serve(rustls::StreamOwned::new(rustls::ServerConnection::new(tls).unwrap(), stream))
                    }
                    None => server.serve(stream),
                });
            }
        });
        forge
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn bodies(&self) -> Vec<String> {
        self.state().comments.iter().filter(|(author, _)| !author.is_empty()).map(|(_, body)| body.clone()).collect()
    }

    pub fn login(&self) -> &'static str {
        if self.kind == Kind::GitHub { "github-actions[bot]" } else { "project_bot" }
    }

    fn serve(&self, stream: impl Read + Write) -> Option<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let head: Vec<String> =
                (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let line = head.first()?.trim_end_matches(" HTTP/1.1").to_owned();
            self.state().requests.push(line.clone());
            // As a proxy it tunnels to itself.
            if line.starts_with("CONNECT") {
                stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
                continue;
            }
            let header = |name: &str| {
                head.iter()
                    .filter_map(|line| line.split_once(": "))
                    .find(|(key, _)| key.eq_ignore_ascii_case(name))
                    .map(|(_, value)| value.to_owned())
            };
            let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
            stream.read_exact(&mut body).ok()?;
            let is_known = match self.kind {
                Kind::GitHub => {
                    header("authorization") == Some(format!("Bearer {TOKEN}")) && header("user-agent").is_some()
                }
                Kind::GitLab => header("private-token").as_deref() == Some(TOKEN),
            };
            let position = self.state().faults.iter().position(|(start, _)| line.starts_with(start));
            let fault = position.map(|position| self.state().faults.remove(position).1);
            let carry_out = || self.answer(&line, &serde_json::from_slice(&body).unwrap_or_default());
            let (status, headers, json) = match fault {
                _ if !is_known => (401, String::new(), json!({ "message": "Bad credentials" })),
                None => carry_out(),
                Some(Fault::Answer(status, headers, message)) => (status, headers, json!({ "message": message })),
                Some(Fault::FailAfter(status)) => (status, carry_out().1, Value::Null),
                Some(Fault::LoseAnswer) => {
                    carry_out();
                    return None;
                }
                Some(Fault::Hang) => return stream.read(&mut [0]).ok().map(drop),
            };
            let json = json.to_string();
            write!(
                stream.get_mut(),
                "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n{headers}\r\n{json}",
                json.len()
            )
            .ok()?;
            return stream.get_mut().flush().ok();
        }
    }

    fn answer(&self, line: &str, payload: &Value) -> (u16, String, Value) {
        let mut state = self.state();
        let (request, query) = line.split_once('?').unwrap_or((line, ""));
        let (list, edit) = match self.kind {
            Kind::GitHub => {
                ("/api/v3/repos/shop/infra/issues/7/comments", "PATCH /api/v3/repos/shop/infra/issues/comments/")
            }
            Kind::GitLab => (
                "/api/v4/projects/shop%2Finfra/merge_requests/7/notes",
                "PUT /api/v4/projects/shop%2Finfra/merge_requests/7/notes/",
            ),
        };
        let body = payload["body"].as_str().unwrap_or_default().to_owned();
        let plain = |status, json| (status, String::new(), json);
        match request {
            _ if body.chars().count() > state.size_limit.unwrap_or(65_536) => {
                plain(422, json!({ "message": "Validation Failed" }))
            }
            "GET /api/v3/user" => plain(403, json!({ "message": "Resource not accessible by integration" })),
            "POST /api/graphql" => plain(200, json!({ "data": { "viewer": { "login": self.login() } } })),
            "GET /api/v4/user" => plain(200, json!({ "username": self.login() })),
            _ if request == format!("GET {list}") || request == "GET /api/v3/repositories/1/comments" => {
                let is_blind = state.blind_lists > 0;
                state.blind_lists -= usize::from(is_blind);
                if is_blind { plain(200, json!([])) } else { self.page(&state, query) }
            }
            "GET /api/v3/repos/shop/infra/pulls/7" | "GET /api/v4/projects/shop%2Finfra/merge_requests/7"
                if state.head.is_some() =>
            {
                plain(200, json!({ "head": { "sha": state.head }, "sha": state.head }))
            }
            _ if request.starts_with("DELETE") => {
                state.comments[request.rsplit('/').next().unwrap().parse::<usize>().unwrap()] = Default::default();
                plain(200, json!({}))
            }
            _ if request == format!("POST {list}") => {
                state.comments.push((self.login().to_owned(), body));
                plain(201, json!({}))
            }
            _ if request.starts_with(edit) => {
                state.comments[request[edit.len()..].parse::<usize>().unwrap()].1 = body;
                plain(200, json!({}))
            }
            _ => plain(404, json!({ "message": "Not Found" })),
        }
    }

    /// Pages are shorter than asked for, and GitHub's links use another path.
    fn page(&self, state: &State, query: &str) -> (u16, String, Value) {
        let page: usize =
            query.split('&').find_map(|pair| pair.strip_prefix("page=")).map_or(1, |page| page.parse().unwrap());
        let entry = |(id, (author, body)): (usize, &(String, String))| json!({ "id": id, "body": body, "user": { "login": author }, "author": { "username": author }, "system": false });
        let entries: Vec<Value> = state.comments.iter().enumerate().skip((page - 1) * 3).take(3).map(entry).collect();
        let next = match self.kind {
            _ if page * 3 >= state.comments.len() => "x-next-page: \r\n".to_owned(),
            Kind::GitHub => format!(
                "Link: <{0}/first>; rel=\"first\", <{0}/api/v3/repositories/1/comments?page={1}>; rel=\"next\"\r\n",
                self.url,
                page + 1
            ),
            Kind::GitLab => format!("x-next-page: {}\r\n", page + 1),
        };
        (200, next, json!(entries))
    }
}
