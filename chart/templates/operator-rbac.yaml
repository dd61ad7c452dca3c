{{- with .Values.operatorServiceAccount }}
{{- if .create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "operator.nameOf" (list $ .) | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "operator.labels" $ | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $role := .Values.rbac.operatorRole }}
{{- $binding := .Values.rbac.operatorRoleBinding }}
{{- $to := dict "root" . "account" (include "operator.nameOf" (list . .Values.operatorServiceAccount)) "accountNamespaces" (list .Release.Namespace) }}
{{- $rules := .Files.Get "files/operator-rules.yaml" | fromYamlArray }}
{{- if include "operator.sets" (list . `flink\.client\.route` "proxy") }}
{{- $rules = append $rules (dict "apiGroups" (list "") "resources" (list "services/proxy") "verbs" (list "get" "create" "update" "patch" "delete")) }}
{{- end }}

{{- range uniq (.Values.watchNamespaces | default list) }}
{{- include "operator.grant" (merge (dict "namespace" . "role" $role "binding" $binding "rules" $rules) $to) }}
{{- else }}
{{- $crds := list "flinkdeployments.flink.apache.org" "flinksessionjobs.flink.apache.org" "flinkstatesnapshots.flink.apache.org" }}
{{- $rules = append $rules (dict "apiGroups" (list "apiextensions.k8s.io") "resources" (list "customresourcedefinitions") "resourceNames" $crds "verbs" (list "get")) }}
{{- include "operator.grant" (merge (dict "role" $role "binding" $binding "rules" $rules) $to) }}
{{- end }}

{{- $leases := list (dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (list "get" "create" "update" "patch")) }}
{{- if $role.create }}
{{- $election := dict "create" true "name" (print (include "operator.nameOf" (list . $role)) "-election") }}
{{- include "operator.grant" (merge (dict "namespace" .Release.Namespace "role" $election "binding" $election "rules" $leases) $to) }}
{{- else if and .Values.watchNamespaces (not (has .Release.Namespace .Values.watchNamespaces)) }}
{{- /* The user's own Role has to cover the Lease, as with the Apache chart. */}}
{{- include "operator.grant" (merge (dict "namespace" .Release.Namespace "role" $role "binding" $binding "roleIsLocal" true) $to) }}
{{- end }}
{{- end }}
