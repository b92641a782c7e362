//! No patch, in any format, holds a line of a secret or a script, wherever it stands in the text that is copied.

use proptest::prelude::*;
use proptest::sample::select;

use crate::support::*;

const CASE: &str = "causes/secrets-in-copied-module-call";

/// Ways to write a value that holds `@`. Nothing about these says that it is secret.
const PLAIN_FORMS: &[&str] = &[
    "\"@\"",
    "\"enrol @ --site ${path.root}\"",
    "format(\"%s %s\", \"enrol\", \"@\")",
    "join(\" \", [\n    \"enrol\",\n    \"@\",\n  ])",
    "jsonencode({ code = \"@\" })",
    "true ? \"@\" : \"\"",
];

/// These are a script or a secret by their looks.
const TELLING_FORMS: &[&str] = &[
    "<<-EOT\n    set -e\n    enrol @\n  EOT",
    "<<EOT\n@ = ${path.root}\nEOT",
    "base64encode(<<-EOT\n    enrol @\n  EOT\n  )",
    "\"set -e\\nenrol @\"",
    "\"#!/bin/enrol @\"",
    "sensitive(\"@\")",
];

/// What the module does with its input `extra`, each of which makes that a secret or a part of a script.
const SECRET_USES: &[&str] = &[
    "variable \"extra\" { sensitive = true }",
    "variable \"extra\" {}\nresource \"aws_launch_template\" \"a\" { user_data = base64encode(var.extra) }",
    "variable \"extra\" {}\nresource \"aws_launch_template\" \"a\" { user_data = templatefile(\"a.sh\", { x = var.extra }) }",
    "variable \"extra\" {}\nlocals { a = \"x ${var.extra}\" }\nresource \"terraform_data\" \"a\" { password = local.a }",
    "variable \"extra\" {}\ndata \"cloudinit_config\" \"a\" {\n  part { content = var.extra }\n}",
    "variable \"extra\" {}\nmodule \"inner\" {\n  source = \"./inner\"\n  hidden = var.extra\n}",
];

const PLAIN_USE: &str = "variable \"extra\" {}\nresource \"aws_iam_policy\" \"a\" { policy = var.extra }";

/// The module call has `extra = value` as its line number `position`.
fn calling_with(value: &str, position: usize, usage: &str) -> Scenario {
    let mut lines = vec![
        "source = \"./pool\"",
        "name = \"workers\"",
        "instance_types = [\"m7i.xlarge\"]",
        "bootstrap = var.bootstrap",
        "agent_license = var.license",
    ];
    let extra = format!("extra = {value}");
    lines.insert(position, &extra);
    let call = format!("module \"workers\" {{\n  {}\n}}\n", lines.join("\n  "));
    Scenario::with_sources(CASE)
        .rewrite("pool/main.tf", "aws_ssm_parameter", "terraform_data")
        .file("main.tf", call)
        .file("variables.tf", "variable \"bootstrap\" {}\nvariable \"license\" {}\n")
        .file("pool/extra.tf", usage)
        .file("pool/inner/main.tf", "variable \"hidden\" { sensitive = true }\n")
}

fn secret_input() -> impl Strategy<Value = (&'static str, &'static str)> {
    prop_oneof![(select(PLAIN_FORMS), select(SECRET_USES)), (select(TELLING_FORMS), Just(PLAIN_USE))]
}

#[test]
fn an_input_that_is_no_secret_is_copied() {
    for form in PLAIN_FORMS {
        let scenario = calling_with(&form.replace('@', "plain-word"), 5, PLAIN_USE);
        run(&mut scenario.command("fix")).exits(0).says("+module \"workers_v2\"").says("plain-word");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, ..crate::properties::settings() })]

    #[test]
    fn no_patch_holds_a_line_of_a_secret_or_a_script(
        (form, usage) in secret_input(),
        word in "w[a-f0-9]{12}",
        position in 0..=5usize,
    ) {
        let scenario = calling_with(&form.replace('@', &word), position, usage);
        let outputs = FORMATS.map(|format| format!("--output={format}=report.{format}"));
        run(scenario.command("check").args(outputs)).exits(1).never_says(&word);
        for format in FORMATS {
            let report = scenario.read(&format!("report.{format}"));
            prop_assert!(!report.contains(&word), "{report}");
        }
        run(&mut scenario.command("fix")).never_says(&word).says("may be secret");
        run(scenario.command("comment").arg("--dry-run")).exits(1).never_says(&word);
    }
}
