import { PlatformError } from '../../core/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../../core/json.ts';
import { tierFilter } from '../../elasticsearch/frozen.ts';
import { searchDocuments } from '../../elasticsearch/search.ts';
import type { DataAccess } from '../../tools/data-access.ts';
import type { TimeRange } from '../../tools/result.ts';
import type { ToolContext } from '../../tools/tool.ts';
import { all, any, between, type Condition, during, is } from '../conditions.ts';
import { rowsOf, Source } from '../source.ts';
import { historyPattern, ID, STANDING } from './store.ts';

const MOST_SNAPSHOTS = 100;
const MOST_FINDINGS = 10;
const ANOMALY_COLUMNS = [
  'timestamp',
  'job_id',
  'record_score',
  'function',
  'field_name',
  'actual',
  'typical',
];
const VULNERABILITY_COLUMNS = [
  'vulnerability.id',
  'vulnerability.severity',
  'vulnerability.score.base',
  'package.name',
];

export type Entity = { id: string; name: string; type: string };
type Finding = { value: Json; notes?: string[] };

/** One more thing that can be known about an entity, from indices of its own. */
export interface Background {
  column: string;
  pattern: string;
  find(source: Source, entity: Entity): Promise<Finding>;
}

async function topRows(source: Source, where: Condition, columns: string[], by: string, limit: number) {
  const [kept, [order]] = [source.columns(columns), source.columns([by])];
  if (kept.length === 0) return { value: [] };
  const steps = [order && `SORT ${order} DESC NULLS LAST`, `KEEP ${kept.join(', ')}`];
  const table = await source.read({ where, steps, limit });
  return { value: rowsOf(table), notes: table.notes };
}

/** A document may spell a path with nested objects, dotted keys, or both. */
function valueAt(value: unknown, path: string): Json | undefined {
  if (!isJsonObject(value)) return undefined;
  const within = Object.keys(value).filter((key) => path.startsWith(`${key}.`));
  return value[path] ?? within.map((key) => valueAt(value[key], path.slice(key.length + 1))).find(Boolean);
}

export const riskScoreInputs = ({ spaceId, cluster, signal }: ToolContext): Background => ({
  column: 'risk_score_inputs',
  pattern: `risk-score.risk-score-${spaceId}`,
  // The inputs are a list of objects, which ES|QL would pull apart.
  async find(source, { id, name, type }) {
    const where = any(is(`${type}.name`, id, name), is(`${type}.risk.id_value`, id, name));
    const body: JsonObject = {
      query: tierFilter(false, source.filter(where)),
      sort: [{ '@timestamp': { order: 'desc', unmapped_type: 'date' } }],
      size: 1,
    };
    const { hits, notes } = await searchDocuments(await cluster(), source.pattern, { body, signal });
    return { value: valueAt(hits[0]?._source, `${type}.risk.inputs`) ?? [], notes };
  },
});

export const anomalies = ({ from, to }: TimeRange): Background => ({
  column: 'anomalies',
  pattern: '.ml-anomalies-*',
  find(source, { name, type }) {
    const where = all(is('result_type', 'record'), is(`${type}.name`, name), between('timestamp', from, to));
    return topRows(source, where, ANOMALY_COLUMNS, 'record_score', MOST_FINDINGS);
  },
});

export const VULNERABILITIES: Background = {
  column: 'vulnerabilities',
  pattern: 'security_solution-*.vulnerability_latest*,logs-cloud_security_posture.vulnerabilities_latest-*',
  find: async (source, { name, type }) =>
    type === 'host'
      ? topRows(
          source,
          is('host.name', name),
          VULNERABILITY_COLUMNS,
          'vulnerability.score.base',
          MOST_FINDINGS,
        )
      : { value: [] },
};

export const profileHistory = (spaceId: string, period: TimeRange, limit = MOST_SNAPSHOTS): Background => ({
  column: 'profile_history',
  pattern: historyPattern(spaceId),
  find: (source, { id }) =>
    topRows(source, all(is(ID, id), during(period)), ['@timestamp', ...STANDING], '@timestamp', limit),
});

/** JSON text for each entity. What cannot be read is null, so that it is never taken for "none". */
export async function readBackground(
  data: DataAccess,
  context: ToolContext,
  { column, pattern, find }: Background,
  entities: Entity[],
): Promise<{ cells: (string | null)[]; notes: string[] }> {
  try {
    const source = (await Source.open(data, context, pattern)).required('records');
    const findings = await Promise.all(entities.map((entity) => find(source, entity)));
    return {
      cells: findings.map(({ value }) => JSON.stringify(value)),
      notes: findings.flatMap(({ notes = [] }) => notes.map((note) => `${column}: ${note}`)),
    };
  } catch (error) {
    if (!(error instanceof PlatformError)) throw error;
    return { cells: entities.map(() => null), notes: [`${column} is unknown. ${error.message}`] };
  }
}
