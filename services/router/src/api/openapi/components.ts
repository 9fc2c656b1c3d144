import { type DescField, type DescMessage, ScalarType } from '@bufbuild/protobuf';
import { z } from 'zod';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

const PREFIX = '#/components/schemas/';

/** Proto3 JSON writes 64-bit integers as text, and reads them either way. */
const LONG: JsonSchema = { anyOf: [{ type: 'string', format: 'int64' }, { type: 'integer' }] };

const SCALARS: Partial<Record<ScalarType, JsonSchema>> = {
  [ScalarType.BOOL]: { type: 'boolean' },
  [ScalarType.DOUBLE]: { type: 'number' },
  [ScalarType.FLOAT]: { type: 'number' },
  [ScalarType.INT32]: { type: 'integer', format: 'int32' },
  [ScalarType.UINT32]: { type: 'integer', minimum: 0 },
  [ScalarType.INT64]: LONG,
  [ScalarType.UINT64]: LONG,
};

/** Turns schemas and protobuf messages into JSON Schema, and collects those that have names. */
export class Components {
  readonly schemas: Record<string, JsonSchema> = {};

  describe(source: z.ZodType | DescMessage): JsonSchema {
    return source instanceof z.ZodType ? this.#ofSchema(source) : this.#ofMessage(source);
  }

  /** A schema has a name if it has an `id`. */
  #ofSchema(schema: z.ZodType): JsonSchema {
    // Zod names only what is nested. Objects stay open, since a later release may add fields to its answers.
    const generated = z.toJSONSchema(z.array(schema), {
      io: 'input',
      unrepresentable: 'any',
      override({ jsonSchema }) {
        if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      },
    });
    const { items, $defs } = JSON.parse(JSON.stringify(generated).replaceAll('"#/$defs/', `"${PREFIX}`));
    Object.assign(this.schemas, $defs);
    return items;
  }

  #ofMessage({ typeName, fields }: DescMessage): JsonSchema {
    const wrapped = /^google\.protobuf\.\w+Value$/.test(typeName) ? fields[0] : undefined;
    if (wrapped) return this.#ofField(wrapped);
    if (!this.schemas[typeName]) {
      // Taking the name first ends a message that contains itself.
      this.schemas[typeName] = {};
      const properties = Object.fromEntries(fields.map((field) => [field.jsonName, this.#ofField(field)]));
      this.schemas[typeName] = { type: 'object', properties };
    }
    return { $ref: PREFIX + typeName };
  }

  #ofField(field: DescField): JsonSchema {
    const [item, deprecated] = [this.#ofItem(field), field.deprecated || undefined];
    if (field.fieldKind === 'list') return { type: 'array', items: item, deprecated };
    if (field.fieldKind === 'map') return { type: 'object', additionalProperties: item, deprecated };
    return { ...item, deprecated };
  }

  #ofItem({ message, enum: words, scalar }: DescField): JsonSchema {
    if (message) return this.#ofMessage(message);
    if (words) return { type: 'string', enum: words.values.map(({ name }) => name) };
    return SCALARS[scalar as ScalarType] ?? { type: 'string' };
  }
}
