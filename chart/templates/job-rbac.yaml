{{- /* Jobs go on running after an uninstall, and need all of this for as long as they do. */}}
{{- $account := .Values.jobServiceAccount }}
{{- $rbac := .Values.rbac }}
{{- $namespaces := include "operator.jobNamespaces" . | fromJsonArray }}
{{- $name := include "operator.nameOf" (list . $account) }}
{{- $to := dict "root" . "account" $name "keep" true "roleIsLocal" (empty .Values.watchNamespaces) }}
{{- $rules := .Files.Get "files/job-rules.yaml" | fromYamlArray }}
{{- if or ($rbac.hostNetworkRule).create (regexMatch `(?m)^[^#\n]*kubernetes\.hostnetwork\.enabled:\s*["']?(?i:true)` (include "operator.settings" .)) }}
{{- /* On the host's network a native JobManager takes free ports, and turns its Services to them. */}}
{{- $rules = append $rules (dict "apiGroups" (list "") "resources" (list "services") "verbs" (list "get" "update")) }}
{{- end }}
{{- $annotations := $account.annotations | default dict | deepCopy }}
{{- if not (hasKey $annotations "helm.sh/resource-policy") }}
{{- $_ := set $annotations "helm.sh/resource-policy" "keep" }}
{{- else if not (get $annotations "helm.sh/resource-policy") }}
{{- $_ := unset $annotations "helm.sh/resource-policy" }}
{{- end }}
{{- range $namespaces }}
{{- if $account.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name | quote }}
  namespace: {{ . | quote }}
  labels: {{- include "operator.labels" $ | nindent 4 }}
  annotations: {{- toYaml $annotations | nindent 4 }}
{{- end }}
{{- if $rbac.create }}
{{- include "operator.grant" (merge (dict "namespace" . "accountNamespaces" (list .) "role" $rbac.jobRole "binding" $rbac.jobRoleBinding "rules" $rules) $to) }}
{{- end }}
{{- end }}

{{- if and $rbac.create ($rbac.nodesRule).create }}
{{- $role := dict "create" true "name" (printf "%s-nodes-%s" (include "operator.nameOf" (list . $rbac.jobRole)) .Release.Namespace) }}
{{- $rules := list (dict "apiGroups" (list "") "resources" (list "nodes") "verbs" (list "list")) }}
{{- include "operator.grant" (merge (dict "accountNamespaces" $namespaces "role" $role "binding" $role "rules" $rules) $to) }}
{{- end }}
