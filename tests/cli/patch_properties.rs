//! However a file is laid out, a patch parses, changes only what its diff shows, and is applied once.

use proptest::prelude::*;
use proptest::sample::select;

use crate::fix::write;
use crate::support::*;

/// Each has a patch in `main.tf`, some with a live count.
const CASES: &[(&str, Option<u64>)] = &[
    ("otc/resource-renamed", None),
    ("otc/for-each-key-renamed", None),
    ("otc/first-user-tag-added", None),
    ("otc/flavor-changed-in-console", None),
    ("otc/label-added-to-autoscaled-pool", Some(9)),
    ("huawei/label-added-with-count-not-ignored", None),
    ("otc/data-disk-grown-on-longhorn-pool", None),
    ("otc/disk-grown-in-one-module-instance", None),
    ("causes/disk-grown-in-tfvars", None),
    ("causes/gke-4x-taint-replaces-pool", None),
    ("causes/otc-flavor-changed-in-every-zone", None),
];

/// What may stand at the end of a line, or on a line of its own after it.
const TRIMMINGS: &[&str] = &["", "", "", "", "  ", " # Größe }", " // a = [", " /* { */", "\n", "\n# }", "\n/*\n}\n*/"];

/// Applies a unified diff of one file, and insists on every line that it quotes.
fn applied(source: &str, diff: &str) -> String {
    let diff = diff.replace("\n\\ No newline at end of file\n", "\0");
    let (lines, mut result, mut next) = (Vec::from_iter(source.split_inclusive('\n')), String::new(), 0);
    for line in diff.split_inclusive(['\n', '\0']).skip(2).map(|line| line.trim_end_matches('\0')) {
        let (sign, text) = line.split_at(1);
        if sign == "@" {
            let range = text.split([' ', '-']).nth(2).unwrap();
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            let start = start.parse::<usize>().unwrap() - usize::from(count != "0");
            result.extend(lines[next..start].iter().copied());
            next = start;
            continue;
        }
        if sign != "+" {
            assert_eq!(lines[next], text);
            next += 1;
        }
        result += if sign == "-" { "" } else { text };
    }
    result + &lines[next..].concat()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 160, ..crate::properties::settings() })]

    #[test]
    fn a_patch_parses_changes_only_its_edits_and_is_not_applied_twice(
        (case, live) in select(CASES),
        trimmings in prop::collection::vec(select(TRIMMINGS), 40),
        indent in select(&["  ", "    ", "\t"][..]),
        newline in select(&["\n", "\r\n"][..]),
        mark in select(&["", "\u{feff}"][..]),
        ends_in_newline: bool,
    ) {
        let scenario = live.into_iter().fold(Scenario::with_sources(case), Scenario::live);
        let laid_out = |(line, trimming): (&str, &&str)| {
            let code = line.trim_start();
            format!("{}{code}{trimming}\n", indent.repeat((line.len() - code.len()) / 2))
        };
        let text: String = scenario.read("main.tf").lines().zip(trimmings.iter().cycle()).map(laid_out).collect();
        let source = format!("{mark}{}", if ends_in_newline { &text } else { text.trim_end() }).replace('\n', newline);
        let scenario = scenario.file("main.tf", &source);

        let diff = write(&scenario);
        diff.exits(0);
        let patched = scenario.read("main.tf");
        prop_assert!(patched != source && patched.starts_with(mark));
        prop_assert!(hcl_edit::parser::parse_body(&patched[mark.len()..]).is_ok(), "{patched}");
        prop_assert_eq!(&applied(&source, &diff.stdout), &patched);
        prop_assert_eq!(patched.matches('\n').count(), patched.matches(newline).count());
        let mut rest = patched.as_str();
        for comment in source.split(newline).filter_map(|line| line.find(['#', '/']).map(|start| &line[start..])).filter(|text| !text.contains('"')) {
            rest = rest.split_once(comment).unwrap_or_else(|| panic!("{comment} is lost in {patched}")).1;
        }

        write(&scenario).exits(2).says("no longer matches the plan");
        prop_assert_eq!(scenario.read("main.tf"), patched);
    }
}
