import type { Log } from './logger.ts';

export type SpanAttributes = Readonly<Record<string, string | number | boolean | undefined>>;

export interface Span {
  readonly traceId: string;
  /** Its W3C trace context, for a child in this process or another. */
  readonly traceparent: string;
  /** With `error`, it has failed. */
  end(attributes?: SpanAttributes, error?: string): void;
}

export interface Tracer {
  /** Without a valid `traceparent`, the span starts a trace. */
  start(name: string, kind: 'server' | 'client', traceparent: string | undefined): Span;
  /** Sends the spans that are waiting. */
  close(): Promise<void>;
}

/** Gives nothing, and loads nothing, unless the flag or OpenTelemetry's own variables name a collector. */
export async function startTracing(
  service: string,
  endpoint: string | undefined,
  log: Log,
): Promise<Tracer | undefined> {
  const { OTEL_EXPORTER_OTLP_ENDPOINT: general, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: forTraces } = process.env;
  if (!(endpoint || general || forTraces) || process.env.OTEL_SDK_DISABLED?.toLowerCase() === 'true') return undefined;
  const { createTracer } = await import('./opentelemetry.ts');
  return createTracer(service, endpoint, log);
}
