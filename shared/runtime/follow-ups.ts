import { CATALOG, catalogStore } from '../catalog/catalog.ts';
import { Conversations } from '../conversations/conversations.ts';
import type { Conversation, Stop } from '../conversations/state.ts';
import { lazy } from '../core/lazy.ts';
import type { Telemetry } from '../core/telemetry.ts';
import type { Caller } from '../identity/caller.ts';
import { locate, Tenant } from '../identity/tenant.ts';
import { Journal } from '../journal/journal.ts';
import type { Store } from '../journal/store.ts';
import { reportToParent, stopAbandoned } from '../subagents/follow-ups.ts';
import { leaveSeat } from '../usage/admission.ts';
import { recordStop } from '../usage/meter.ts';
import { announce } from '../webhooks/announce.ts';
import { cancelRunsOf, reportToRun } from '../workflows/report.ts';
import { Runs } from '../workflows/run/runs.ts';
import type { Platform } from './platform.ts';

/** A space's conversations, with all that follows when one of their rounds stops. */
export function conversationsOf(
  { platform, log, caller }: { platform: Platform; log: Telemetry; caller?: Caller },
  space: Store,
  known = caller?.tenant,
): Conversations {
  const where = locate(space.path);
  const openTenant = lazy(async () => known ?? Tenant.open(platform, where.tenant));

  async function account(conversation: Conversation, stop: Stop, isOwn: boolean): Promise<void> {
    const tenant = await openTenant();
    const live = where.space && tenant.liveSpace(where.space);
    await Promise.all([
      leaveSeat(tenant, conversation, stop),
      live && recordStop(tenant, space, conversation, stop, isOwn),
      live && !conversation.state.details?.runId && announce(tenant, live, conversation, stop),
      live && stop.after && startHooks(conversation, stop),
    ]);
  }

  async function startHooks(conversation: Conversation, stop: Stop): Promise<void> {
    const [{ startPostExecution }, { state: catalog }] = await Promise.all([
      import('../workflows/hooks.ts'),
      Journal.open(catalogStore(space), CATALOG),
    ]);
    await startPostExecution({ runs, catalog }, conversation, stop, log);
  }

  async function stopWorkOf(stop: Stop): Promise<void> {
    await Promise.all([stopAbandoned(conversations, stop), cancelRunsOf(runs, stop)]);
  }

  async function afterStop(conversation: Conversation, stop: Stop, isOwn: boolean): Promise<void> {
    // First, so that a parent that goes on finds its child's tokens charged.
    await account(conversation, stop, isOwn);
    await Promise.all([
      reportToParent(conversations, conversation, stop),
      reportToRun(runs, conversation, stop),
      stopWorkOf(stop),
    ]);
    logStop(log, conversation, stop);
  }

  const conversations = new Conversations(space, { afterStop, stopWorkOf }, known?.config.retention_days);
  const runs = new Runs(conversations);
  return conversations;
}

function logStop(log: Telemetry, { state }: Conversation, { roundId, outcome, round, at }: Stop): void {
  const fields = {
    conversation_id: state.details?.id,
    round_id: roundId,
    agent_id: round?.agentId,
    outcome: outcome.type,
  };
  if (!round || outcome.type === 'paused') {
    log.info('round stopped', fields);
    return;
  }
  const failure = outcome.type === 'failed' ? outcome.error.code : undefined;
  log.info(
    'round ended',
    { ...fields, failure },
    {
      [failure ? 'RoundsFailed' : 'RoundsCompleted']: 1,
      RoundDuration: at - round.startedAt,
      ModelCalls: round.usage.calls,
      InputTokens: round.usage.inputTokens,
      OutputTokens: round.usage.outputTokens,
    },
  );
}
