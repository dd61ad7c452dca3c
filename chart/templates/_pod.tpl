{{- define "operator.image" -}}
{{- with .Values.image }}
{{- if hasSuffix "apache/flink-kubernetes-operator" .repository }}
{{- fail "image.repository names the Apache operator's image; set it to an image of this operator" }}
{{- end }}
{{- $tag := .tag | default $.Chart.AppVersion }}
{{- .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ kindIs "string" $tag | ternary $tag (int64 $tag) }}{{ end }}
{{- end }}
{{- end }}

{{/* Takes a Kubernetes quantity, and gives it as a plain number. */}}
{{- define "operator.quantity" -}}
{{- $suffix := regexFind `[A-Za-z]+$` (toString .) }}
{{- $units := dict "" 1 "m" 1e-3 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 }}
{{- mulf (toString . | trimSuffix $suffix) (get $units $suffix) }}
{{- end }}

{{/* Helm merges the user's resources into those of values.yaml. Where the two contradict, the default gives way. */}}
{{- define "operator.resources" -}}
{{- $resources := .Values.operatorPod.resources | default dict | deepCopy }}
{{- $limits := $resources.limits | default dict }}
{{- range $name, $request := $resources.requests }}
{{- $limit := get $limits $name }}
{{- if and $limit $request (gt (include "operator.quantity" $request | float64) (include "operator.quantity" $limit | float64)) }}
{{- if eq (print $name " " $limit) "memory 1Gi" }}
{{- $_ := unset $limits $name }}
{{- else if has (print $name " " $request) (list "memory 128Mi" "cpu 100m") }}
{{- $_ := unset $resources.requests $name }}
{{- else }}
{{- fail (printf "operatorPod.resources: the %s request of %v is above its limit of %v" $name $request $limit) }}
{{- end }}
{{- end }}
{{- end }}
{{- toYaml $resources }}
{{- end }}

{{/* The security contexts of the pod and of the operator's container, without the defaults that the user's contradict. */}}
{{- define "operator.security" -}}
{{- $pod := .Values.podSecurityContext | default dict | deepCopy }}
{{- $container := .Values.operatorSecurityContext | default dict | deepCopy }}
{{- $contexts := list $pod $container }}
{{- range include "operator.otherContainers" . | fromJsonArray }}
{{- $contexts = append $contexts (.securityContext | default dict) }}
{{- end }}
{{- range $contexts }}
{{- if and (eq (toString .runAsUser) "0") (ne (toString .runAsNonRoot) "false") }}
{{- $_ := unset $pod "runAsNonRoot" }}
{{- end }}
{{- end }}
{{- if $container.privileged }}
{{- $_ := unset $container "allowPrivilegeEscalation" }}
{{- end }}
{{- toYaml (dict "pod" $pod "container" $container) }}
{{- end }}

{{- define "operator.otherContainers" -}}
{{ concat (.Values.operatorPod.initContainers | default list) (.Values.operatorPod.sidecarContainers | default list) | toJson }}
{{- end }}

{{/* The operator's variables. Of two with one name the user's stays, since server-side apply refuses both. */}}
{{- define "operator.env" -}}
{{- $env := list (dict "name" "FLINK_CONF_DIR" "value" "/opt/flink/conf") }}
{{- /* The operator does not read the addresses or its name, but the user's variables may refer to them. */}}
{{- $env = append $env (dict "name" "OPERATOR_NAME" "value" (include "operator.name" .)) }}
{{- range $name, $path := dict "OPERATOR_NAMESPACE" "metadata.namespace" "POD_NAME" "metadata.name" "POD_IP" "status.podIP" "HOST_IP" "status.hostIP" }}
{{- $env = append $env (dict "name" $name "valueFrom" (dict "fieldRef" (dict "fieldPath" $path))) }}
{{- end }}
{{- /* The chart's file has them too, but the user's own may be read in its place. */}}
{{- if .Values.watchNamespaces }}
{{- $env = append $env (dict "name" "DEFAULT_WATCH_NAMESPACES" "value" (join "," (uniq .Values.watchNamespaces))) }}
{{- end }}
{{- if (.Values.tls).create }}
{{- /* --reuse-values brings the Apache chart's values in place of values.yaml, and they name no files. */}}
{{- $files := pick .Values.tls "truststore" "keystore" "key" | default (dict "truststore" "truststore.jks" "keystore" "keystore.jks") }}
{{- range $store, $file := $files }}
{{- if $file }}
{{- $env = append $env (dict "name" (printf "OPERATOR_%s_PATH" (upper $store)) "value" (print "/opt/flink/tls-cert/" $file)) }}
{{- end }}
{{- end }}
{{- with .Values.tls.secretKeyRef }}
{{- $env = append $env (dict "name" "OPERATOR_KEYSTORE_PASSWORD" "valueFrom" (dict "secretKeyRef" (merge (dict "optional" true) .))) }}
{{- end }}
{{- end }}
{{- $own := .Values.operatorPod.env | default list }}
{{- $taken := include "operator.names" $own | fromJsonArray }}
{{- $kept := list }}
{{- range $env }}
{{- if not (has .name $taken) }}
{{- $kept = append $kept . }}
{{- end }}
{{- end }}
{{- toYaml (concat $kept $own) }}
{{- end }}

