import { isJsonObject, type Json, type JsonObject, parseJson } from '../../../../shared/core/json.ts';
import { EsError, illegalArgument } from '../errors.ts';
import { parseSpelled } from '../values/format.ts';
import { compareScalars, type Scalar } from '../values/types.ts';
import { fieldsOf, type Index } from './cluster.ts';
import { dynamicMapper } from './dynamic-mapping.ts';
import { dataTypeOf, FIELD_TYPES, isContainer, textOf } from './field-types.ts';
import { defineField, type Field, type FieldSet, parentOf } from './mapping.ts';

const METADATA_FIELDS = ['_id', '_index', '_source', '_version', '_routing', '_seq_no', '_tier', '_ignored'];
const DEFAULT_FIELD_LIMIT = 50_000;

const rejected = (reason: string) => new EsError(400, 'document_parsing_exception', reason);

export function checkFieldCount({ settings }: Pick<Index, 'settings'>, count: number): void {
  const limit = Number(settings['index.mapping.total_fields.limit'] ?? DEFAULT_FIELD_LIMIT);
  if (count > limit) throw illegalArgument(`Limit of total fields [${limit}] has been exceeded`);
}

function parseDocument(source: string, parse: (text: string) => Json = parseJson): JsonObject {
  try {
    const document = parse(source);
    if (isJsonObject(document)) return document;
  } catch (error) {
    throw rejected(`failed to parse: ${(error as Error).message}`);
  }
  throw rejected('failed to parse: a document must be a JSON object');
}

/** As doc values are: sorted, and without repeats for keywords and addresses. Text keeps its order. */
function inStoredOrder(field: Field, values: Scalar[]): Scalar[] {
  const type = dataTypeOf(field);
  if (type === 'text' || type === 'geo_point') return values;
  return (type === 'keyword' || type === 'ip' ? [...new Set(values)] : values).sort(compareScalars);
}

const encode = (value: Scalar) => (typeof value === 'string' ? JSON.stringify(value) : String(value));

/** Turns documents into stored fields for one index, and gathers what they add to its mapping. */
export class Indexer {
  readonly #index: Index;
  readonly #mapNew: ReturnType<typeof dynamicMapper>;
  readonly #constants: Field[];
  /** Fields that accepted documents added or changed. */
  readonly #changed = new Map<string, Field>();
  #fieldCount: number;
  /** The current document's new fields, which are dropped if it is rejected. */
  #added = new Map<string, Field>();
  #values = new Map<string, Scalar[]>();
  readonly #fields: FieldSet;
  readonly #keys = new Map<string, string>();

