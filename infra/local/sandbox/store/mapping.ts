import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, type Json, type JsonObject } from '../../../../shared/core/json.ts';
import { EsError, illegalArgument, unsupported } from '../errors.ts';
import { dateFormat } from '../values/dates.ts';
import { FIELD_TYPES, formatOf, isContainer } from './field-types.ts';

/** A leaf, a multi-field or an object, under its dotted path. */
export interface Field {
  path: string;
  type: string;
  /** The mapping's other parameters, as they were given. */
  options: JsonObject;
  /** The paths of its multi-fields. */
  subfields?: string[];
  /** Lies within a `nested` object. */
  nested?: boolean;
  /** Some document has had several values here. */
  multiValued?: boolean;
}

export interface Mapping {
  /** Parents come before their children. */
  fields: Field[];
  /** Top-level parameters, such as `dynamic` and `_meta`. */
  root: JsonObject;
}

/** Where fields are looked up and added. */
export type FieldSet = Pick<Map<string, Field>, 'get'> & { set(path: string, field: Field): unknown };

const MAX_DEPTH = 20;
const ROOT_OPTIONS = ['_meta', 'dynamic', 'date_detection', 'dynamic_templates', '_data_stream_timestamp'];
const FIXED_OPTIONS = ['format', 'normalizer', 'analyzer', 'null_value', 'scaling_factor', 'enabled'];
const FIELD_OPTIONS = new Set([
  ...FIXED_OPTIONS,
  ...['dynamic', 'ignore_above', 'ignore_malformed', 'copy_to', 'value', 'search_analyzer', 'meta'],
  // These tune storage or inference, and change no result here.
  ...[
    'index',
    'doc_values',
    'store',
    'norms',
    'index_options',
    'term_vector',
    'eager_global_ordinals',
    'fielddata',
  ],
  ...[
    'inference_id',
    'search_inference_id',
    'chunking_settings',
    'time_series_dimension',
    'time_series_metric',
  ],
]);

const malformed = (reason: string) =>
  new EsError(400, 'mapper_parsing_exception', `Failed to parse mapping: ${reason}`);

export const parentOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf('.')));

function entriesOf(value: Json | undefined, what: string) {
  if (value !== undefined && !isJsonObject(value)) throw malformed(`Expected an object for [${what}]`);
  return Object.entries(value ?? {});
}

function checkOptions(path: string, type: string, options: JsonObject): void {
  const fieldType = FIELD_TYPES.get(type);
  if (['alias', 'join', 'percolator', 'token_count', 'passthrough'].includes(type))
    throw unsupported(`the field type [${type}]`);
  if (!fieldType && !isContainer({ type }))
    throw malformed(`No handler for type [${type}] declared on field [${path}]`);
  if (fieldType && !fieldType.read) return;
  const unknown = Object.keys(options).find((name) => !FIELD_OPTIONS.has(name));
  if (unknown) throw unsupported(`the mapping parameter [${unknown}] on field [${path}]`);
  if (options.dynamic === 'runtime') throw unsupported('runtime fields');
  if ((options.normalizer ?? 'lowercase') !== 'lowercase')
    throw unsupported(`the normalizer [${options.normalizer}]`);
  if (type === 'scaled_float' && !options.scaling_factor)
    throw malformed('Field [scaling_factor] is required');
  dateFormat(formatOf(options));
}

/** Adds a field with its children, or merges it into the one that is there. */
export function defineField(
  fields: FieldSet,
  path: string,
  definition: Json | undefined,
  owner?: Field,
): Field {
  const segments = path.split('.');
  if (segments.includes('')) throw malformed(`field name [${path}] has an empty part`);
  if (segments.length > MAX_DEPTH)
    throw illegalArgument(`Limit of mapping depth [${MAX_DEPTH}] has been exceeded`);
  const parentPath = parentOf(path);
  const parent =
    owner ?? (parentPath ? (fields.get(parentPath) ?? defineField(fields, parentPath, {})) : undefined);
  if (parent && !owner && !isContainer(parent)) {
    throw illegalArgument(`can't merge a non object mapping [${parentPath}] with an object mapping`);
  }

  const known = fields.get(path);
  const {
    type: given,
    properties,
    fields: multiFields,
    ...options
  } = Object.fromEntries(entriesOf(definition, path));
  const type = String(given ?? (known?.type === 'nested' ? 'nested' : 'object'));
  checkOptions(path, type, options);
  if (known && known.type !== type) {
    throw illegalArgument(`mapper [${path}] cannot be changed from type [${known.type}] to [${type}]`);
  }
  const changed =
    known &&
    FIXED_OPTIONS.find((name) => name in options && !isDeepStrictEqual(options[name], known.options[name]));
  if (changed)
    throw illegalArgument(
      `Mapper for [${path}] conflicts with existing mapper: cannot update parameter [${changed}]`,
    );

  const field: Field = { ...known, path, type, options: { ...known?.options, ...options } };
  if (parent?.nested || parent?.type === 'nested') field.nested = true;
  fields.set(path, field);
  for (const [name, child] of entriesOf(properties, path)) defineField(fields, `${path}.${name}`, child);
  for (const [name, child] of entriesOf(multiFields, path)) {
    field.subfields = [
      ...new Set([...(field.subfields ?? []), defineField(fields, `${path}.${name}`, child, field).path]),
    ];
  }
  return field;
}

export function mergeMapping(mapping: Mapping, addition: JsonObject = {}): Mapping {
  const { properties, ...root } = addition;
  const unknown = Object.keys(root).find((name) => !ROOT_OPTIONS.includes(name));
  if (unknown) throw unsupported(`the mapping parameter [${unknown}]`);
  if (root.dynamic === 'runtime') throw unsupported('runtime fields');
  const fields = new Map(mapping.fields.map((field) => [field.path, field]));
  for (const [name, definition] of entriesOf(properties, 'properties')) defineField(fields, name, definition);
  return { fields: [...fields.values()], root: { ...mapping.root, ...root } };
}

/** The mapping as `_mapping` shows it: a tree, in which an object with properties has no `type`. */
export function renderMapping({ fields, root }: Mapping): JsonObject {
  const nodes = new Map<string, JsonObject>([['', { ...root }]]);
  for (const { path, type, options } of fields.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
    const node = { type, ...options };
    const parent = nodes.get(parentOf(path)) ?? {};
    if (parent.type === 'object') parent.type = undefined;
    const key = parent.type === undefined || parent.type === 'nested' ? 'properties' : 'fields';
    parent[key] ??= Object.create(null);
    (parent[key] as JsonObject)[path.slice(path.lastIndexOf('.') + 1)] = node;
    nodes.set(path, node);
  }
  return nodes.get('') ?? {};
}
