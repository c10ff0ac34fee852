import * as z from 'zod';
import { anyGlob } from '../../../../shared/core/glob.ts';
import { isJsonObject, type Json, type JsonObject } from '../../../../shared/core/json.ts';
import { oneOrMany } from '../errors.ts';

const Patterns = oneOrMany(z.string()).default([]);

/** Which parts of `_source` to send; false for none. */
export const SourceFilter = z.union([
  z.boolean().transform((wanted) => wanted && { includes: [], excludes: [] }),
  z.strictObject({ includes: Patterns, excludes: Patterns }),
  Patterns.transform((includes) => ({ includes, excludes: [] })),
]);
export type SourceFilter = false | { includes: string[]; excludes: string[] };

export function filterSource(source: JsonObject, filter: SourceFilter): Json | undefined {
  if (!filter) return undefined;
  const [includes, excludes] = [filter.includes, filter.excludes].map((patterns) =>
    anyGlob(patterns.flatMap((pattern) => [pattern, `${pattern}.*`])),
  );
  const keep = (value: Json | undefined, path: string): Json | undefined => {
    if (path && excludes?.(path)) return undefined;
    const isIncluded = filter.includes.length === 0 || includes?.(path);
    if (Array.isArray(value)) {
      const items = value.map((item) => keep(item, path)).filter((item) => item !== undefined);
      return isIncluded || items.length > 0 ? items : undefined;
    }
    if (!isJsonObject(value)) return isIncluded ? value : undefined;
    const entries = Object.entries(value)
      .map(([name, child]) => [name, keep(child, path ? `${path}.${name}` : name)])
      .filter(([, child]) => child !== undefined);
    return isIncluded || entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return keep(source, '') ?? {};
}
