import * as z from 'zod';
import type { DataAccess } from '../../tools/data-access.ts';
import type { Table } from '../../tools/result.ts';
import { defineTool } from '../../tools/tool.ts';
import { fromOrigin, limit, originArguments, periodArguments, periodOf } from '../arguments.ts';
import { assignments, Dataset, esql, known } from '../dataset.ts';
import { allOf, type Filter, mentioning, noneOf, present, within } from '../filters.ts';
import { troubleLogs } from '../log-levels.ts';
import { titled } from '../report.ts';

const MOST_READ = 200_000;
const LONGEST_MESSAGE = 200;
/** A word with a digit in it: a number, id, address or time. CATEGORIZE would need a paid licence. */
const VARIABLE = '[A-Za-z0-9_.:-]*[0-9][A-Za-z0-9_.:-]*';

/** One in how many milliseconds to read. It shares no factor with 60, so that logs on a schedule are not favoured. */
function strideFor(total: number): number {
  let stride = Math.max(1, Math.ceil(total / MOST_READ));
  while ([2, 3, 5].some((factor) => stride % factor === 0)) stride++;
  return stride;
}

async function categorize(
  logs: Dataset,
  filter: Filter,
  rows: number,
): Promise<{ table: Table; remark?: string }> {
  const total = Number((await logs.read(filter, ['STATS total = COUNT(*)'], 1)).values[0]?.[0]);
  const stride = strideFor(total);
  const measures = {
    count: `COUNT(*) * ${stride}`,
    first_seen: esql`MIN(${logs.date()})`,
    last_seen: esql`MAX(${logs.date()})`,
    services: esql`VALUES(${logs.text('service')})`,
    example: 'MAX(line)',
  };
  const steps = [
    stride > 1 ? `WHERE TO_LONG(${logs.date()}) % ${stride} == 0` : undefined,
    `EVAL line = LEFT(MV_FIRST(${logs.text('message')}), ${LONGEST_MESSAGE})`,
    `STATS ${assignments(measures)} BY pattern = REPLACE(line, "${VARIABLE}", "*")`,
    'SORT count DESC, pattern',
    `KEEP pattern, ${known(measures).join(', ')}`,
  ];
  const remark = `Estimated from 1 in ${stride} of ${total} logs, so rare patterns may be missing. Narrow the search for exact counts.`;
  return { table: await logs.read(filter, steps, rows), remark: stride > 1 ? remark : undefined };
}

export const getLogCategories = (data: DataAccess) =>
  defineTool({
    id: 'observability.get_log_categories',
    description:
      'Group log messages into patterns and count them. Warnings and errors are listed apart from the rest.',
    input: data.argumentsOf(() => ({
      ...periodArguments(),
      ...originArguments(),
      words: z.string().max(1_024).optional().describe('Only messages with all of these'),
      limit: limit(15),
    })),
    readOnly: true,
    async run(args, context) {
      const period = periodOf(data, context, args);
      const logs = (await Dataset.open(data, context, 'logs')).requiring('message');
      const words = args.words ? mentioning(args.words) : undefined;
      const filter = allOf(within(period), present('message'), fromOrigin(logs, args), words);
      const [trouble, rest] = await Promise.all([
        categorize(logs, allOf(filter, troubleLogs(logs)), args.limit),
        categorize(logs, allOf(filter, noneOf(troubleLogs(logs))), args.limit),
      ]);
      const isEmpty = trouble.table.values.length + rest.table.values.length === 0;
      return [
        titled(trouble.table, 'Warnings and errors', period, trouble.remark),
        titled(rest.table, 'Other logs', period, isEmpty ? await logs.newestNote() : rest.remark),
      ];
    },
  });
