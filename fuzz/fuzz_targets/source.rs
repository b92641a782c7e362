#![no_main]

/// One asks for a second pool, one for `ignore_changes`, and one for a `moved` block.
const PLANS: [&[u8]; 3] = [
    include_bytes!("../../fixtures/otc/data-disk-grown/plan.json"),
    include_bytes!("../../fixtures/otc/first-user-tag-added/plan.json"),
    include_bytes!("../../fixtures/otc/resource-renamed/plan.json"),
];

libfuzzer_sys::fuzz_target!(|text: &[u8]| poolguard::fuzz::source(text, PLANS[text.len() % PLANS.len()]));
