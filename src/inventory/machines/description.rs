//! What a machine says of itself: its names, addresses, tags and scripts, and the signs in them.

use std::net::IpAddr;

use crate::inventory::Label;
use crate::profiles::Names;
use crate::profiles::machines::{MACHINES, Mention, NodeRole, NodeSign, TextPlace};
use crate::profiles::profile::MachineProfile;
use crate::profiles::signs::SIGNS;
use crate::terraform::plan::{Step, Value};
use crate::util::text;
use crate::util::text::decoded;

/// Where a machine can be reached.
#[derive(Default)]
pub(super) struct Whereabouts {
    /// The first label of each, in lower case.
    pub hostnames: Vec<String>,
    pub addresses: Vec<IpAddr>,
}

/// The texts in which a sign may stand. They may be secret, and only decide.
#[derive(Default)]
pub(super) struct Description {
    name: String,
    tags: String,
    tag_keys: String,
    role_tags: String,
    script: String,
}

impl Whereabouts {
    /// Each text is a name or an address, which may come as `ip=ADDRESS/BITS,gw=GATEWAY`.
    pub fn of(texts: impl IntoIterator<Item = String>) -> Whereabouts {
        let mut all = Whereabouts::default();
        for text in texts {
            let bare = text.trim_start_matches("ip=").split(['/', ',']).next().unwrap_or_default();
            match bare.parse::<IpAddr>() {
                Ok(address) if address.is_loopback() || address.is_unspecified() => {}
                Ok(address) => all.addresses.push(address),
                Err(_) if bare.is_empty() || bare == "dhcp" => {}
                Err(_) => all.hostnames.extend(bare.split('.').next().map(str::to_lowercase)),
            }
        }
        all
    }

    /// Each name and address as text.
    pub fn all(&self) -> impl Iterator<Item = String> {
        self.addresses.iter().map(IpAddr::to_string).chain(self.hostnames.iter().cloned())
    }
}

/// From maps, from lists of words, and from a string of words between semicolons or commas.
pub fn tags(names: &Names, object: &Value) -> Vec<Label> {
    let mut tags = Vec::new();
    for (path, found) in names.0.iter().flat_map(|name| name.select(object).unwrap_or_default()) {
        let shown = |path| (!found.holds_sensitive()).then_some(path);
        if let Value::Map(map) = found.exposed() {
            let tag = |(key, value): (&String, &Value)| Label {
                key: key.clone(),
                value: value.clone(),
                path: shown(path.child(Step::Key(key.clone()))),
            };
            tags.extend(map.iter().map(tag));
            continue;
        }
        for words in found.parts().chain([found]).filter_map(Value::exposed_text) {
            let tag = |key: &str| Label { key: key.to_owned(), value: Value::Null, path: shown(path.clone()) };
            tags.extend(words.split([';', ',']).filter(|key| !key.is_empty()).map(tag));
        }
    }
    tags
}

/// The cluster that one of the tags names.
pub fn tagged_cluster(tags: &[Label]) -> Option<String> {
    let by_key = tags.iter().find_map(|tag| tag.key.strip_prefix(&MACHINES.cluster_key_prefix).map(str::to_owned));
    let by_value = |key: &String| tags.iter().find(|tag| tag.key.eq_ignore_ascii_case(key))?.value.exposed_text();
    by_key.or_else(|| MACHINES.cluster_keys.iter().find_map(by_value))
}

impl Description {
    /// `objects` are the machine's values, and those of the template that it is made from.
    pub fn of_machine(name: &str, tags: &[Label], profile: &MachineProfile, objects: &[&Value]) -> Description {
        let mut description = Description { name: spaced(name), ..Description::default() };
        for tag in tags {
            let (key, value) = (spaced(&tag.key), tag.value.exposed_text().unwrap_or_default());
            // A tag that repeats the name is no second sign.
            if value == name && !name.is_empty() && key.trim() == "name"
                || SIGNS.denials.contains(&value.to_lowercase())
            {
                continue;
            }
            if value.is_empty() {
                description.role_tags += &key;
            } else if key.split(' ').any(|word| MACHINES.role_keys.iter().any(|role| role == word)) {
                description.role_tags += &spaced(&value);
            }
            description.tags.extend([key.as_str(), &spaced(&value)]);
            description.tag_keys += &key;
        }
        description.script = script(objects.iter().flat_map(|object| profile.scripts.exposed_texts(object)));
        description
    }

    pub fn of_listed_node(roles: Vec<String>, scripts: Vec<String>) -> Description {
        let role_tags = roles.iter().map(|role| spaced(role)).collect();
        Description { role_tags, script: script(scripts), ..Description::default() }
    }

    pub fn signs(&self) -> impl Iterator<Item = &'static NodeSign> {
        MACHINES.signs.iter().filter(|sign| self.meets(&sign.needs, &sign.unless))
    }

    /// None if nothing gives it a role.
    pub fn role(&self) -> Option<NodeRole> {
        MACHINES.roles.iter().find(|role| self.meets(&role.needs, &role.unless)).map(|role| role.is)
    }

    fn meets(&self, needs: &[Mention], unless: &[Mention]) -> bool {
        needs.iter().all(|mention| self.has(mention)) && !unless.iter().any(|mention| self.has(mention))
    }

    fn has(&self, mention: &Mention) -> bool {
        let phrases = || mention.has.iter().flat_map(|list| &MACHINES.phrases[list]);
        mention.places.iter().any(|place| {
            let words = match place {
                TextPlace::Script => return phrases().any(|phrase| self.script.contains(phrase)),
                TextPlace::Name => &self.name,
                TextPlace::Tags => &self.tags,
                TextPlace::TagKeys => &self.tag_keys,
                TextPlace::RoleTags => &self.role_tags,
            };
            phrases().any(|phrase| has_words(words, phrase))
        })
    }
}

/// Each word between spaces, without the digits at its end. Two texts in a row have two spaces between them.
fn spaced(text: &str) -> String {
    let words = text::words(text).map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned());
    words.fold(" ".to_owned(), |all, word| all + &word + " ")
}

fn has_words(spaced: &str, phrase: &str) -> bool {
    let is_whole =
        |(start, _): (usize, &str)| spaced[..start].ends_with(' ') && spaced[start + phrase.len()..].starts_with(' ');
    spaced.contains(phrase) && spaced.match_indices(phrase).any(is_whole)
}

/// Providers keep a script as text or in Base64.
fn script(texts: impl IntoIterator<Item = String>) -> String {
    let mut all = String::new();
    for text in texts.into_iter().map(decoded) {
        let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        for word in code.flat_map(str::split_whitespace).filter(|word| *word != "\\") {
            all.extend([&word.replace(['"', '\''], "").to_lowercase(), " "]);
        }
    }
    all
}
