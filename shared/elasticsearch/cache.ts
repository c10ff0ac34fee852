import { LRUCache } from 'lru-cache';
import { untilAborted } from '../core/concurrency.ts';

type Limits<Value> = { ttl: number } & ({ max: number } | { maxSize: number; sizeOf(value: Value): number });

/**
 * A cache of what one credential sees. Concurrent callers share one load, so the load must carry its own
 * deadline; a caller's signal only ends that caller's wait. Failures are not kept.
 */
export function clusterCache<Value extends object>(limits: Limits<Value>) {
  const bound =
    'max' in limits
      ? { max: limits.max }
      : { maxSize: limits.maxSize, sizeCalculation: (value: Value) => limits.sizeOf(value) + 10 };
  const cache = new LRUCache<string, Value, () => Promise<Value>>({
    ...bound,
    ttl: limits.ttl,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context: load }) => load(),
  });
  return (owner: { cacheKey: string }, key: string, load: () => Promise<Value>, signal?: AbortSignal) =>
    untilAborted(cache.forceFetch(JSON.stringify([owner.cacheKey, key]), { context: load }), signal);
}
