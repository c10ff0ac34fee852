import * as z from 'zod';
import { PlatformError } from '../../core/errors.ts';
import type { DataAccess } from '../../tools/data-access.ts';
import type { Table } from '../../tools/result.ts';
import { defineTool, type ToolContext } from '../../tools/tool.ts';
import { all, any, contains, is } from '../conditions.ts';
import {
  anomalies,
  type Background,
  profileHistory,
  readBackground,
  riskScoreInputs,
  VULNERABILITIES,
} from '../entities/background.ts';
import {
  ENTITY_TYPES,
  ID,
  interval,
  NAME,
  openEntities,
  SUMMARY,
  TYPE,
  withColumns,
} from '../entities/store.ts';
import { rowsOf, type Source, tableResult } from '../source.ts';

const MOST_MATCHES = 5;
const NAMES = [NAME, 'user.full_name', 'host.name'];
const PROFILE = [
  ...SUMMARY,
  ...['entity.attributes.*', 'entity.behaviors.*', 'entity.relationships.*'],
  ...['host.name', 'host.ip', 'host.os.name', 'user.name', 'user.full_name', 'user.email', 'user.roles'],
];

/** Tries ever looser readings of the text, and stops at the first that finds anything. */
async function lookUp(
  entities: Source,
  text: string,
  type?: string,
): Promise<{ table: Table; note?: string }> {
  const prefixed = (type ? [type] : ENTITY_TYPES).map((prefix) => `${prefix}:${text}`);
  const note = 'No entity has exactly this id or name. These only contain it.';
  const readings = [
    { where: is(ID, text, ...prefixed) },
    { where: any(...NAMES.map((field) => is(field, text))) },
    { where: contains(ID, text), note },
    { where: any(...NAMES.map((field) => contains(field, text))), note },
  ];
  const steps = [entities.has(ID) && `SORT ${ID}`, `KEEP ${entities.columns(PROFILE).join(', ') || '*'}`];
  const ofType = type !== undefined && entities.has(TYPE) && is(TYPE, type);
  let notes: string[] = [];
  for (const { where, note } of readings) {
    const table = await entities.read({ where: all(where, ofType), steps, limit: MOST_MATCHES });
    if (table.values.length > 0) return { table, note };
    notes = table.notes ?? [];
  }
  const message = `No ${type ?? 'entity'} has "${text}" in its id or name. Use security.search_entities to list them.`;
  throw new PlatformError('notFound', [message, ...notes].join(' '));
}

function backgroundsFor(
  data: DataAccess,
  context: ToolContext,
  { date, interval }: { date?: string; interval?: string },
): Background[] {
  const { spaceId } = context;
  if (date) {
    const day = data.period({ from: date, to: date }, context.now()).from.slice(0, 10);
    return [profileHistory(spaceId, data.period({ from: day, to: day }, context.now()), 1)];
  }
  const period = data.period({ from: `now-${interval ?? '30d'}`, to: 'now' }, context.now());
  const history = interval ? [profileHistory(spaceId, period)] : [];
  return [riskScoreInputs(context), anomalies(period), VULNERABILITIES, ...history];
}

export const getEntity = (data: DataAccess) =>
  defineTool({
    id: 'security.get_entity',
    description:
      'Get the profile of one host, user or service, with the alerts behind its risk score, its anomalies and its vulnerabilities.',
    input: data.argumentsOf(() => ({
      entityId: z.string().trim().min(1).max(512).describe('An id, a name, or part of one'),
      entityType: z.enum(ENTITY_TYPES).optional(),
      interval: interval().optional().describe('Adds its history over this period, such as 30d'),
      date: z.string().max(64).optional().describe("Adds only this UTC day's snapshot"),
    })),
    readOnly: true,
    async run({ entityId, entityType, ...when }, context) {
      const backgrounds = backgroundsFor(data, context, when);
      const { table, note } = await lookUp(await openEntities(data, context), entityId, entityType);
      const entities = rowsOf(table).map((row) => {
        const id = String(row[ID] ?? '');
        return { id, name: String(row[NAME] ?? id), type: String(row[TYPE] ?? id.split(':')[0]) };
      });
      const found = await Promise.all(backgrounds.map((one) => readBackground(data, context, one, entities)));
      const profiles = withColumns(
        table,
        backgrounds.map(({ column }) => ({ name: column, type: 'keyword' })),
        entities.map((_, row) => found.map(({ cells }) => cells[row] ?? null)),
      );
      return tableResult(profiles, note, ...found.flatMap(({ notes }) => notes));
    },
  });
