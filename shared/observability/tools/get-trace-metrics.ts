import * as z from 'zod';
import type { DataAccess } from '../../tools/data-access.ts';
import { defineTool } from '../../tools/tool.ts';
import {
  fromOrigin,
  limit,
  minutesIn,
  name,
  originArguments,
  periodArguments,
  periodOf,
  stepMinutes,
} from '../arguments.ts';
import { Dataset } from '../dataset.ts';
import { allOf, within } from '../filters.ts';
import { report } from '../report.ts';
import { INBOUND, MEASURES, summarizeSpans } from '../spans.ts';

const TIME_STEPS = 30;

export const getTraceMetrics = (data: DataAccess) =>
  defineTool({
    id: 'observability.get_trace_metrics',
    description:
      'Throughput, failure rate (0 to 1) and latency of the requests that services handled. Group by time to see when a change began.',
    input: data.argumentsOf(() => ({
      ...periodArguments(),
      ...originArguments(),
      transactionName: name(),
      groupBy: z
        .enum(['service', 'transaction', 'host', 'environment', 'version', 'time'])
        .default('service'),
      sortBy: z.enum(['failureRate', 'latency', 'throughput']).default('failureRate'),
      limit: limit(50),
    })),
    readOnly: true,
    async run(args, context) {
      const { groupBy } = args;
      const period = periodOf(data, context, args);
      const traces = (await Dataset.open(data, context, 'traces')).requiring(groupBy);
      const step = stepMinutes(period, TIME_STEPS);
      const grouping =
        groupBy === 'time'
          ? { groups: { time: `DATE_TRUNC(${step} minutes, ${traces.date()})` } }
          : {
              // Names and versions mean little apart from their service.
              groups: {
                service: ['transaction', 'version'].includes(groupBy) ? traces.text('service') : undefined,
                [groupBy]: traces.text(groupBy),
              },
              minutes: minutesIn(period),
              order: MEASURES[args.sortBy],
            };
      const table = await summarizeSpans(traces, {
        ...grouping,
        role: INBOUND,
        filter: allOf(
          within(period),
          fromOrigin(traces, args),
          traces.is('transaction', args.transactionName),
        ),
        limit: args.limit,
      });
      return report(traces, table, `Requests by ${groupBy === 'time' ? `${step} minutes` : groupBy}`, period);
    },
  });
