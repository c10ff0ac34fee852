import * as z from 'zod';
import { HOUR, isoTime } from '../../core/clock.ts';
import { mapLimited } from '../../core/concurrency.ts';
import type { Json } from '../../core/json.ts';
import type { DataAccess } from '../../tools/data-access.ts';
import type { Result } from '../../tools/result.ts';
import { defineTool } from '../../tools/tool.ts';
import { fromOrigin, limit, name, originArguments, periodArguments, periodOf } from '../arguments.ts';
import { assignments, Dataset, esql, known } from '../dataset.ts';
import { allOf, anyOf, mentioning, present, within } from '../filters.ts';
import { errorLogs } from '../log-levels.ts';
import { report, titled } from '../report.ts';

const LINKS = ['traceId', 'requestId', 'sessionId'] as const;
const LONGEST_MESSAGE = 500;

const linkedBy = (logs: Dataset, id: string) => anyOf(...LINKS.map((link) => logs.is(link, id)));

/** Every log with the id, from any service, within an hour of the log that led to it. */
async function sequence(logs: Dataset, [time, id]: (Json | undefined)[], rows: number): Promise<Result> {
  const at = Date.parse(String(time));
  const period = { from: isoTime(at - HOUR), to: isoTime(at + HOUR) };
  const columns = {
    time: logs.date(),
    level: logs.text('level'),
    service: logs.text('service'),
    host: logs.text('host'),
    line: esql`LEFT(MV_FIRST(${logs.text('message')}), ${LONGEST_MESSAGE})`,
  };
  const steps = [`EVAL ${assignments(columns)}`, 'SORT time', `KEEP ${known(columns).join(', ')}, _id`];
  const table = await logs.read(allOf(within(period), linkedBy(logs, String(id))), steps, rows, '_id');
  return titled(table, `Logs that share the id ${JSON.stringify(id)}`, period);
}

export const getCorrelatedLogs = (data: DataAccess) =>
  defineTool({
    id: 'observability.get_correlated_logs',
    description:
      'Show, in order and across services, the logs that share a trace, request or session with a log. By default it starts from the latest errors.',
    input: data.argumentsOf(() => ({
      ...periodArguments(),
      ...originArguments(),
      words: name().describe('Start from messages with all of these'),
      logId: name().describe('Start from the log with this _id'),
      correlationId: name().describe('A trace, request or session id'),
      maxSequences: z.int().min(1).max(20).default(3),
      maxLogsPerSequence: limit(50),
    })),
    readOnly: true,
    async run(args, context) {
      const { words, logId, correlationId } = args;
      const period = periodOf(data, context, args);
      const logs = (await Dataset.open(data, context, 'logs')).requiring(...LINKS);
      const chosen = [
        ...(words ? [mentioning(words)] : []),
        ...(logId ? [{ ids: { values: [logId] } }] : []),
        ...(correlationId ? [linkedBy(logs, correlationId)] : []),
      ];
      const anchors = await logs.read(
        allOf(
          within(period),
          present(...LINKS),
          fromOrigin(logs, args),
          ...(chosen.length > 0 ? chosen : [errorLogs(logs)]),
        ),
        [`STATS time = MAX(${logs.date()}) BY id = ${logs.text(...LINKS)}`, 'SORT time DESC, id'],
        correlationId ? 1 : args.maxSequences,
      );
      const title = `${chosen.length > 0 ? 'Matching' : 'Error'} logs with a trace, request or session id`;
      const [[latest] = []] = anchors.values;
      if (correlationId && latest)
        return [await sequence(logs, [latest, correlationId], args.maxLogsPerSequence)];
      return [
        ...(await report(logs, anchors, title, period)),
        ...(await mapLimited(anchors.values, 4, (anchor) => sequence(logs, anchor, args.maxLogsPerSequence))),
      ];
    },
  });
