import * as z from 'zod';
import { anyGlob } from '../../../../shared/core/glob.ts';
import type { JsonObject } from '../../../../shared/core/json.ts';
import { narrow } from '../dsl/query.ts';
import { AnyObject, illegalArgument, oneOrMany } from '../errors.ts';
import { dataTypeOf, FIELD_TYPES, isContainer } from '../store/field-types.ts';
import { type Field, parentOf } from '../store/mapping.ts';
import { qualify, type Resource, resolve } from '../store/resolve.ts';
import { bodyOf, INDEX_OPTIONS, listOf, patternsOf, type Request, resolveOptions, route } from './route.ts';

const METADATA_FIELDS: Field[] = Object.entries({
  _id: '_id',
  _index: '_index',
  _source: '_source',
  _version: '_version',
  _tier: 'keyword',
}).map(([path, type]) => ({ path, type, options: {} }));

function describeResource({ kind, name, indices, hidden }: Resource, remote: string): JsonObject {
  const names = indices.map((index) => index.name);
  const base = { name: qualify(remote, name) };
  if (kind === 'alias') return { ...base, indices: names };
  if (kind === 'data_stream') return { ...base, backing_indices: names, timestamp_field: '@timestamp' };
  const [index] = indices;
  const aliases = Object.keys(index?.aliases ?? {}).sort();
  return {
    ...base,
    aliases: aliases.length > 0 ? aliases : undefined,
    attributes: hidden ? ['hidden', 'open'] : ['open'],
    data_stream: index?.dataStream,
    mode: index?.settings['index.mode'] ?? 'standard',
  };
}

function capabilities(field: Field, type: string): JsonObject {
  const isLeaf = !isContainer(field);
  const isMetadata = METADATA_FIELDS.includes(field);
  const hasDocValues = isMetadata
    ? ['_index', '_tier'].includes(field.path)
    : dataTypeOf(field) !== 'text' && field.options.doc_values !== false;
  const meta = Object.entries(field.options.meta ?? {}).map(([name, value]) => [name, [value]]);
  return {
    type,
    metadata_field: isMetadata,
    searchable: isLeaf && field.path !== '_source',
    aggregatable: isLeaf && hasDocValues,
    meta: meta.length > 0 ? Object.fromEntries(meta) : undefined,
  };
}

/** The fields asked for, and the objects that hold them. */
function selectFields(fields: Field[], isWanted: (path: string) => boolean, filters: string[]): Field[] {
  const excluded = new Set(
    filters.includes('-multifield') ? fields.flatMap(({ subfields = [] }) => subfields) : [],
  );
  const isKept = (field: Field) =>
    isWanted(field.path) && !excluded.has(field.path) && !(field.nested && filters.includes('-nested'));
  const parents = new Set<string>();
  for (const field of fields.filter(isKept))
    for (let path = parentOf(field.path); path; path = parentOf(path)) parents.add(path);
  return [
    ...(filters.includes('-metadata') ? [] : METADATA_FIELDS.filter(isKept)),
    ...fields.filter((field) =>
      isContainer(field)
        ? !filters.includes('-parent') && (isKept(field) || parents.has(field.path))
        : isKept(field),
    ),
  ].filter((field) => !filters.includes('+metadata') || METADATA_FIELDS.includes(field));
}

function fieldCaps(request: Request): JsonObject {
  const body = bodyOf(
    z.strictObject({ fields: oneOrMany(z.string()).default([]), index_filter: AnyObject.optional() }),
    request,
  );
  const [filters = [], types = [], inUrl = []] = ['filters', 'types', 'fields'].map((name) =>
    listOf(request.query.get(name)),
  );
  if (body.fields.length + inUrl.length === 0)
    throw illegalArgument('Validation Failed: 1: no fields specified;');
  const isWanted = anyGlob([...body.fields, ...inUrl]);
  const targets = narrow(
    resolve(request.cluster, patternsOf(request), resolveOptions(request)),
    body.index_filter,
    request.read,
  );

  const names: string[] = [];
  const found = new Map<string, Map<string, { field: Field; indices: string[] }>>();
  for (const { remote, indices } of targets) {
    for (const index of indices) {
      const name = qualify(remote, index.name);
      names.push(name);
      for (const field of selectFields(index.fields, isWanted, filters)) {
        const type = FIELD_TYPES.get(field.type)?.family ?? field.type;
        if (types.length > 0 && !types.includes(type)) continue;
        const byType = found.get(field.path) ?? new Map();
        if (!byType.get(type)?.indices.push(name)) byType.set(type, { field, indices: [name] });
        found.set(field.path, byType);
      }
    }
  }

  const fields = [...found].map(([path, byType]) => {
    const entries = [...byType].map(([type, { field, indices }]) => [
      type,
      { ...capabilities(field, type), indices: byType.size > 1 ? indices : undefined },
    ]);
    return [path, Object.fromEntries(entries)];
  });
  const failures = targets.flatMap(({ remote, patterns, failure }) =>
    failure
      ? { indices: patterns.map((pattern) => qualify(remote, pattern)), failure: { error: failure.summary } }
      : [],
  );
  return {
    indices: names,
    fields: Object.fromEntries(fields),
    ...(failures.length > 0 && { failed_indices: failures.length, failures }),
  };
}

export const discoveryRoutes = [
  route('GET|POST /_resolve/index/{name}', INDEX_OPTIONS, (request) => {
    const targets = resolve(request.cluster, listOf(request.path.name), resolveOptions(request));
    const all = (kind: Resource['kind']) =>
      targets.flatMap(({ remote, resources }) =>
        resources.filter((one) => one.kind === kind).map((one) => describeResource(one, remote)),
      );
    return { indices: all('index'), aliases: all('alias'), data_streams: all('data_stream') };
  }),

  route(
    'GET|POST /_field_caps /{index}/_field_caps',
    [...INDEX_OPTIONS, 'fields', 'filters', 'types'],
    fieldCaps,
  ),
];
