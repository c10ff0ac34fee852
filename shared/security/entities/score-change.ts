import type { DataAccess } from '../../tools/data-access.ts';
import type { Table, TimeRange } from '../../tools/result.ts';
import type { ToolContext } from '../../tools/tool.ts';
import { all, any, type Condition, during, exists, is, not, startsWith } from '../conditions.ts';
import { rowsOf, Source } from '../source.ts';
import { HISTORY_PREFIX, historyPattern, ID, SCORE, SUMMARY, withColumns } from './store.ts';

const ISO_LENGTH = '2000-01-01T00:00:00.000Z'.length;
const IS_SNAPSHOT = startsWith('_index', HISTORY_PREFIX);

interface Ranking {
  entities: Source;
  /** Judged by what an entity is now, not by what it was. */
  where: Condition;
  period: TimeRange;
  limit: number;
}

/** Entities by how far their score has risen since their first snapshot in the period. */
export async function rankByScoreChange(
  data: DataAccess,
  context: ToolContext,
  { entities, where, period, limit }: Ranking,
): Promise<Table> {
  const history = historyPattern(context.spaceId);
  const [snapshots, both] = await Promise.all([
    Source.open(data, context, history),
    Source.open(data, context, `${entities.pattern},${history}`),
  ]);
  snapshots.required('entity snapshots');
  const changes = await both.read({
    where: all(exists(SCORE), any(all(IS_SNAPSHOT, during(period)), all(not(IS_SNAPSHOT), where))),
    metadata: '_index',
    steps: [
      `EVAL past = STARTS_WITH(_index, "${HISTORY_PREFIX}"), score = TO_DOUBLE(${SCORE})`,
      // The least "time, then score" text carries the earliest score, on releases that have no FIRST().
      'EVAL dated = CASE(past, CONCAT(TO_STRING(TO_DATETIME(@timestamp)), TO_STRING(score)))',
      `STATS current = MAX(CASE(NOT past, score)), earliest = MIN(dated) BY id = ${both.text(ID)}`,
      `EVAL earlier = TO_DOUBLE(SUBSTRING(earliest, ${ISO_LENGTH + 1}))`,
      'EVAL change = ROUND(current - earlier, 2), earlier = ROUND(earlier, 2)',
      'WHERE change IS NOT NULL',
      'SORT change DESC, id',
      'KEEP id, earlier, change',
    ],
    limit,
  });
  const ranked = rowsOf(changes);
  const profiles = await entities.read({
    where: is(ID, ...ranked.map(({ id }) => String(id))),
    steps: [`KEEP ${entities.columns(SUMMARY).join(', ')}`],
    limit,
  });
  const byId = new Map(rowsOf(profiles).map((profile, position) => [profile[ID], profiles.values[position]]));
  const found = ranked.filter(({ id }) => byId.has(id));
  return withColumns(
    { ...changes, columns: profiles.columns, values: found.map(({ id }) => byId.get(id) ?? []) },
    ['earlier_risk_score', 'risk_score_change'].map((name) => ({ name, type: 'double' })),
    found.map(({ earlier = null, change = null }) => [earlier, change]),
  );
}
