{{- define "operator.configMap" -}}
{{ .Values.defaultConfiguration.name | default "flink-operator-config" }}
{{- end }}

{{/* Takes (list PREFIX MAP), and gives a line of `dotted.key: value` for each leaf. */}}
{{- define "operator.flatten" -}}
{{- $prefix := first . }}
{{- range $key, $value := last . }}
{{- if kindIs "map" $value }}
{{- include "operator.flatten" (list (print $prefix $key ".") $value) }}
{{- else }}
{{ $prefix }}{{ $key }}: {{ $value }}
{{- end }}
{{- end }}
{{- end }}

{{/* The user's settings, one to a line, whichever file they are in. */}}
{{- define "operator.settings" -}}
{{- with .Values.defaultConfiguration }}
{{- if .create }}
{{- index . "flink-conf.yaml" | default "" }}
{{- include "operator.flatten" (list "" (index . "config.yaml" | default "" | fromYaml)) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list ROOT NAME VALUE), two regular expressions, and gives "true" if the user set that option so. */}}
{{- define "operator.sets" -}}
{{- $pattern := printf `(?m)^\s*kubernetes\.operator\.(%s):\s*["']?(?i:%s)` (index . 1) (index . 2) }}
{{- if regexMatch $pattern (include "operator.settings" (first .)) }}true{{ end }}
{{- end }}

{{/*
Takes (list ROOT LINES), and gives the chart's log4j set-up followed by those lines. One line that names a missing
appender makes log4j throw or fall silent, so lines that use the names of the operator's built-in set-up, without
defining them, get the appenders under those names: Console, and File with the key `file`.
*/}}
{{- define "operator.log4j" -}}
{{- $base := (first .).Files.Get "files/log4j-console.properties" }}
{{- $lines := last . }}
{{- range $old, $new := dict "Console" "ConsoleAppender" "File" "RollingFileAppender" }}
{{- $refers := regexMatch (printf `(?m)^\s*((root)?[lL]ogger\S*\.ref\s*[=:]\s*|(root)?[lL]ogger.*,\s*)%s\s*(,|$)` $old) $lines }}
{{- if and $refers (not (regexMatch (printf `(?m)^\s*appender\.[^.]+\.name\s*[=:]\s*%s\s*$` $old) $lines)) }}
{{- $base = replace (print "= " $new) (print "= " $old) $base }}
{{- end }}
{{- end }}
{{- range $part, $needed := dict `appender` "name" `rootLogger\.appenderRef` "ref" }}
{{- $prefix := printf `(?m)^\s*%s\.file\.` $part }}
{{- if and (regexMatch $prefix $lines) (not (regexMatch (printf `%s%s[ \t]*[=:][ \t]*\S` $prefix $needed) $lines)) }}
{{- $base = $base | replace ".rolling." ".file." | replace "= RollingFileAppender" "= File" }}
{{- end }}
{{- end }}
{{- print $base "\n" $lines }}
{{- end }}
