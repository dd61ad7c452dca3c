# For a release that runs while the Apache chart's still does. Give it after your own values. See docs/migration.md.
labelSelector: operator=lifecycle

# Nothing may have the name of something in the other release.
nameOverride: flink-lifecycle-operator
leaseName: flink-lifecycle-operator
defaultConfiguration:
  name: flink-lifecycle-operator-config
operatorServiceAccount:
  create: true
  name: flink-lifecycle-operator
rbac:
  operatorRole:
    create: true
    name: flink-lifecycle-operator
  operatorRoleBinding:
    create: true
    name: flink-lifecycle-operator
  # The jobs keep the account and the Role that they have, which outlive the other release.
  jobRole:
    create: false
  jobRoleBinding:
    create: false
jobServiceAccount:
  create: false
