export { type Api, type ListenOptions, listen } from './api/listen.ts';
export { ROUTER_DEFAULTS, Router, type RouterOptions } from './router.ts';
export { PolicyFiles } from './routing/policy-files.ts';
