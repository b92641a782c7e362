# Plans every unit for each merge request, and has poolguard check the plans and comment on them.
# The image needs terragrunt, terraform (or tofu) and poolguard. The comment needs GITLAB_TOKEN.
poolguard:
  stage: @STAGE@
  script:
    - scratch=$(mktemp -d)
    # A failed plan goes on to poolguard, which fails the job and says so in the comment.
    - |
      @PLAN@
    # With a kubeconfig for the role in poolguard-cluster-role.yaml, set POOLGUARD_KUBE_CONTEXT.
    - |
      poolguard comment "$scratch/json" --root=. ${POOLGUARD_KUBE_CONTEXT:+"--kube-context=$POOLGUARD_KUBE_CONTEXT"}
  rules:
    - if: $CI_MERGE_REQUEST_IID
