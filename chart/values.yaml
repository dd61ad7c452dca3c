# The Apache chart's values keep their names and meanings. docs/install.md lists the differences.

# Empty means all. A list also narrows the operator's rights to those namespaces, which must exist.
watchNamespaces: []
# Manage only the resources that match. Beats label.selector in the configuration.
labelSelector: ''

image:
  repository: flink-lifecycle-operator
  # By default the chart's appVersion.
  tag: ''
  # Beats the tag.
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads, and the others stand by.
replicas: 1
strategy:
  type: Recreate

# Names the Deployment and its Lease.
nameOverride: ''
# Names the Lease alone. Beats leader-election.lease-name in the configuration.
leaseName: ''
# Names each account, role and binding whose own name is empty.
fullnameOverride: ''

rbac:
  create: true
  # Lets jobs list nodes, which Flink does for a NodePort REST Service.
  nodesRule:
    create: false
  # Lets jobs update Services, which a native JobManager does with kubernetes.hostnetwork.enabled.
  hostNetworkRule:
    create: false
  operatorRole:
    create: true
    name: flink-operator
  operatorRoleBinding:
    create: true
    name: flink-operator-role-binding
  jobRole:
    create: true
    name: flink
  jobRoleBinding:
    create: true
    name: flink-role-binding

operatorServiceAccount:
  create: true
  name: flink-operator
  annotations: {}

# Made in each watched namespace, or else in the release's. It outlives the release, as its Role does.
jobServiceAccount:
  create: true
  name: flink
  annotations: {}

defaultConfiguration:
  # With false, provide the ConfigMap yourself.
  create: true
  name: flink-operator-config
  # Keeps the chart's own settings and log set-up, under yours.
  append: true
  # The operator's options and Flink's defaults. Give one of the two.
  config.yaml: ''
  flink-conf.yaml: ''
  # For Flink's pods.
  log4j-console.properties: ''
  logback-console.xml: ''

operatorPod:
  # A default here gives way to a request or limit of yours that contradicts it.
  resources:
    requests:
      cpu: 100m
      memory: 128Mi
    limits:
      memory: 1Gi
  annotations: {}
  # For the Deployment too.
  labels: {}
  env: []
  envFrom: []
  nodeSelector: {}
  affinity: {}
  tolerations: []
  topologySpreadConstraints: []
  priorityClassName: ''
  dnsPolicy: ''
  dnsConfig: {}
  initContainers: []
  sidecarContainers: []

podSecurityContext:
  runAsUser: 9999
  runAsGroup: 9999
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
operatorSecurityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

operatorVolumes:
  create: false
  data:
    - { name: flink-artifacts, hostPath: { path: /tmp/flink/artifacts, type: DirectoryOrCreate } }
operatorVolumeMounts:
  create: false
  data:
    - { name: flink-artifacts, mountPath: /opt/flink/artifacts }

postStart: {}

# One port serves /healthz, /readyz and /metrics: metrics.port if it is set, else operatorHealth.port.
metrics:
  port:
# null leaves out a probe, or all three.
operatorHealth:
  port: 8085
  startupProbe:
    periodSeconds: 2
    failureThreshold: 60
  livenessProbe:
    periodSeconds: 10
    timeoutSeconds: 5
  readinessProbe:
    periodSeconds: 5
    timeoutSeconds: 5

# The operator's own stores for Flink's REST API, from a Secret that you provide. See docs/tls.md.
tls:
  create: false
  secretName: flink-operator-cert
  # Keys of that Secret, each JKS, PKCS12 or PEM. Empty leaves one out.
  truststore: truststore.jks
  keystore: keystore.jks
  # Only for a PEM key that is apart from its certificate.
  key: ''
  # The stores' password. PEM needs none.
  secretKeyRef:
    name: operator-certificate-password
    key: password
