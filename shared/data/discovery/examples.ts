import { isJsonObject } from '../../core/json.ts';
import { own } from '../../core/records.ts';
import { clusterCache } from '../../elasticsearch/cache.ts';
import type { Cluster } from '../../elasticsearch/cluster.ts';
import { ifAvailable } from '../../elasticsearch/errors.ts';
import { NOT_FROZEN } from '../../elasticsearch/frozen.ts';
import { searchDocuments } from '../../elasticsearch/search.ts';
import type { Candidate } from './concordance.ts';

/** The values of each field that takes only a few, so that a model spells them as the data does. */
export type Examples = ReadonlyMap<string, string[]>;

const SAMPLE_SIZE = 100;
const MOST_FIELDS = 40;
const MOST_VALUES = 10;
// Documents are untrusted, so only short labels may enter a prompt.
const LABEL = /^[\p{L}\p{N} _.:/&+-]{1,24}$/u;

const cachedExamples = clusterCache<Examples>({ ttl: 300_000, max: 2_000 });

function valuesAt(value: unknown, path: string): unknown[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, path));
  if (path === '') return value === null || value === undefined ? [] : [value];
  if (!isJsonObject(value)) return [];
  const [head = '', ...rest] = path.split('.');
  return Object.hasOwn(value, path) ? valuesAt(value[path], '') : valuesAt(own(value, head), rest.join('.'));
}

/** One small search, with the caller's rights and never on the frozen tier. */
export function examplesOf(
  cluster: Cluster,
  { target, profile }: Candidate,
  signal: AbortSignal,
): Promise<Examples> {
  const paths = profile.fields
    .filter(({ type, nestedIn }) => type === 'keyword' && !nestedIn)
    .slice(0, MOST_FIELDS)
    .map(({ path, multiField }) => (multiField ? path.slice(0, path.lastIndexOf('.')) : path));
  const sample = async (): Promise<Examples> => {
    if (paths.length === 0) return new Map();
    const response = await ifAvailable(
      searchDocuments(cluster, target.name, {
        body: { size: SAMPLE_SIZE, _source: paths, query: NOT_FROZEN, track_total_hits: false },
        timeoutMs: 2_000,
      }),
    );
    const documents = response?.hits.map(({ _source }) => _source) ?? [];
    return new Map(
      paths.flatMap((path) => {
        const values = valuesAt(documents, path).map(String);
        const distinct = [...new Set(values)].sort();
        const isFew = distinct.length <= MOST_VALUES && distinct.length * 3 <= values.length;
        return isFew && values.length > 0 && distinct.every((value) => LABEL.test(value))
          ? [[path, distinct]]
          : [];
      }),
    );
  };
  return cachedExamples(cluster, `${target.name} ${paths.join()}`, sample, signal);
}
