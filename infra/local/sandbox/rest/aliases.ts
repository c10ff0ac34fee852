import * as z from 'zod';
import { anyGlob } from '../../../../shared/core/glob.ts';
import type { JsonObject } from '../../../../shared/core/json.ts';
import { EsError, illegalArgument, oneOrMany, unsupported } from '../errors.ts';
import type { Cluster } from '../store/cluster.ts';
import { checkName, membersOf } from '../store/indices.ts';
import { resolveLocal } from '../store/resolve.ts';
import { AliasOptions, localTarget } from './indices.ts';
import { ACKNOWLEDGED, bodyOf, INDEX_OPTIONS, listOf, patternsOf, route } from './route.ts';

const Names = oneOrMany(z.string()).default([]);
const Change = AliasOptions.extend({ index: Names, indices: Names, alias: Names, aliases: Names });
const Actions = z.strictObject({
  actions: z.array(z.strictObject({ add: Change.optional(), remove: Change.optional() })),
});

interface Action {
  patterns: string[];
  names: string[];
  /** Absent when the aliases are to be removed. */
  options?: z.infer<typeof AliasOptions>;
}

const missing = (names: string[]) =>
  new EsError(404, 'aliases_not_found_exception', `aliases [${names}] missing`);

function apply(cluster: Cluster, actions: Action[]) {
  return cluster.database.write(({ put }) => {
    for (const { patterns, names, options } of actions) {
      const { indices } = resolveLocal(cluster, patterns, { allowNoIndices: false });
      const isNamed = anyGlob(names);
      if (options) for (const name of names) checkName(cluster, name, 'alias');
      else if (!indices.some(({ aliases }) => Object.keys(aliases).some(isNamed))) throw missing(names);
      for (const index of indices) {
        if (index.dataStream) throw unsupported('aliases of data streams');
        const kept = Object.entries(index.aliases).filter(([name]) => !isNamed(name));
        const aliases = Object.fromEntries([
          ...kept,
          ...(options ? names.map((name) => [name, options]) : []),
        ]);
        put(cluster.indices, index.name, { ...index, aliases });
      }
    }
    for (const name of actions.flatMap(({ names }) => names)) {
      const writers = membersOf(cluster, name).filter(({ aliases }) => aliases[name]?.is_write_index);
      if (writers.length > 1) throw illegalArgument(`alias [${name}] has more than one write index`);
    }
    return ACKNOWLEDGED;
  });
}

function toAction({ index, indices, alias, aliases, ...options }: z.infer<typeof Change>): Action {
  return { patterns: [...index, ...indices], names: [...alias, ...aliases], options };
}

export const aliasRoutes = [
  route('POST /_aliases', [], (request) => {
    const actions = bodyOf(Actions, request).actions.flatMap(({ add, remove }) => [
      ...(add ? [toAction(add)] : []),
      ...(remove ? [{ ...toAction(remove), options: undefined }] : []),
    ]);
    return apply(request.cluster, actions);
  }),

  route('PUT|POST|DELETE /{index}/_alias/{name} /{index}/_aliases/{name}', [], (request) => {
    const options = request.method === 'DELETE' ? undefined : bodyOf(AliasOptions, request);
    return apply(request.cluster, [
      { patterns: patternsOf(request), names: listOf(request.path.name), options },
    ]);
  }),

  route(
    'GET /_alias /_aliases /_alias/{name} /{index}/_alias /{index}/_alias/{name}',
    INDEX_OPTIONS,
    (request) => {
      const { name } = request.path;
      const isNamed = anyGlob(listOf(name ?? '*'));
      const entries = localTarget(request).indices.flatMap((index) => {
        const aliases = Object.entries(index.aliases).filter(([alias]) => isNamed(alias));
        return name && aliases.length === 0 ? [] : [[index.name, { aliases: Object.fromEntries(aliases) }]];
      });
      if (name && !name.includes('*') && entries.length === 0) throw missing([name]);
      return Object.fromEntries(entries) as JsonObject;
    },
  ),
];
