# For the Atlantis server's repos.yaml. Only there does a workflow named default apply by itself.
# In a repository's atlantis.yaml, each project would have to name it.
workflows:
  default:
    plan:
      steps:
        - init
        - plan
        - show
        - run: poolguard check "$SHOWFILE" --root .
    apply:
      steps:
        # With a kubeconfig for poolguard's read-only role, add --kube-context NAME here.
        - run: poolguard check "$SHOWFILE" --root .
        - apply
