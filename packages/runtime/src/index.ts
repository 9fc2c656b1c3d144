export * from './logger.ts';
export * from './ops.ts';
export * from './shutdown.ts';
export * from './version.ts';
export * from './waiting.ts';