  constructor(index: Index) {
    const mapped = fieldsOf(index);
    this.#index = index;
    this.#fieldCount = mapped.size;
    this.#mapNew = dynamicMapper(index.root);
    this.#constants = index.fields.filter(
      ({ type, options }) => type === 'constant_keyword' && options.value,
    );
    this.#fields = {
      get: (path) => this.#added.get(path) ?? this.#changed.get(path) ?? mapped.get(path),
      set: (path, field) => this.#added.set(path, field),
    };
  }

  /** The index with its grown mapping, if it grew. */
  get grown(): Index | undefined {
    if (this.#changed.size === 0) return undefined;
    return { ...this.#index, fields: [...new Map([...fieldsOf(this.#index), ...this.#changed]).values()] };
  }

  /** The JSON text of the document's stored fields. */
  index(source: string): string {
    this.#read(parseDocument(source));
    if (this.#added.size > 0) {
      this.#read(parseDocument(source, parseSpelled));
      checkFieldCount(this.#index, this.#fieldCount + this.#added.size);
    }
    if (this.#index.dataStream && this.#values.get('@timestamp')?.length !== 1) {
      throw rejected('failed to parse: data stream timestamp field [@timestamp] is missing');
    }
    for (const [path, field] of this.#added) this.#changed.set(path, field);
    this.#fieldCount += this.#added.size;

    const members: string[] = [];
    for (const [path, found] of this.#values) {
      const field = found.length > 1 ? this.#fields.get(path) : undefined;
      const values = field ? inStoredOrder(field, found) : found;
      if (field && values.length > 1 && !field.multiValued)
        this.#changed.set(path, { ...field, multiValued: true });
      members.push(
        `${this.#keyOf(path)}:${values.length > 1 ? `[${values.map(encode)}]` : encode(values[0] ?? '')}`,
      );
    }
    return `{${members.join()}}`;
  }

  #keyOf(path: string): string {
    if (!this.#keys.has(path)) this.#keys.set(path, JSON.stringify(path));
    return this.#keys.get(path) ?? '';
  }

  #read(document: JsonObject): void {
    if (this.#added.size > 0) this.#added = new Map();
    this.#values = new Map();
    for (const name in document) this.#visit(name, document[name] ?? null);
    for (const { path, options } of this.#constants) this.#values.set(path, [String(options.value)]);
  }

  #visit(path: string, value: Json): void {
    const known = this.#fields.get(path);
    if (
      Array.isArray(value) &&
      !(known?.type === 'geo_point' && (typeof value[0] === 'number' || JSON.isRawJSON(value[0])))
    ) {
      for (const item of value) this.#visit(path, item);
      return;
    }
    const field = known ?? (value === null ? undefined : this.#mapDynamically(path, value));
    if (!field || field.options.enabled === false) return;
    if (!isContainer(field)) {
      this.#store(field, value);
      for (const target of [field.options.copy_to ?? []].flat().map(String)) {
        const copy = this.#fields.get(target) ?? this.#mapDynamically(target, value ?? '');
        if (copy) this.#store(copy, value);
      }
    } else if (isJsonObject(value)) {
      for (const [name, child = null] of Object.entries(value)) this.#visit(`${path}.${name}`, child);
    } else if (value !== null) {
      throw rejected(
        `object mapping for [${path}] tried to parse field [${path}] as object, but found a concrete value`,
      );
    }
  }

  #mapDynamically(path: string, value: Json): Field | undefined {
    if (METADATA_FIELDS.includes(path)) {
      throw rejected(
        `Field [${path}] is a metadata field and cannot be added inside a document. Use the index API request parameters.`,
      );
    }
    if (!path.isWellFormed()) throw rejected('a field name is not valid Unicode');
    let dynamic: Json | undefined;
    for (let parent = parentOf(path); parent; parent = parentOf(parent)) {
      const options = this.#fields.get(parent)?.options;
      dynamic ??= options?.enabled === false ? false : options?.dynamic;
    }
    dynamic = String(dynamic ?? this.#index.root.dynamic);
    if (dynamic === 'strict') {
      const reason = `mapping set to strict, dynamic introduction of [${path}] within [${parentOf(path) || '_doc'}] is not allowed`;
      throw new EsError(400, 'strict_dynamic_mapping_exception', reason);
    }
    return dynamic === 'false' ? undefined : defineField(this.#fields, path, this.#mapNew(path, value));
  }

  #store(field: Field, given: Json): void {
    const { path, type, options } = field;
    const read = FIELD_TYPES.get(type)?.read;
    const value = given ?? options.null_value ?? null;
    if (!read || value === null) return;
    const scalar = read(value, options);
    if (scalar === undefined) {
      if (options.ignore_malformed || (value === '' && type !== 'date' && type !== 'ip')) return;
      const preview = (textOf(value) ?? JSON.stringify(value)).slice(0, 100);
      throw rejected(
        `failed to parse field [${path}] of type [${type}]. Preview of field's value: '${preview}'`,
      );
    }
    const tooLong =
      options.ignore_above !== undefined && String(scalar).length > Number(options.ignore_above);
    // Only a nested query, which the sandbox lacks, could see the values in a nested object.
    if (!tooLong && !field.nested) {
      const values = this.#values.get(path);
      if (values) values.push(scalar);
      else this.#values.set(path, [scalar]);
    }
    for (const subpath of field.subfields ?? []) {
      const subfield = this.#fields.get(subpath);
      if (subfield) this.#store(subfield, given);
    }
  }
}
