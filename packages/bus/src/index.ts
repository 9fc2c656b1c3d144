export * from './bus.ts';
export * from './calls.ts';
export * from './link.ts';
export * from './memory.ts';
export * from './nats.ts';
export * from './transport.ts';
