{{- with .Values.defaultConfiguration }}
{{- if .create }}
{{- $legacy := index . "flink-conf.yaml" | default "" }}
{{- $text := index . "config.yaml" | default "" }}
{{- if and (regexMatch `(?m)^\s*[^#\s]` $legacy) (regexMatch `(?m)^\s*[^#\s]` $text) }}
{{- fail "defaultConfiguration has settings in both config.yaml and flink-conf.yaml; keep one. The Apache chart reads only flink-conf.yaml then" }}
{{- end }}
{{- $file := "config.yaml" }}
{{- if regexMatch `(?m)^\s*[^#\s]` $legacy }}
{{- $file = "flink-conf.yaml" }}
{{- $text = $legacy }}
{{- end }}
{{- $log4j := index . "log4j-console.properties" }}
{{- if .append }}
{{- if not (include "operator.sets" (list $ `reconcile\.interval|reconciler\.reschedule\.interval` "")) }}
{{- $text = print $text "\nkubernetes.operator.reconcile.interval: 15 s" }}
{{- end }}
{{- if not (include "operator.sets" (list $ `observer\.progress-check\.interval` "")) }}
{{- $text = print $text "\nkubernetes.operator.observer.progress-check.interval: 5 s" }}
{{- end }}
{{- $log4j = include "operator.log4j" (list $ ($log4j | default "")) }}
{{- end }}
{{- /* In the file and not in a variable, so that an edit of the ConfigMap applies. */}}
{{- with $.Values.watchNamespaces }}
{{- $text = print $text "\nkubernetes.operator.watched.namespaces: " (join "," (uniq .)) }}
{{- end }}
{{- $data := dict $file (print $text "\n") }}
{{- range $name, $content := dict "log4j-console.properties" $log4j "logback-console.xml" (index . "logback-console.xml") }}
{{- if $content }}
{{- $_ := set $data $name $content }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "operator.configMap" $ | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "operator.labels" $ | nindent 4 }}
data: {{- toYaml $data | nindent 2 }}
{{- end }}
{{- end }}
