#!/usr/bin/env bash
# The steps of action.yml.
set -euo pipefail

# Names the source for the cache, unless the runner has poolguard already.
identify() {
  command -v poolguard >/dev/null && return
  cd "$GITHUB_ACTION_PATH"
  source=$(find Cargo.toml Cargo.lock build.rs src rules templates deploy -type f -print0 | sort -z | xargs -0 git hash-object | git hash-object --stdin)
  echo "source=$source" >>"$GITHUB_OUTPUT"
}

install() {
  [[ -d $RUNNER_TEMP/poolguard/bin ]] || cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/poolguard"
  echo "$RUNNER_TEMP/poolguard/bin" >>"$GITHUB_PATH"
}

check() {
  annotations=$(mktemp)
  arguments=(check)
  [[ ${INPUT_COMMENT:-} != true ]] || arguments=(comment "--key=$INPUT_KEY")
  arguments+=("--output=github=$annotations")
  [[ -z ${INPUT_KUBE_CONTEXT:-} ]] || arguments+=("--kube-context=$INPUT_KUBE_CONTEXT")
  [[ -z ${INPUT_CLUSTER_ID:-} ]] || arguments+=("--cluster-id=$INPUT_CLUSTER_ID")
  [[ -z ${INPUT_FAIL_ON:-} ]] || arguments+=("--fail-on=$INPUT_FAIL_ON")
  while IFS= read -r line; do
    [[ -z $line ]] || arguments+=("$line")
  done <<<"${INPUT_ARGS:-}"

  status=0
  poolguard "${arguments[@]}" -- "$INPUT_PLAN" || status=$?
  grep '^::' "$annotations" || true
  echo "exit-code=$status" >>"$GITHUB_OUTPUT"
  return "$status"
}

"$1"
