//! `poolguard waive`.

use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};

use crate::support::*;

const SETTINGS: &str = ".poolguard.toml";
const EXPIRED: &str =
    "[[waiver]]\nrule = \"pool-delete\"\naddress = \"a.b\"\nreason = \"old\"\nexpires = 2001-01-01 # gone\n";

fn grown() -> Scenario {
    Scenario::of("otc/data-disk-grown")
}

fn waive(scenario: &Scenario, more: &[&str]) -> Run {
    run(scenario.command("waive").args(["--reason", "Drained \"by hand\""]).args(more))
}

#[test]
fn it_makes_the_file_and_the_plan_then_passes_within_its_bounds() {
    let scenario = Scenario::of("cluster/longhorn-one-volume-has-a-copy-elsewhere");
    let in_30_days = || (Offset::UTC.to_datetime(Timestamp::now()).date() + 30.days()).to_string();
    let before = in_30_days();
    waive(&scenario, &[]).exits(0).says("It loses shop/data-postgres-0").says("added 1 waiver");
    let written = scenario.read(SETTINGS);
    assert!(written.contains("max-nodes = 3\nvolumes = [\"shop/data-postgres-0\"]\n"), "{written}");
    assert!([before, in_30_days()].iter().any(|day| written.contains(&format!("expires = {day}\n"))), "{written}");
    scenario.short().exits(0).says("Drained \"by hand\"");

    waive(&scenario, &[]).exits(0).says("Nothing blocks");
    assert_eq!(scenario.read(SETTINGS), written);
}

#[test]
fn one_command_waives_every_pool_of_an_edit() {
    let scenario = Scenario::of("otc/user-tag-added-in-module");
    waive(&scenario, &["--expires", "never"]).exits(0).says("added 3 waivers, with no expiry");
    assert!(!scenario.read(SETTINGS).contains("expires"));
    scenario.short().exits(0);
}

#[test]
fn only_takes_just_those_fingerprints() {
    let scenario = Scenario::of("otc/user-tag-added-in-module");
    let first = scenario.first()["fingerprint"].as_str().unwrap().to_owned();
    waive(&scenario, &["--only", "00000000"]).exits(2).says(&first);
    assert!(!scenario.path(SETTINGS).exists());
    waive(&scenario, &["--only", &first]).exits(0);
    scenario.short().exits(1).says("2 errors, 1 waived finding");
}

#[test]
fn every_other_byte_stays() {
    for old in
        ["# ours\nfail-on = 'error'", "\u{feff}# ours\r\n[rules]\r\nscale-down = \"error\"  # why\r\n", "\u{feff}"]
    {
        let scenario = grown().config(old);
        waive(&scenario, &[]).exits(0);
        let new = scenario.read(SETTINGS);
        assert!(new.starts_with(old), "{new:?}");
        assert_eq!(new.matches("\r\n").count() == new.matches('\n').count(), old.contains('\r'), "{new:?}");
        scenario.short().exits(0);
    }
}

#[test]
fn prune_takes_out_only_what_has_expired() {
    let kept = "# ours\n[[waiver]]\nrule = \"pool-delete\"\naddress = \"c.d\"\nreason = \"stays\"\n\n";
    for start in ["", "\u{feff}"] {
        let scenario = Scenario::of("otc/safe-no-changes").config(&format!("{start}{EXPIRED}{kept}{EXPIRED}[rules]\n"));
        waive(&scenario, &["--prune"]).exits(0).says("took out 2 expired waivers");
        assert_eq!(scenario.read(SETTINGS), format!("{start}{kept}[rules]\n"));
    }
}

#[test]
fn it_writes_to_the_file_that_check_reads() {
    let scenario = grown().file("ci/ours.toml", "").args(&["--config", "ci/ours.toml"]);
    waive(&scenario, &[]).exits(0);
    assert!(scenario.read("ci/ours.toml").starts_with("[[waiver]]") && !scenario.path(SETTINGS).exists());
}

#[test]
fn what_cannot_be_written_is_exit_2_and_changes_nothing() {
    let inline = "waiver = [{ rule = \"pool-delete\", address = \"a.b\", reason = \"x\" }]\n";
    for (old, more, message) in [
        (inline, &[][..], "inline list"),
        ("fail-on = ", &[], SETTINGS),
        ("", &["--expires", "2001-01-01"], "in the past"),
        ("", &["--expires", "soon"], "--expires"),
    ] {
        let scenario = grown().config(old);
        waive(&scenario, more).exits(2).says(message);
        assert_eq!(scenario.read(SETTINGS), old);
    }
    let locked = grown().config("");
    let mut permissions = std::fs::metadata(locked.path(SETTINGS)).unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(locked.path(SETTINGS), permissions).unwrap();
    waive(&locked, &[]).exits(2).says("read-only");
    run(grown().command("waive").args(["--reason", " "])).exits(2);
}

#[test]
fn a_reason_that_is_still_the_placeholder_gets_a_note() {
    let scenario = grown().config(grown().first()["waiver"].as_str().unwrap());
    scenario.finds(&["note pool-replace 3", "note stale-waiver"]).exits(0).says("placeholder");
}

#[test]
fn waivers_that_this_run_does_not_use_take_one_line() {
    let unused = |name| format!("[[waiver]]\nrule = \"pool-delete\"\naddress = \"a.{name}\"\nreason = \"x\"\n");
    let report = Scenario::of("otc/safe-no-changes").config(&["a", "b", "c"].map(unused).concat()).short();
    report.exits(0).says("3 waivers in .poolguard.toml cover no finding");
    assert_eq!(report.stdout.matches("stale-waiver").count(), 1);
}
