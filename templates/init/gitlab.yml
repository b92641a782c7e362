# This job plans and checks each root. It applies nothing, but your own job can extend .poolguard-apply.
poolguard:
  extends: .poolguard-plan
  stage: test
  parallel:
    matrix:
      - POOLGUARD_ROOT: [@ROOTS@]
  variables:
    POOLGUARD_TERRAFORM: @PROGRAM@
    # With a kubeconfig for the role in poolguard-cluster-role.yaml:
    # POOLGUARD_KUBE_CONTEXT: production
  rules:
    - if: $CI_MERGE_REQUEST_IID
