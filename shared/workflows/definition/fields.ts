import * as z from 'zod';
import { PlatformError } from '../../core/errors.ts';
import { isJsonObject, type JsonObject } from '../../core/json.ts';
import { checkSchema } from '../../rounds/json-schema.ts';
import { checkCondition } from '../language/conditions.ts';
import { parseDuration } from '../language/duration.ts';

/** Turns a check that throws into a refinement, so that its fault gets a path, and so a line. */
export const passing =
  <T>(check: (value: T) => unknown) =>
  (value: T, context: z.RefinementCtx) => {
    try {
      check(value);
    } catch (error) {
      if (!(error instanceof PlatformError)) throw error;
      context.addIssue({ code: 'custom', message: error.message });
    }
  };

export const Name = z.string().min(1).max(256);
export const Fields = z.record(z.string(), z.unknown());
export const Duration = z
  .string('must be a duration with a unit, such as 30s')
  .superRefine(passing(parseDuration));
export const Schema = Fields.superRefine(passing((schema) => checkSchema(schema as JsonObject)));
export const Condition = z
  .union([z.string(), z.boolean()], 'must be a condition, in quotes if it holds ": "')
  .transform(String)
  .pipe(z.string().max(10_000, { abort: true }).superRefine(passing(checkCondition)));

const Input = z.strictObject({
  name: Name,
  type: z.enum(['string', 'number', 'boolean', 'choice', 'array', 'object']),
  description: z.string().optional(),
  required: z.boolean().optional(),
  default: z.unknown().optional(),
  options: z.array(z.union([z.string(), z.number()])).optional(),
  minItems: z.number().optional(),
  maxItems: z.number().optional(),
});

const InputList = z
  .array(Input.refine(({ type, options }) => type !== 'choice' || options?.length, 'a choice needs options'))
  .max(200)
  .refine((list) => new Set(list.map(({ name }) => name)).size === list.length, 'names an input twice');

/** Either way of declaring inputs, as one JSON Schema. */
export function schemaOfInputs(declared: unknown = []): JsonObject {
  if (!Array.isArray(declared)) return { type: 'object', properties: {}, ...(declared as JsonObject) };
  const list = InputList.parse(declared);
  const properties = list.map(({ name, type, required: _, options, ...rest }) => [
    name,
    { ...(type === 'choice' ? { enum: options } : { type }), ...rest },
  ]);
  const required = list.filter((it) => it.required && it.default === undefined).map(({ name }) => name);
  return { type: 'object', properties: Object.fromEntries(properties), required };
}

/** In YAML, a key with nothing after it is null. People leave those in, and mean nothing by them. */
export const withoutBlanks = (value: unknown) =>
  isJsonObject(value) ? Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null)) : value;

export const ignoringBlanks = <T extends z.ZodType>(schema: T) => z.preprocess(withoutBlanks, schema);

/** A union would blame the whole value for one wrong field. */
export const chosenBy = (choose: (value: unknown) => z.ZodType) =>
  z.unknown().transform((value, context) => {
    const { data, error } = choose(value).safeParse(withoutBlanks(value), { reportInput: true });
    for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
    return data;
  });

export const Inputs = chosenBy((value) => (Array.isArray(value) ? InputList : Schema));
