# Plans each stage for every pull request, and has poolguard check the plan and comment on it.
# It applies nothing. In the job that applies, run poolguard again right before apply.
name: poolguard

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  check:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        # Set kube-context once the job has a kubeconfig for the role in poolguard-cluster-role.yaml.
        include:
          - @JOBS@
    env:
      TF_WORKSPACE: ${{ matrix.workspace }}
      TF_CLI_ARGS_init: ${{ matrix.init-args }}
      TF_CLI_ARGS_plan: ${{ matrix.plan-args }}
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          submodules: true
      # Add the steps that install @PROGRAM@ and log in to your cloud here.
      - working-directory: ${{ matrix.root }}
        run: |
          @PLAN@
      # This also runs after a failed plan, so that the comment says so.
      - if: ${{ !cancelled() }}
        uses: ./.github/poolguard
        with:
          plan: @FILE@
          working-directory: ${{ matrix.root }}
          key: ${{ matrix.name }}
          kube-context: ${{ matrix.kube-context }}
          args: ${{ matrix.check-args }}
