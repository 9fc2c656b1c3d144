import type { DescService, MessageInitShape, MessageShape } from '@bufbuild/protobuf';

/** The unary methods of a service. */
export type Implementation<S extends DescService> = {
  [M in keyof S['method'] as S['method'][M]['methodKind'] extends 'unary' ? M : never]: (
    request: MessageShape<S['method'][M]['input']>,
  ) => Promise<MessageInitShape<S['method'][M]['output']>>;
};
