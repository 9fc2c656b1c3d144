export * from './logger.ts';
export * from './metrics.ts';
export * from './ops.ts';
export * from './reloading.ts';
export * from './shutdown.ts';
export * from './tracing.ts';
export * from './version.ts';
export * from './waiting.ts';
