// The model as a whole needs Node. These two files of it do not.
export { printable } from '../../../../../packages/model/src/errors.ts';
export { SERVER_STATES } from '../../../../../packages/model/src/objects.ts';
