{{/* The Apache chart's name and selector, so that upgrading its release replaces that operator instead of joining it. */}}
{{- define "operator.name" -}}
{{ .Values.nameOverride | default "flink-kubernetes-operator" | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "operator.selector" -}}
app.kubernetes.io/name: {{ include "operator.name" . }}
{{- end }}

{{- define "operator.labels" -}}
{{ include "operator.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes (list ROOT VALUES) for an account, a role or a binding. With no name, it is named as by the Apache chart. */}}
{{- define "operator.nameOf" -}}
{{- $root := first . }}
{{- $name := include "operator.name" $root }}
{{- $full := ternary $root.Release.Name (print $root.Release.Name "-" $name) (contains $name $root.Release.Name) }}
{{- $full = $root.Values.fullnameOverride | default $full | trunc 63 | trimSuffix "-" }}
{{- (last .).name | default (ternary "default" $full (empty (last .).create)) }}
{{- end }}

{{/* The namespaces that get the jobs' account, as a JSON list. */}}
{{- define "operator.jobNamespaces" -}}
{{ .Values.watchNamespaces | default (list .Release.Namespace) | uniq | toJson }}
{{- end }}

{{/*
A role and its binding. Takes a dict of root, namespace (none for the whole cluster), role and binding (each with
create and name), rules, account, accountNamespaces, keep and roleIsLocal (a colon in its name means nothing).
*/}}
{{- define "operator.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $role := include "operator.nameOf" (list .root .role) }}
{{- range $part := list "role" "binding" }}
{{- if (get $ $part).create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}{{ if eq $part "binding" }}Binding{{ end }}
metadata:
  name: {{ include "operator.nameOf" (list $.root (get $ $part)) | quote }}
  {{- with $.namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels: {{- include "operator.labels" $.root | nindent 4 }}
  {{- if $.keep }}
  annotations:
    helm.sh/resource-policy: keep
  {{- end }}
{{- if eq $part "role" }}
rules: {{- toYaml $.rules | nindent 2 }}
{{- else }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  {{- /* As in the Apache chart, a colon marks a ClusterRole that exists already. A binding's role cannot change. */}}
  kind: {{ ternary "ClusterRole" $kind (and (contains ":" $role) (not $.role.create) (not $.roleIsLocal)) }}
  name: {{ $role | quote }}
subjects:
  {{- range $.accountNamespaces }}
  - kind: ServiceAccount
    name: {{ $.account | quote }}
    namespace: {{ . | quote }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
