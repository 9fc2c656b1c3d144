{{- if .Values.worker.enabled }}
{{- $kubernetes := .Values.worker.kubernetes }}
{{- $args := list (printf "--cluster=%v" .Values.worker.cluster) }}
{{- $account := "" }}
{{- if $kubernetes.enabled }}
  {{- $account = include "usher.name" (dict "root" . "part" "worker") }}
  {{- $args = append $args "--kubernetes" }}
  {{- range $kubernetes.namespaces }}
    {{- $args = append $args (printf "--kubernetes-namespace=%v" .) }}
  {{- end }}
{{- end }}
{{ include "usher.deployment" (dict "root" . "part" "worker" "args" $args "ports" list "volumes" list "mounts" list "graceSeconds" 30 "account" $account) }}
{{- end }}
