//! HTTP with time-outs, bounded retries and paging. The token goes to one origin only.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use jiff::Timestamp;
use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderMap, Request};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use url::Url;

use super::error::{ForgeError, SetupError, UnexpectedResponse};
use super::target::Target;
use crate::util::text;

const RETRIES: usize = 3;
const MOST_REDIRECTS: u32 = 3;
const MOST_PAGES: usize = 200;
const LARGEST_ANSWER: u64 = 128 << 20;
/// For one request, over all its attempts.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// What GitHub asks for when it throttles without naming a time.
const UNSTATED_WAIT: Duration = Duration::from_secs(60);

pub struct HttpResponse {
    status: u16,
    headers: HeaderMap,
    pub json: Value,
}

pub struct Client {
    agent: Agent,
    root: Url,
    authorization: (&'static str, String),
    token: String,
}

/// The pause before each further attempt.
pub fn pauses(retries: usize) -> impl Iterator<Item = Duration> {
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(500)).with_max_times(retries).build()
}

impl Client {
    pub fn new(target: &Target, authorization: (&'static str, String)) -> Result<Client, ForgeError> {
        let mut roots = rustls_native_certs::load_native_certs().certs;
        if let Some(file) = &target.ca_file {
            let private = rustls_native_certs::load_certs_from_paths(Some(file), None).certs;
            if private.is_empty() {
                return Err(SetupError::NoCertificate(file.clone()).into());
            }
            roots.extend(private);
        }
        let roots: Vec<Certificate<'static>> = roots.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
        let tls = TlsConfig::builder().root_certs(RootCerts::new_with_certs(&roots));
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            // A pooled connection that the server has closed would make a create look lost.
            .max_idle_connections(0)
            .timeout_global(Some(target.timeout))
            .user_agent(concat!("poolguard/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.build());
        Ok(Client {
            agent: config.build().new_agent(),
            root: target.api_url.clone(),
            authorization,
            token: target.token.expose().to_owned(),
        })
    }

    pub fn url(&self, segments: &[String]) -> Url {
        let mut url = self.root.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    pub fn user(&self) -> Result<Value, ForgeError> {
        Ok(self.send("GET", self.url(&["user".to_owned()]), None)?.json)
    }

    /// Every entry of a list. Only a header says that a page follows: a short page may not
    /// be the last, and Gitea answers every page number with the whole list.
    pub fn list(&self, path: &[String]) -> Result<Vec<Value>, ForgeError> {
        let page = |number: &str| {
            let mut url = self.url(path);
            url.query_pairs_mut().append_pair("per_page", "100").append_pair("page", number);
            url
        };
        let mut entries = Vec::new();
        let mut url = page("1");
        for _ in 0..MOST_PAGES {
            let answer = self.send("GET", url.clone(), None)?;
            let next = match (answer.header("x-next-page"), answer.next_link()) {
                (Some(number), _) => Some(page(number)),
                (None, Some(link)) => Some(self.follow(&url, link)?),
                (None, None) => None,
            };
            let Value::Array(found) = answer.json else {
                return Err(UnexpectedResponse::NoList.into());
            };
            entries.extend(found);
            let Some(next) = next else { return Ok(entries) };
            url = next;
        }
        Err(UnexpectedResponse::TooManyPages(MOST_PAGES).into())
    }

    /// For a request that does no harm when it is repeated.
    pub fn send(&self, method: &str, url: Url, body: Option<&Value>) -> Result<HttpResponse, ForgeError> {
        self.exchange(method, url, body, true)
    }

    /// Repeats the request only where the forge says that it did nothing.
    pub fn create(&self, path: &[String], body: &Value) -> Result<Value, ForgeError> {
        self.exchange("POST", self.url(path), Some(body), false).map(|answer| answer.json)
    }

    fn exchange(
        &self,
        method: &str,
        mut url: Url,
        body: Option<&Value>,
        may_repeat: bool,
    ) -> Result<HttpResponse, ForgeError> {
        let (mut pauses, mut redirects, mut waited) = (pauses(RETRIES), 0, Duration::ZERO);
        loop {
            let (error, wait) = match self.once(method, &url, body) {
                Ok(answer) if (200..300).contains(&answer.status) => return Ok(answer),
                Ok(answer)
                    if (300..400).contains(&answer.status)
                        && redirects < MOST_REDIRECTS
                        && answer.header("location").is_some() =>
                {
                    url = self.follow(&url, answer.header("location").unwrap_or_default())?;
                    redirects += 1;
                    continue;
                }
                Ok(answer) if answer.is_throttled() => {
                    (ForgeError::Throttled, Some(answer.stated_wait().unwrap_or(UNSTATED_WAIT)))
                }
                Ok(answer) => (
                    ForgeError::Refused { status: answer.status, said: self.scrubbed(&answer.message()) },
                    answer.stated_wait(),
                ),
                Err(error) => (error, None),
            };
            let Some(pause) = pauses.next() else { return Err(error) };
            let wait = wait.unwrap_or(pause);
            waited = waited.saturating_add(wait);
            let is_worth_repeating = matches!(error, ForgeError::Throttled) || may_repeat && error.is_uncertain();
            if !is_worth_repeating || waited > LONGEST_WAIT {
                return Err(error);
            }
            std::thread::sleep(wait);
        }
    }

    fn once(&self, method: &str, url: &Url, body: Option<&Value>) -> Result<HttpResponse, ForgeError> {
        let (name, value) = &self.authorization;
        let request = Request::builder()
            .method(method)
            .uri(url.as_str())
            .header(*name, value)
            .header("Accept", "application/json");
        let unsendable = |_| SetupError::Unsendable;
        let response = match body {
            Some(body) => self
                .agent
                .run(request.header("Content-Type", "application/json").body(body.to_string()).map_err(unsendable)?),
            None => self.agent.run(request.body(()).map_err(unsendable)?),
        };
        let unreachable = |error: ureq::Error| ForgeError::Transport(self.scrubbed(&error.to_string()));
        let (head, mut body) = response.map_err(unreachable)?.into_parts();
        let bytes = body.with_config().limit(LARGEST_ANSWER).read_to_vec().map_err(unreachable)?;
        Ok(HttpResponse {
            status: head.status.as_u16(),
            headers: head.headers,
            json: serde_json::from_slice(&bytes).unwrap_or_default(),
        })
    }

    fn follow(&self, from: &Url, location: &str) -> Result<Url, ForgeError> {
        let url = from.join(location).ok().filter(|url| url.origin() == self.root.origin());
        url.ok_or(UnexpectedResponse::OtherHost.into())
    }

    /// A server or a proxy may echo the request.
    fn scrubbed(&self, text: &str) -> String {
        text::shortened(&text.replace(&self.token, "(token)"), 300).into_owned()
    }
}

impl HttpResponse {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim).filter(|value| !value.is_empty())
    }

    fn message(&self) -> String {
        match self.json.get("message").or(self.json.get("error")) {
            Some(Value::String(message)) if !message.is_empty() => message.clone(),
            Some(other) if !other.is_string() => other.to_string(),
            _ => "no reason given".to_owned(),
        }
    }

    fn next_link(&self) -> Option<&str> {
        let links = self
            .headers
            .get_all("link")
            .into_iter()
            .filter_map(|value| value.to_str().ok())
            .flat_map(|value| value.split('<'));
        links
            .filter_map(|link| link.split_once('>'))
            .find(|(_, parameters)| parameters.replace('"', "").contains("rel=next"))
            .map(|(target, _)| target)
    }

    /// GitHub answers 403 both for a missing permission and for throttling.
    fn is_throttled(&self) -> bool {
        self.status == 429
            || self.status == 403
                && (self.stated_wait().is_some() || self.message().to_lowercase().contains("rate limit"))
    }

    fn stated_wait(&self) -> Option<Duration> {
        let until = |time: Timestamp| {
            Duration::try_from(time.duration_since(Timestamp::now())).unwrap_or_default() + Duration::from_secs(1)
        };
        if let Some(after) = self.header("retry-after") {
            return after
                .parse()
                .map(Duration::from_secs)
                .ok()
                .or_else(|| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(after).ok().map(until));
        }
        let reset = self.header("x-ratelimit-reset").filter(|_| self.header("x-ratelimit-remaining") == Some("0"))?;
        Timestamp::from_second(reset.parse().ok()?).ok().map(until)
    }
}
