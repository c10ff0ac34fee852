import { randomBytes } from 'node:crypto';
import { anyGlob } from '../../../../shared/core/glob.ts';
import { EsError, illegalArgument } from '../errors.ts';
import {
  type Cluster,
  type DataStream,
  type Index,
  type IndexBody,
  type IndexTemplate,
  TIER_SETTING,
} from './cluster.ts';
import type { Transaction } from './database.ts';
import { dynamicMapper } from './dynamic-mapping.ts';
import { checkFieldCount } from './indexer.ts';
import { type Mapping, mergeMapping } from './mapping.ts';
import { mergeIndexSettings } from './settings.ts';

const NAME_RULES: [RegExp, string][] = [
  [/\p{Lu}/u, 'must be lowercase'],
  [
    /[\\/*?"<>|\s,#:\p{Cc}\p{Cs}]/u,
    'must not contain a space or any of [\\, /, *, ?, ", <, >, |, ",", #, :]',
  ],
  [/^[_+-]/, "must not start with '_', '-', or '+'"],
  [/^\.{0,2}$/, "must not be empty, '.' or '..'"],
];

/** Indices, aliases and data streams share one set of names. */
export function checkName(cluster: Cluster, name: string, kind: 'index' | 'alias'): void {
  const rules = kind === 'alias' ? NAME_RULES.slice(1) : NAME_RULES;
  const isTaken = kind === 'alias' ? cluster.indices.has(name) : membersOf(cluster, name).length > 0;
  const reason =
    rules.find(([pattern]) => pattern.test(name))?.[1] ||
    (Buffer.byteLength(name) > 255 && 'must be no longer than 255 bytes') ||
    ((isTaken || cluster.dataStreams.has(name)) && 'an index, alias or data stream has that name');
  if (reason)
    throw new EsError(400, `invalid_${kind}_name_exception`, `Invalid ${kind} name [${name}], ${reason}`);
}

export const membersOf = (cluster: Cluster, alias: string) =>
  [...cluster.indices.values()].filter((index) => Object.hasOwn(index.aliases, alias));

function templateFor(cluster: Cluster, name: string): [string, IndexTemplate] | [] {
  const matching = [...cluster.templates].filter(([, template]) => anyGlob(template.index_patterns)(name));
  return matching.sort(([, a], [, b]) => (b.priority ?? 0) - (a.priority ?? 0))[0] ?? [];
}

/** Lays bodies over one another, and checks the result. */
export function combine(bodies: (IndexBody | undefined)[]): Mapping & Pick<Index, 'settings' | 'aliases'> {
  const settings = bodies.reduce<Index['settings']>(
    (merged, body) => mergeIndexSettings(merged, body?.settings),
    {},
  );
  const mapping = bodies.reduce<Mapping>((merged, body) => mergeMapping(merged, body?.mappings), {
    fields: [],
    root: {},
  });
  checkFieldCount({ settings }, mapping.fields.length);
  dynamicMapper(mapping.root);
  return { ...mapping, settings, aliases: Object.assign({}, ...bodies.map((body) => body?.aliases)) };
}

function addIndex(
  transaction: Transaction,
  cluster: Cluster,
  name: string,
  bodies: (IndexBody | undefined)[],
  dataStream?: string,
): Index {
  if (cluster.indices.has(name)) {
    throw new EsError(400, 'resource_already_exists_exception', `index [${name}] already exists`, {
      index: name,
    });
  }
  checkName(cluster, name, 'index');
  const defaults = {
    number_of_shards: 1,
    number_of_replicas: 0,
    [TIER_SETTING]: dataStream ? 'data_hot' : 'data_content',
  };
  const combined = combine([
    { settings: { ...defaults, provided_name: name, creation_date: Date.now() } },
    ...bodies,
  ]);
  combined.settings['index.uuid'] = randomBytes(16).toString('base64url');
  const index = { ...combined, key: transaction.nextNumber(), name, dataStream };
  for (const alias of Object.keys(index.aliases)) checkName(cluster, alias, 'alias');
  transaction.put(cluster.indices, name, index);
  return index;
}

export function createIndex(
  transaction: Transaction,
  cluster: Cluster,
  name: string,
  body?: IndexBody,
): Index {
  const [templateName, template] = templateFor(cluster, name);
  if (template?.data_stream) {
    throw illegalArgument(
      `cannot create index with name [${name}], because it matches with template [${templateName}] that creates data streams only, use create data stream api instead`,
    );
  }
  return addIndex(transaction, cluster, name, [template?.template, body]);
}

/** Gives a data stream a new write index, creating the stream if need be. */
export function rollOver(transaction: Transaction, cluster: Cluster, name: string): Index {
  const [templateName, template] = templateFor(cluster, name);
  if (!templateName || !template?.data_stream)
    throw illegalArgument(`no matching index template found for data stream [${name}]`);

  const previous: DataStream | undefined = cluster.dataStreams.get(name);
  if (!previous) {
    if (cluster.indices.has(name)) throw illegalArgument(`data stream [${name}] conflicts with an index`);
    checkName(cluster, name, 'index');
  }

  const generation = (previous?.generation ?? 0) + 1;
  const today = new Date().toISOString().slice(0, 10).replaceAll('-', '.');
  const hasTimestamp = combine([template.template]).fields.some(({ path }) => path === '@timestamp');
  const backing = {
    settings: { hidden: true },
    mappings: {
      _data_stream_timestamp: { enabled: true },
      properties: hasTimestamp ? {} : { '@timestamp': { type: 'date' } },
    },
  };
  const indexName = `.ds-${name}-${today}-${String(generation).padStart(6, '0')}`;
  const index = addIndex(transaction, cluster, indexName, [template.template, backing], name);
  transaction.put(cluster.dataStreams, name, {
    template: templateName,
    generation,
    indices: [...(previous?.indices ?? []), indexName],
  });
  return index;
}

/** The index that a write to this name goes to, if there is one yet. */
export function writeIndex(cluster: Cluster, name: string): Index | undefined {
  const index = cluster.indices.get(cluster.dataStreams.get(name)?.indices.at(-1) ?? name);
  if (index) return index;
  const members = membersOf(cluster, name);
  const chosen = members.find(({ aliases }) => aliases[name]?.is_write_index ?? members.length === 1);
  if (members.length > 0 && !chosen) throw illegalArgument(`no write index is defined for alias [${name}]`);
  return chosen;
}

export function createOnFirstWrite(transaction: Transaction, cluster: Cluster, name: string): Index {
  const [, template] = templateFor(cluster, name);
  return template?.data_stream
    ? rollOver(transaction, cluster, name)
    : createIndex(transaction, cluster, name);
}

export async function deleteIndices(
  transaction: Transaction,
  cluster: Cluster,
  indices: Index[],
): Promise<void> {
  for (const { name, dataStream = '' } of indices) {
    const stream = cluster.dataStreams.get(dataStream);
    if (stream?.indices.at(-1) === name) {
      throw illegalArgument(
        `index [${name}] is the write index for data stream [${dataStream}] and cannot be deleted`,
      );
    }
    if (stream)
      transaction.put(cluster.dataStreams, dataStream, {
        ...stream,
        indices: stream.indices.filter((other) => other !== name),
      });
    transaction.put(cluster.indices, name);
  }
  await transaction.read(`DELETE FROM documents WHERE ${inIndices(indices)}`);
}

/** The SQL condition for rows of `documents` that belong to these indices. */
export const inIndices = (indices: Index[]) =>
  indices.length > 0 ? `index_key IN (${indices.map(({ key }) => key)})` : 'FALSE';
