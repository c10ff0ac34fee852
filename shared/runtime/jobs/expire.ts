import * as z from 'zod';
import { summariesIn } from '../../conversations/list-row.ts';
import { RANGES, summaryRows } from '../../conversations/listing.ts';
import { DAY, HOUR } from '../../core/clock.ts';
import { shortId } from '../../core/ids.ts';
import { locate, spaceStore, Tenant, tenantStore } from '../../identity/tenant.ts';
import type { Store } from '../../journal/store.ts';
import { LAST_KEY } from '../../journal/table.ts';
import { RUN_RANGES } from '../../workflows/run/listing.ts';
import { Runs } from '../../workflows/run/runs.ts';
import { conversationsOf } from '../follow-ups.ts';
import { batcher, type Job, runAt } from './job.ts';

/** Each sweep queues the next. Only one token gets each turn, so duplicates and restarts merge into one chain. */
const Sweep = z.object({ turn: z.number(), token: z.string() });

const KEY = 'retention';
const turns = (tenant: Store) => tenant.rows<string>('quotas');
const sweepAfter = (turn: number) => ({ type: 'expire', turn: turn + 1, token: shortId(12) });

/** Sweeps now, in place of the sweep that was due later. */
export async function restartRetention(tenant: Store): Promise<void> {
  await tenant.send('work', sweepAfter((await turns(tenant).get(KEY))?.version ?? 0));
}

/** Deletes a tenant's conversations and workflow runs that have been idle for too long, and comes back when the next will have. */
export const expire: Job = async (invocation, message) => {
  const { platform } = invocation;
  const { turn, token } = Sweep.parse(message);
  const ref = locate(message.path).tenant;
  const rows = turns(tenantStore(platform.root, ref));
  const isOurs = (await rows.putNewer(KEY, turn, token)) || (await rows.get(KEY))?.value === token;
  if (!isOurs) return;
  const tenant = await Tenant.open(platform, ref);
  if (!tenant.exists) return rows.delete(KEY);
  const days = tenant.config.retention_days;
  if (days === undefined) return;

  const inBatches = batcher(invocation);
  let oldestKept = platform.now();
  for (const space of tenant.spaces) {
    const conversations = conversationsOf(invocation, spaceStore(tenant.store, space), tenant);
    // Subagents' conversations go with their parents.
    for await (const page of summaryRows(conversations.space).pages(
      RANGES.owned(),
      RANGES.owned() + LAST_KEY,
    )) {
      const { expired = [], kept = [] } = Object.groupBy(summariesIn(page), (it) =>
        conversations.hasExpired(it) ? 'expired' : 'kept',
      );
      oldestKept = kept.reduce((oldest, { updatedAt }) => Math.min(oldest, updatedAt), oldestKept);
      await inBatches(expired, async ({ id }) => {
        const conversation = await conversations.open(id);
        // A row can lag behind a round that has just begun.
        if (conversations.hasExpired(conversation.state)) await conversations.bury(conversation);
      });
    }
    const runs = new Runs(conversations);
    for await (const page of runs.pages(RUN_RANGES.all)) {
      const { expired = [], kept = [] } = Object.groupBy(page, (it) =>
        runs.hasExpired(it) ? 'expired' : 'kept',
      );
      oldestKept = kept.reduce((oldest, { finishedAt = oldest }) => Math.min(oldest, finishedAt), oldestKept);
      await inBatches(expired, async ({ id }) => runs.bury(await runs.open(id)));
    }
  }
  const dueAt = Math.max(oldestKept + days * DAY, platform.now() + HOUR);
  await runAt(invocation, { ...sweepAfter(turn), path: message.path }, dueAt);
};
