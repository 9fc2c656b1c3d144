export * from './apply.ts';
export * from './backend.ts';
export * from './backends/change-log.ts';
export * from './backends/memory.ts';
export * from './backends/redis.ts';
export * from './backends/remote.ts';
export type { StoreEvent } from './replica.ts';
export { Store } from './store.ts';
export * from './transaction.ts';
