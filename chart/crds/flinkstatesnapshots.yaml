apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: flinkstatesnapshots.flink.apache.org
spec:
  group: flink.apache.org
  names:
    kind: FlinkStateSnapshot
    plural: flinkstatesnapshots
    singular: flinkstatesnapshot
    shortNames:
      - flinksnp
  scope: Namespaced
  versions:
    - name: v1beta1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Path
          type: string
          jsonPath: .status.path
        - name: Result Timestamp
          type: string
          jsonPath: .status.resultTimestamp
        - name: Snapshot State
          type: string
          jsonPath: .status.state
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: A savepoint or checkpoint of a job.
          type: object
          properties:
            spec:
              type: object
              properties:
                jobReference:
                  description: The job, in the same namespace.
                  type: object
                  properties:
                    kind:
                      type: string
                      enum:
                        - FlinkDeployment
                        - FlinkSessionJob
                    name:
                      type: string
                savepoint:
                  type: object
                  properties:
                    path:
                      description: Target directory; the job's savepoint directory if omitted.
                      type: string
                    formatType:
                      type: string
                      enum:
                        - CANONICAL
                        - NATIVE
                        - UNKNOWN
                    disposeOnDelete:
                      description: Delete the savepoint's files with this resource; true if omitted.
                      type: boolean
                    alreadyExists:
                      description: Only record the savepoint at path.
                      type: boolean
                checkpoint:
                  description: Take a checkpoint instead of a savepoint.
                  type: object
                backoffLimit:
                  description: Retries before giving up; unlimited if negative or omitted.
                  type: integer
            status:
              type: object
              properties:
                state:
                  type: string
                  enum:
                    - TRIGGER_PENDING
                    - IN_PROGRESS
                    - COMPLETED
                    - FAILED
                    - ABANDONED
                triggerId:
                  type: string
                triggerTimestamp:
                  type: string
                resultTimestamp:
                  type: string
                path:
                  type: string
                error:
                  type: string
                failures:
                  type: integer
