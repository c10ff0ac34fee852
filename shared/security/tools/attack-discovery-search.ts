import * as z from 'zod';
import { badRequest } from '../../core/errors.ts';
import { resolveSources } from '../../elasticsearch/indices.ts';
import type { DataAccess } from '../../tools/data-access.ts';
import { defineTool, type ToolContext } from '../../tools/tool.ts';
import { all, during, is } from '../conditions.ts';
import { absent, Source, tableResult } from '../source.ts';

const WHAT = 'attack discoveries';
const ALERT_ID = /^[\w.:-]+$/;
const ALERT_IDS = 'kibana.alert.attack_discovery.alert_ids';
const COLUMNS = [
  ...['@timestamp', 'kibana.alert.attack_discovery.title', 'kibana.alert.severity'],
  ...['kibana.alert.workflow_status', 'kibana.alert.case_ids', ALERT_IDS],
];

/** A bare wildcard after the space `red` would also read the space `red-team`. */
async function indicesOfSpace({ cluster, spaceId, signal }: ToolContext): Promise<string> {
  const names = ['', '.adhoc'].map((kind) => `${kind}.alerts-security.attack.discovery.alerts-${spaceId}`);
  const found = await resolveSources(await cluster(), names.map((name) => `${name}*`).join(), signal);
  const own = found.filter(({ name }) => names.includes(name) || names.includes(name.replace(/-\d{6}$/, '')));
  if (own.length === 0) throw absent(WHAT, names.join());
  return own.map(({ name }) => name).join();
}

export const attackDiscoverySearch = (data: DataAccess) =>
  defineTool({
    id: 'security.attack_discovery_search',
    description: 'Find the attack discoveries of the last 7 days that include any of these alerts.',
    input: data.argumentsOf(() => ({
      alertIds: z.array(z.string().max(512)).min(1).max(1_000).describe('_id values of alerts'),
    })),
    readOnly: true,
    async run({ alertIds }, context) {
      const ids = alertIds.filter((id) => ALERT_ID.test(id));
      if (ids.length === 0) {
        throw badRequest('None of these is an alert id. Give _id values: letters, digits and _ . : - only.');
      }
      const source = (await Source.open(data, context, await indicesOfSpace(context))).required(WHAT);
      const period = data.period({ from: 'now-7d', to: 'now' }, context.now());
      const table = await source.read({
        where: all(during(period), is(ALERT_IDS, ...ids)),
        metadata: '_id',
        steps: [
          source.has('@timestamp') && 'SORT @timestamp DESC',
          `KEEP ${['_id', ...source.columns(COLUMNS)].join(', ')}`,
        ],
        limit: 10,
      });
      const dropped = alertIds.length - ids.length;
      return tableResult(
        { ...table, time_range: period },
        table.values.length === 0 && 'No attack discovery of the last 7 days includes these alerts.',
        dropped > 0 && `${dropped} of the values cannot be alert ids and were left out.`,
      );
    },
  });
