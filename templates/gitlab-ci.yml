# The two jobs below are templates to extend. Their image needs terraform (or tofu), kubectl and
# poolguard. The comment needs GITLAB_TOKEN, an access token with the api scope.
#
# Set these variables for the pipeline or for a job. They get their defaults in the scripts, since a
# default under `variables` would overrule the pipeline's own value.
#   POOLGUARD_ROOT          the folder to plan (default: .)
#   POOLGUARD_TERRAFORM     the program that plans (default: terraform)
#   POOLGUARD_VAR_FILES     the variable files of the stage, from the root, with spaces between
#   POOLGUARD_KUBE_CONTEXT  the context to ask for cluster evidence; the apply job needs it
#   POOLGUARD_CLUSTER_ID    the cluster that the evidence is from, as the plan names it

.poolguard-plan:
  script:
    - cd "${POOLGUARD_ROOT:-.}"
    - program=${POOLGUARD_TERRAFORM:-terraform}
    # A failed plan goes on to poolguard, which fails the job and says so in the comment.
    - |
      rm -f tfplan
      set --
      for file in ${POOLGUARD_VAR_FILES:-}; do set -- "$@" "--var-file=$file"; done
      "$program" init -input=false && "$program" plan -input=false -out tfplan "$@" || rm -f tfplan
    - |
      if [ -n "${CI_MERGE_REQUEST_IID:-}" ]; then set -- comment "--key=$CI_JOB_NAME" "$@"; else set -- check "$@"; fi
      poolguard "$@" tfplan "--terraform-bin=$program" \
        ${POOLGUARD_KUBE_CONTEXT:+"--kube-context=$POOLGUARD_KUBE_CONTEXT"} \
        ${POOLGUARD_CLUSTER_ID:+"--cluster-id=$POOLGUARD_CLUSTER_ID"} \
        "--output=gitlab=$CI_PROJECT_DIR/poolguard-quality.json" "--output=junit=$CI_PROJECT_DIR/poolguard.xml"
  artifacts:
    when: always
    # A saved plan holds secrets.
    access: developer
    expire_in: 1 day
    paths: ["**/tfplan"]
    reports:
      codequality: poolguard-quality.json
      junit: poolguard.xml

.poolguard-apply:
  script:
    - cd "${POOLGUARD_ROOT:-.}"
    - program=${POOLGUARD_TERRAFORM:-terraform}
    - '"$program" init -input=false'
    # The autoscaler has moved since the plan job, so ask the cluster again.
    - |
      poolguard check tfplan "--terraform-bin=$program" \
        "--kube-context=${POOLGUARD_KUBE_CONTEXT:?set it to the context of the cluster}" \
        ${POOLGUARD_CLUSTER_ID:+"--cluster-id=$POOLGUARD_CLUSTER_ID"}
    - '"$program" apply tfplan'
