import * as z from 'zod';
import type { DataAccess } from '../../tools/data-access.ts';
import { defineTool } from '../../tools/tool.ts';
import { fromOrigin, limit, minutesIn, originArguments, periodArguments, periodOf } from '../arguments.ts';
import { Dataset } from '../dataset.ts';
import { allOf, within } from '../filters.ts';
import { report } from '../report.ts';
import { MEASURES, OUTBOUND, summarizeSpans } from '../spans.ts';

export const getDownstreamDependencies = (data: DataAccess) =>
  defineTool({
    id: 'observability.get_downstream_dependencies',
    description:
      'List the services, databases and queues that a service calls, with the failure rate (0 to 1) and latency of those calls.',
    input: data.argumentsOf(() => ({
      ...periodArguments(),
      ...originArguments(),
      serviceName: z.string().min(1).max(1_024),
      limit: limit(50),
    })),
    readOnly: true,
    async run(args, context) {
      const period = periodOf(data, context, args);
      const traces = (await Dataset.open(data, context, 'traces')).requiring('namedDestination', 'peer');
      const table = await summarizeSpans(traces, {
        role: OUTBOUND,
        filter: allOf(within(period), fromOrigin(traces, args)),
        groups: { dependency: traces.text('namedDestination', 'peer') },
        minutes: minutesIn(period),
        order: MEASURES.failureRate,
        limit: args.limit,
      });
      return report(traces, table, `Calls made by ${JSON.stringify(args.serviceName)}`, period);
    },
  });
