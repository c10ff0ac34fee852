import * as z from 'zod';
import type { DataAccess } from '../../tools/data-access.ts';
import { defineTool } from '../../tools/tool.ts';
import { fromOrigin, limit, originArguments, periodArguments, periodOf } from '../arguments.ts';
import { assignments, Dataset, known } from '../dataset.ts';
import { allOf, anyOf, noneOf, present, ranging } from '../filters.ts';
import { titled } from '../report.ts';

export const getAlerts = (data: DataAccess) =>
  defineTool({
    id: 'observability.get_alerts',
    description: 'List the Observability alerts that were firing at any time in a period, active ones first.',
    input: data.argumentsOf(() => ({
      ...periodArguments(),
      ...originArguments(),
      status: z.enum(['active', 'recovered']).optional(),
      limit: limit(50),
    })),
    readOnly: true,
    async run(args, context) {
      const period = periodOf(data, context, args);
      const alerts = (await Dataset.open(data, context, 'alerts')).requiring('alertStatus');
      const startedInTime = noneOf(ranging('alertStart', { gt: period.to }));
      const endedAfterStart = anyOf(
        alerts.is('alertStatus', 'active'),
        ranging('alertEnd', { gte: period.from }),
        allOf(noneOf(present('alertEnd')), ranging('time', { gte: period.from })),
      );
      // All spaces share these indices.
      const inSpace = anyOf(alerts.is('alertSpaces', [context.spaceId, '*']), noneOf(present('alertSpaces')));
      const columns = {
        rule: alerts.text('alertRule'),
        status: alerts.text('alertStatus'),
        severity: alerts.text('alertSeverity'),
        started: alerts.date('alertStart') ?? alerts.date(),
        ended: alerts.date('alertEnd'),
        service: alerts.text('service'),
        host: alerts.text('host'),
        reason: alerts.text('alertReason'),
      };
      const table = await alerts.read(
        allOf(
          startedInTime,
          endedAfterStart,
          inSpace,
          alerts.is('alertStatus', args.status),
          fromOrigin(alerts, args),
        ),
        [
          `EVAL ${assignments(columns)}`,
          'SORT status, started DESC',
          `KEEP _id, ${known(columns).join(', ')}`,
        ],
        args.limit,
        '_id',
      );
      return [titled(table, 'Alerts', period)];
    },
  });
