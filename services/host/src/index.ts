export { checkCommand } from './child.ts';
export { Host, type HostOptions } from './host.ts';
export { PortPool } from './ports.ts';
