# The account that the other examples run under. Apply it once in each namespace that runs jobs.
# A native JobManager creates its TaskManagers, and Kubernetes HA keeps its records in ConfigMaps.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: flink
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: flink
rules:
  - apiGroups: ['']
    resources: [pods, configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get]
  # Lets the JobManager make its Deployment the owner of each TaskManager.
  - apiGroups: [apps]
    resources: [deployments/finalizers]
    verbs: [update]
  # A native JobManager with kubernetes.hostnetwork.enabled also needs:
  # - apiGroups: ['']
  #   resources: [services]
  #   verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: flink
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: flink
subjects:
  - kind: ServiceAccount
    name: flink
