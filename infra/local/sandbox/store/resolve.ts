import { glob } from '../../../../shared/core/glob.ts';
import type { JsonObject } from '../../../../shared/core/json.ts';
import { EsError, indexNotFound, unsupported } from '../errors.ts';
import type { Cluster, Index } from './cluster.ts';

/** A name that can be searched, with the indices behind it. */
export interface Resource {
  kind: 'index' | 'alias' | 'data_stream';
  name: string;
  indices: Index[];
  hidden: boolean;
}

export interface ResolveOptions {
  ignoreUnavailable?: boolean;
  includeHidden?: boolean;
  allowNoIndices?: boolean;
}

/** What an expression names in one cluster. */
export interface Target {
  /** The remote's name, or empty for the local cluster. */
  remote: string;
  patterns: string[];
  resources: Resource[];
  indices: Index[];
  /** Why the remote was skipped. */
  failure?: EsError;
}

function resourcesOf(cluster: Cluster): Map<string, Resource> {
  const resources = new Map<string, Resource>();
  for (const index of cluster.indices.values()) {
    const { name } = index;
    resources.set(name, {
      kind: 'index',
      name,
      indices: [index],
      hidden: index.settings['index.hidden'] === 'true',
    });
    for (const [alias, { is_hidden: hidden = false }] of Object.entries(index.aliases)) {
      const resource = resources.get(alias) ?? { kind: 'alias', name: alias, indices: [], hidden };
      resource.indices.push(index);
      resources.set(alias, resource);
    }
  }
  for (const [name, stream] of cluster.dataStreams) {
    const indices = stream.indices.flatMap((backing) => cluster.indices.get(backing) ?? []);
    resources.set(name, { kind: 'data_stream', name, indices, hidden: false });
  }
  return resources;
}

const byName = (a: { name: string }, b: { name: string }) => (a.name < b.name ? -1 : 1);

/** Resolves names, wildcards and `-exclusions` within one cluster. */
export function resolveLocal(cluster: Cluster, patterns: string[], options: ResolveOptions = {}): Target {
  const all = resourcesOf(cluster);
  const found = new Set<Resource>();
  for (const given of patterns) {
    if (given.startsWith('<')) throw unsupported(`date math in the index name [${given}]`);
    const excludes = given.startsWith('-');
    const pattern = given === '_all' ? '*' : given.slice(excludes ? 1 : 0);
    const matches = glob(pattern);
    if (excludes) {
      for (const resource of found) if (matches(resource.name)) found.delete(resource);
    } else if (pattern.includes('*')) {
      const seesHidden = options.includeHidden || pattern.startsWith('.');
      for (const resource of all.values())
        if (matches(resource.name) && (seesHidden || !resource.hidden)) found.add(resource);
    } else {
      const resource = all.get(pattern);
      if (resource) found.add(resource);
      else if (!options.ignoreUnavailable) throw indexNotFound(pattern);
    }
  }
  if (found.size === 0 && options.allowNoIndices === false) throw indexNotFound(patterns.join());
  const resources = [...found].sort(byName);
  return {
    remote: '',
    patterns,
    resources,
    indices: [...new Set(resources.flatMap(({ indices }) => indices))].sort(byName),
  };
}

function splitByCluster(patterns: string[], remotes: string[]): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const pattern of patterns) {
    if (pattern.includes('::')) throw unsupported(`the selector in [${pattern}]`);
    const [, minus, prefix, rest = pattern] = /^(-?)([^:<]+):(.*)$/s.exec(pattern) ?? [];
    const names = prefix ? remotes.filter(glob(prefix)) : [''];
    if (names.length === 0 && !prefix?.includes('*')) {
      throw new EsError(404, 'no_such_remote_cluster_exception', `no such remote cluster: [${prefix}]`);
    }
    for (const name of names) {
      if (minus && rest === '*') groups.delete(name);
      else groups.set(name, [...(groups.get(name) ?? []), (minus ?? '') + rest]);
    }
  }
  return groups;
}

/** Resolves patterns that may name remotes. A remote that fails is skipped, unless its settings forbid that. */
export function resolve(cluster: Cluster, patterns: string[], options: ResolveOptions = {}): Target[] {
  const { remotes } = cluster;
  return [...splitByCluster(patterns, [...remotes.keys()])].map(([name, own]) => {
    const remote = remotes.get(name);
    if (!remote) return resolveLocal(cluster, own, options);
    try {
      if (!remote.cluster)
        throw new EsError(500, 'connect_transport_exception', `Unable to connect to [${name}]`);
      return { ...resolveLocal(remote.cluster, own, options), remote: name };
    } catch (failure) {
      if (!remote.skipUnavailable || !(failure instanceof EsError) || failure.status === 400) throw failure;
      return { remote: name, patterns: own, resources: [], indices: [], failure };
    }
  });
}

export const qualify = (remote: string, name: string) => (remote ? `${remote}:${name}` : name);

export const indicesOf = (targets: Target[]) => targets.flatMap(({ indices }) => indices);

/** The `_clusters` section of a response. */
export function describeClusters(targets: Target[]): JsonObject {
  const skipped = targets.filter(({ failure }) => failure).length;
  const details = targets.map(({ remote, patterns, indices, failure }) => [
    remote || '(local)',
    {
      status: failure ? 'skipped' : 'successful',
      indices: patterns.join(),
      _shards: shardsOf(indices),
      failures: failure && [{ shard: -1, index: null, reason: failure.summary }],
    },
  ]);
  const counts = {
    total: targets.length,
    successful: targets.length - skipped,
    running: 0,
    skipped,
    partial: 0,
    failed: 0,
  };
  return { ...counts, details: Object.fromEntries(details) };
}

export const shardsOf = ({ length }: Index[]) => ({
  total: length,
  successful: length,
  skipped: 0,
  failed: 0,
});
