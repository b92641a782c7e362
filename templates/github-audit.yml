# Audits the cluster every Monday, and on demand. Add your own steps to install poolguard and to write the kubeconfig.
name: audit

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  audit:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      # For audit-ignore in .poolguard.toml.
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
      - run: poolguard audit --kube-context production --format markdown >>"$GITHUB_STEP_SUMMARY"