{{/* Takes a list of objects, and gives their names as a JSON list. */}}
{{- define "operator.names" -}}
{{- $names := list }}
{{- range . }}
{{- $names = append $names .name }}
{{- end }}
{{- toJson $names }}
{{- end }}

{{/*
The pod's `volumes` and the operator's `mounts`. The user's containers may mount the chart's volumes, by the Apache
chart's name or by the short one, so each takes the name that they use. A volume of the user's under the long name, or
a mount at the same path, takes the place of the chart's.
*/}}
{{- define "operator.storage" -}}
{{- $ownVolumes := and (.Values.operatorVolumes).create .Values.operatorVolumes.data | default list }}
{{- $ownMounts := and (.Values.operatorVolumeMounts).create .Values.operatorVolumeMounts.data | default list }}
{{- $defined := include "operator.names" $ownVolumes | fromJsonArray }}
{{- $mounted := include "operator.names" $ownMounts | fromJsonArray }}
{{- range include "operator.otherContainers" . | fromJsonArray }}
{{- $mounted = concat $mounted (include "operator.names" .volumeMounts | fromJsonArray) }}
{{- end }}
{{- $paths := list }}
{{- range $ownMounts }}
{{- $paths = append $paths (clean .mountPath) }}
{{- end }}

{{- $configMap := dict "name" (include "operator.configMap" .) }}
{{- if not (or .Values.defaultConfiguration.create (hasKey .Values.defaultConfiguration "flink-conf.yaml")) }}
{{- /* `flink-conf.yaml: null` is how the Apache chart is told to read config.yaml from a ConfigMap that has both. */}}
{{- $items := list }}
{{- range list "config.yaml" "log4j-console.properties" "logback-console.xml" }}
{{- $items = append $items (dict "key" . "path" .) }}
{{- end }}
{{- $configMap = merge $configMap (dict "items" $items "optional" true) }}
{{- end }}
{{- $wanted := list
  (dict "name" "flink-operator-config-volume" "short" "configuration" "path" "/opt/flink/conf" "source" (dict "configMap" $configMap))
  (dict "name" "flink-artifacts-volume" "short" "scratch-artifacts" "path" "/opt/flink/artifacts" "source" (dict "emptyDir" dict))
  (dict "name" "flink-operator-tmp" "short" "scratch" "path" "/tmp" "source" (dict "emptyDir" dict)) }}
{{- if (.Values.tls).create }}
{{- $secret := dict "secretName" .Values.tls.secretName "optional" true }}
{{- $wanted = append $wanted (dict "name" "flink-operator-cert-secret" "short" "tls-cert" "path" "/opt/flink/tls-cert" "source" (dict "secret" $secret)) }}
{{- end }}

{{- $volumes := list }}
{{- $mounts := list }}
{{- range $wanted }}
{{- $name := ternary .short .name (and (has .short $mounted) (not (has .short $defined))) }}
{{- if not (has .path $paths) }}
{{- $mounts = append $mounts (dict "name" $name "mountPath" .path) }}
{{- end }}
{{- if and (not (has $name $defined)) (or (has $name $mounted) (not (has .path $paths))) }}
{{- $volumes = append $volumes (set .source "name" $name) }}
{{- end }}
{{- end }}
{{- toYaml (dict "volumes" (concat $volumes $ownVolumes) "mounts" (concat $mounts $ownMounts)) }}
{{- end }}
