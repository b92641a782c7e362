# All that poolguard needs for --kube-context. It only lists, and reads no Secret.
# The rules for a system that the cluster does not have are idle, and may be left out.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolguard
rules:
  - apiGroups: [""]
    resources: [nodes, pods, persistentvolumes, persistentvolumeclaims]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [longhorn.io]
    resources: [replicas, volumes, settings, nodes, backuptargets, shards, shardgroups]
    verbs: [list]
  # Rook runs each OSD and mon as a Deployment.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
  - apiGroups: [ceph.rook.io]
    resources: [cephclusters, cephblockpools, cephfilesystems, cephobjectstores]
    verbs: [list]
  - apiGroups: [internal.linstor.linbit.com]
    resources: [resources]
    verbs: [list]
  - apiGroups: [openebs.io]
    resources: [diskpools]
    verbs: [list]
  - apiGroups: [core.libopenstorage.org]
    resources: [storagenodes, storageclusters]
    verbs: [list]
  - apiGroups: [postgresql.cnpg.io]
    resources: [clusters]
    verbs: [list]
  - apiGroups: [velero.io]
    resources: [podvolumebackups, datauploads]
    verbs: [list]
