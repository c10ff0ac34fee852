import { locate, spaceStore, Tenant } from '../../identity/tenant.ts';
import { LoneSpending, recordUsage } from '../../usage/records.ts';
import type { Job } from './job.ts';

/** Records usage again, in case a crash came between the budget and the usage row. */
export const charge: Job = async ({ platform }, message) => {
  const where = locate(message.path);
  const tenant = await Tenant.open(platform, where.tenant);
  const space = where.space && tenant.liveSpace(where.space);
  if (space) await recordUsage(tenant, spaceStore(tenant.store, space), LoneSpending.parse(message));
};
