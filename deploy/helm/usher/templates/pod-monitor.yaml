{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ quote .Release.Name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson .Values.podMonitor.labels }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: usher
      app.kubernetes.io/instance: {{ quote .Release.Name }}
  podMetricsEndpoints:
    # Usher's `cluster` and `namespace` labels are those of game servers, and must win over the pod's.
    - { port: ops, honorLabels: true }
{{- end }}
