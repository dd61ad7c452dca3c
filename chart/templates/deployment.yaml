{{- $pod := .Values.operatorPod }}
{{- $health := .Values.operatorHealth | default dict }}
{{- $port := (.Values.metrics).port | default $health.port | int }}
{{- $several := gt (int .Values.replicas) 1 }}
{{- if and $several (include "operator.sets" (list . `leader-election\.enabled` "false")) }}
{{- fail "more than one replica needs kubernetes.operator.leader-election.enabled" }}
{{- end }}
{{- $security := include "operator.security" . | fromYaml }}
{{- $storage := include "operator.storage" . | fromYaml }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "operator.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) ($pod.labels | default dict) (include "operator.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy: {{- toYaml .Values.strategy | nindent 4 }}
  selector:
    matchLabels: {{- include "operator.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "operator.selector" . | fromYaml) ($pod.labels | default dict) | toYaml | nindent 8 }}
      {{- /* Some options are read only at start-up. */}}
      {{- $checksum := list .Values.defaultConfiguration .Values.watchNamespaces | toJson | sha256sum }}
      {{- $annotations := dict "kubectl.kubernetes.io/default-container" "flink-kubernetes-operator" "checksum/configuration" $checksum }}
      annotations: {{- merge (dict) ($pod.annotations | default dict) $annotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "operator.nameOf" (list . .Values.operatorServiceAccount) | quote }}
      {{- $fields := pick $pod "nodeSelector" "affinity" "tolerations" "topologySpreadConstraints" "priorityClassName" "dnsPolicy" "dnsConfig" "initContainers" }}
      {{- range $name, $value := merge (dict "securityContext" $security.pod "imagePullSecrets" .Values.imagePullSecrets) $fields }}
      {{- if $value }}
      {{- toYaml (dict $name $value) | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: flink-kubernetes-operator
          image: {{ include "operator.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            {{- if $port }}
            - --set=kubernetes.operator.health.probe.enabled=true
            - --set=kubernetes.operator.health.probe.port={{ $port }}
            {{- end }}
            {{- if or $several .Values.defaultConfiguration.create .Values.leaseName }}
            {{- if not (include "operator.sets" (list . `leader-election\.enabled` "")) }}
            - --set=kubernetes.operator.leader-election.enabled=true
            {{- end }}
            {{- if or .Values.leaseName (not (include "operator.sets" (list . `leader-election\.lease-name` ""))) }}
            - --set=kubernetes.operator.leader-election.lease-name={{ .Values.leaseName | default (include "operator.name" .) }}
            {{- end }}
            {{- end }}
            {{- with .Values.labelSelector }}
            - {{ print "--set=kubernetes.operator.label.selector=" . | quote }}
            {{- end }}
          {{- if $port }}
          ports:
            - name: metrics
              containerPort: {{ $port }}
          {{- end }}
          env: {{- include "operator.env" . | nindent 12 }}
          {{- range $name, $value := dict "envFrom" $pod.envFrom "resources" (include "operator.resources" . | fromYaml) "securityContext" $security.container }}
          {{- if $value }}
          {{- toYaml (dict $name $value) | nindent 10 }}
          {{- end }}
          {{- end }}
          {{- with .Values.postStart }}
          lifecycle:
            postStart: {{- toYaml . | nindent 14 }}
          {{- end }}
          {{- range $probe, $path := dict "startupProbe" "/healthz" "livenessProbe" "/healthz" "readinessProbe" "/readyz" }}
          {{- with and $port (get $health $probe) }}
          {{ $probe }}: {{- merge (dict "httpGet" (dict "path" $path "port" "metrics")) . | toYaml | nindent 12 }}
          {{- end }}
          {{- end }}
          volumeMounts: {{- toYaml $storage.mounts | nindent 12 }}
        {{- with $pod.sidecarContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes: {{- toYaml $storage.volumes | nindent 8 }}
