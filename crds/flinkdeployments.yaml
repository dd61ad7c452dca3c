apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: flinkdeployments.flink.apache.org
spec:
  group: flink.apache.org
  names:
    kind: FlinkDeployment
    plural: flinkdeployments
    singular: flinkdeployment
    shortNames:
      - flinkdep
  scope: Namespaced
  versions:
    - name: v1beta1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Job Status
          type: string
          jsonPath: .status.jobStatus.state
        - name: Lifecycle State
          type: string
          jsonPath: .status.lifecycleState
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.taskManager.replicas
          statusReplicasPath: .status.taskManager.replicas
          labelSelectorPath: .status.taskManager.labelSelector
      schema:
        openAPIV3Schema:
          description: A Flink cluster, with or without a job.
          type: object
          properties:
            spec:
              type: object
              properties:
                job:
                  description: The job of an application cluster. Without it, this is a session cluster.
                  type: object
                  properties:
                    jarURI:
                      description: The job's jar, such as local:///opt/flink/usrlib/job.jar.
                      type: string
                    parallelism:
                      description: Default parallelism. Disregarded when taskManager.replicas is set.
                      type: integer
                    entryClass:
                      description: Main class, if not the one in the jar's manifest.
                      type: string
                    args:
                      description: Arguments, passed to main unchanged.
                      type: array
                      items:
                        type: string
                    state:
                      description: Desired state; running if omitted.
                      type: string
                      enum:
                        - running
                        - suspended
                    savepointTriggerNonce:
                      description: A new value triggers a savepoint.
                      type: integer
                      format: int64
                    initialSavepointPath:
                      description: State for the first deployment and for savepointRedeployNonce.
                      type: string
                    checkpointTriggerNonce:
                      description: A new value triggers a checkpoint.
                      type: integer
                      format: int64
                    upgradeMode:
                      description: How state passes through a restart. If omitted, durable state is kept.
                      type: string
                      enum:
                        - stateless
                        - savepoint
                        - last-state
                    allowNonRestoredState:
                      description: Restore even if some state belongs to no operator of the job.
                      type: boolean
                    savepointRedeployNonce:
                      description: A value that was never used discards current state and restarts from initialSavepointPath.
                      type: integer
                      format: int64
                    autoscalerResetNonce:
                      description: A new value drops the sizing that the Apache operator's autoscaler left.
                      type: integer
                      format: int64
                restartNonce:
                  description: A new value restarts the cluster.
                  type: integer
                  format: int64
                flinkConfiguration:
                  description: Flink's configuration and the operator's per-resource options, dotted or nested.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                image:
                  description: Image of the Flink containers.
                  type: string
                imagePullPolicy:
                  description: Always, IfNotPresent or Never.
                  type: string
                serviceAccount:
                  description: Service account of the Flink pods.
                  type: string
                flinkVersion:
                  description: The Flink version in the image.
                  type: string
                  enum:
                    - v1_13
                    - v1_14
                    - v1_15
                    - v1_16
                    - v1_17
                    - v1_18
                    - v1_19
                    - v1_20
                    - v2_0
                    - v2_1
                    - v2_2
                    - v2_3
                    - v2_4
                ingress:
                  description: An Ingress for Flink's web interface.
                  type: object
                  properties:
                    template:
                      description: Host and path, in which {{name}} and {{namespace}} are replaced.
                      type: string
                    className:
                      type: string
                    annotations:
                      type: object
                      additionalProperties:
                        type: string
                    labels:
                      type: object
                      additionalProperties:
                        type: string
                    tls:
                      type: array
                      items:
                        type: object
                        properties:
                          hosts:
                            type: array
                            items:
                              type: string
                          secretName:
                            type: string
                podTemplate:
                  description: Base of all Flink pods. Flink runs in the container flink-main-container.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                jobManager:
                  type: object
                  properties:
                    resource:
                      description: CPU and memory of each pod. Memory takes Flink's or Kubernetes' units.
                      type: object
                      properties:
                        cpu:
                          type: number
                        memory:
                          type: string
                        ephemeralStorage:
                          type: string
                    resources:
                      description: Requests and limits of each pod. Replaces resource.
                      type: object
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                        claims:
                          description: Has no effect, as under the Apache operator. Put claims in the pod template's container.
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                    replicas:
                      type: integer
                    podTemplate:
                      description: Merged over spec.podTemplate.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                taskManager:
                  type: object
                  properties:
                    resource:
                      description: CPU and memory of each pod. Memory takes Flink's or Kubernetes' units.
                      type: object
                      properties:
                        cpu:
                          type: number
                        memory:
                          type: string
                        ephemeralStorage:
                          type: string
                    resources:
                      description: Requests and limits of each pod. Replaces resource.
                      type: object
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                        claims:
                          description: Has no effect, as under the Apache operator. Put claims in the pod template's container.
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                    replicas:
                      type: integer
                    podTemplate:
                      description: Merged over spec.podTemplate.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                logConfiguration:
                  description: Contents of log4j-console.properties or logback-console.xml.
                  type: object
                  additionalProperties:
                    type: string
                mode:
                  description: "Who creates TaskManagers: Flink (native) or the operator."
                  type: string
                  enum:
                    - native
                    - standalone
            status:
              type: object
              properties:
                jobStatus:
                  type: object
                  properties:
                    jobName:
                      type: string
                    jobId:
                      type: string
                    state:
                      type: string
                      enum:
                        - INITIALIZING
                        - CREATED
                        - RUNNING
                        - FAILING
                        - FAILED
                        - CANCELLING
                        - CANCELED
                        - FINISHED
                        - RESTARTING
                        - SUSPENDED
                        - RECONCILING
                    startTime:
                      description: Epoch milliseconds.
                      type: string
                    updateTime:
                      description: When the state last changed, in epoch milliseconds.
                      type: string
                    upgradeSavepointPath:
                      description: The savepoint or checkpoint that the job restores, or last restored.
                      type: string
                    savepointInfo:
                      type: object
                      properties:
                        triggerId:
                          type: string
                        triggerTimestamp:
                          type: integer
                          format: int64
                        triggerType:
                          type: string
                          enum:
                            - MANUAL
                            - PERIODIC
                            - UPGRADE
                            - UNKNOWN
                        formatType:
                          type: string
                          enum:
                            - CANONICAL
                            - NATIVE
                            - UNKNOWN
                        lastSavepoint:
                          type: object
                          properties:
                            timeStamp:
                              type: integer
                              format: int64
                            triggerType:
                              type: string
                              enum:
                                - MANUAL
                                - PERIODIC
                                - UPGRADE
                                - UNKNOWN
                            triggerNonce:
                              type: integer
                              format: int64
                            location:
                              type: string
                            formatType:
                              type: string
                              enum:
                                - CANONICAL
                                - NATIVE
                                - UNKNOWN
                        savepointHistory:
                          type: array
                          items:
                            type: object
                            properties:
                              timeStamp:
                                type: integer
                                format: int64
                              triggerType:
                                type: string
                                enum:
                                  - MANUAL
                                  - PERIODIC
                                  - UPGRADE
                                  - UNKNOWN
                              triggerNonce:
                                type: integer
                                format: int64
                              location:
                                type: string
                              formatType:
                                type: string
                                enum:
                                  - CANONICAL
                                  - NATIVE
                                  - UNKNOWN
                        lastPeriodicSavepointTimestamp:
                          type: integer
                          format: int64
                    checkpointInfo:
                      type: object
                      properties:
                        triggerId:
                          type: string
                        triggerTimestamp:
                          type: integer
                          format: int64
                        triggerType:
                          type: string
                          enum:
                            - MANUAL
                            - PERIODIC
                            - UPGRADE
                            - UNKNOWN
                        formatType:
                          type: string
                          enum:
                            - FULL
                            - INCREMENTAL
                            - UNKNOWN
                        lastCheckpoint:
                          type: object
                          properties:
                            timeStamp:
                              type: integer
                              format: int64
                            triggerType:
                              type: string
                              enum:
                                - MANUAL
                                - PERIODIC
                                - UPGRADE
                                - UNKNOWN
                            triggerNonce:
                              type: integer
                              format: int64
                            formatType:
                              type: string
                              enum:
                                - FULL
                                - INCREMENTAL
                                - UNKNOWN
                        lastPeriodicCheckpointTimestamp:
                          type: integer
                          format: int64
                error:
                  type: string
                observedGeneration:
                  type: integer
                  format: int64
                lifecycleState:
                  type: string
                  enum:
                    - CREATED
                    - SUSPENDED
                    - UPGRADING
                    - DEPLOYED
                    - STABLE
                    - ROLLING_BACK
                    - ROLLED_BACK
                    - FAILED
                    - DELETING
                    - DELETED
                reconciliationStatus:
                  type: object
                  properties:
                    state:
                      type: string
                      enum:
                        - DEPLOYED
                        - UPGRADING
                        - ROLLING_BACK
                        - ROLLED_BACK
                    reconciliationTimestamp:
                      type: integer
                      format: int64
                    lastReconciledSpec:
                      description: The spec last acted on, as JSON.
                      type: string
                    lastStableSpec:
                      description: The spec last seen to work, as JSON.
                      type: string
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                        format: int64
                      lastTransitionTime:
                        type: string
                clusterInfo:
                  type: object
                  additionalProperties:
                    type: string
                jobManagerDeploymentStatus:
                  type: string
                  enum:
                    - READY
                    - DEPLOYED_NOT_READY
                    - DEPLOYING
                    - MISSING
                    - ERROR
                taskManager:
                  type: object
                  properties:
                    labelSelector:
                      type: string
                    replicas:
                      type: integer
              default:
                observedGeneration: -1
