# This job plans and checks one stage. It applies nothing, but your own job can extend .poolguard-apply.
@NAME@:
  extends: .poolguard-plan
  stage: @STAGE@
  variables:
    @VARIABLES@
    # With a kubeconfig for the role in poolguard-cluster-role.yaml:
    # POOLGUARD_KUBE_CONTEXT: NAME
  rules:
    - if: $CI_MERGE_REQUEST_IID
