{{- if .Values.router.enabled }}
{{- $router := .Values.router }}
{{- $self := dict "root" . "part" "router" }}
{{- if not (or $router.tokensSecret $router.clientCaSecret $router.insecure) }}
  {{- fail "set router.tokensSecret or router.clientCaSecret, or router.insecure to make every caller an admin" }}
{{- end }}
{{- if and $router.clientCaSecret (not $router.tlsSecret) }}
  {{- fail "router.clientCaSecret needs router.tlsSecret" }}
{{- end }}

{{- $shared := eq (int $router.service.httpPort) (int $router.service.grpcPort) }}
{{- $ports := list (dict "name" "http" "containerPort" 8080) }}
{{- if not $shared }}
  {{- $ports = append $ports (dict "name" "grpc" "containerPort" 50051) }}
{{- end }}
{{- $args := list "--http-port=8080" (printf "--grpc-port=%d" (last $ports).containerPort) }}
{{- $args = append $args (printf "--local-cluster=%v" $router.localCluster) }}
{{- $args = append $args (printf "--shutdown-delay=%ds" (int $router.shutdownDelaySeconds)) }}
{{- if $router.insecure }}
  {{- $args = append $args "--insecure" }}
{{- end }}

{{- /* The source of each folder under /etc/usher. */}}
{{- $folders := dict }}
{{- with $router.tlsSecret }}
  {{- $_ := set $folders "tls" (dict "secret" (dict "secretName" .)) }}
  {{- $args = concat $args (list "--tls-cert=/etc/usher/tls/tls.crt" "--tls-key=/etc/usher/tls/tls.key") }}
{{- end }}
{{- with $router.clientCaSecret }}
  {{- $_ := set $folders "client-ca" (dict "secret" (dict "secretName" .)) }}
  {{- $args = append $args "--client-ca=/etc/usher/client-ca" }}
{{- end }}
{{- with $router.tokensSecret }}
  {{- $_ := set $folders "tokens" (dict "secret" (dict "secretName" .)) }}
  {{- $args = append $args "--tokens-file=/etc/usher/tokens/tokens.yaml" }}
{{- end }}
{{- if $router.policies }}
  {{- $_ := set $folders "policies" (dict "configMap" (dict "name" (include "usher.name" $self))) }}
  {{- $args = append $args "--policies=/etc/usher/policies" }}
{{- end }}
{{- with $router.endpointSecrets }}
  {{- range . }}
    {{- $_ := set $folders (printf "secrets/%s" .) (dict "secret" (dict "secretName" .)) }}
  {{- end }}
  {{- $args = append $args "--secrets-dir=/etc/usher/secrets" }}
{{- end }}
{{- $volumes := list }}
{{- $mounts := list }}
{{- range $folder, $source := $folders }}
  {{- $name := printf "usher-%d" (len $volumes) }}
  {{- $volumes = append $volumes (set $source "name" $name) }}
  {{- $mounts = append $mounts (dict "name" $name "mountPath" (printf "/etc/usher/%s" $folder) "readOnly" true) }}
{{- end }}

{{- $grace := add $router.shutdownDelaySeconds 35 }}
{{ include "usher.deployment" (dict "root" . "part" "router" "args" $args "ports" $ports "volumes" $volumes "mounts" $mounts "graceSeconds" $grace) }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "usher.metadata" $self | nindent 2 }}
  annotations: {{ toJson $router.service.annotations }}
spec:
  type: {{ $router.service.type }}
  selector: {{- include "usher.selector" $self | nindent 4 }}
  ports:
    {{- /* A service mesh takes a port's name for its protocol. */}}
    - { name: {{ ternary "tcp-api" "http" (or $shared (not (empty $router.tlsSecret))) }}, port: {{ $router.service.httpPort }}, targetPort: http }
    {{- if not $shared }}
    - { name: {{ ternary "grpc" "tcp-grpc" (empty $router.tlsSecret) }}, port: {{ $router.service.grpcPort }}, targetPort: grpc }
    {{- end }}
{{- with $router.policies }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "usher.metadata" $self | nindent 2 }}
data:
  policies.yaml: | {{- dict "kind" "List" "items" . | toYaml | nindent 4 }}
{{- end }}
{{- end }}
