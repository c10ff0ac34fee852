import { requireAgent } from '../catalog/agent-lookup.ts';
import { matcher } from '../catalog/filter.ts';
import { canRead, conversationNotFound } from '../conversations/access.ts';
import type { DetailChanges, Details } from '../conversations/events.ts';
import { MARKS } from '../conversations/fold-marks.ts';
import { type Summary, summariesIn } from '../conversations/list-row.ts';
import { listSummaries, RANGES, summaryRows } from '../conversations/listing.ts';
import { type Conversation, idOf } from '../conversations/state.ts';
import { mapLimited } from '../core/concurrency.ts';
import { PlatformError, toFailure } from '../core/errors.ts';
import { findMarked, removeMarks } from '../journal/marks.ts';
import type { Store } from '../journal/store.ts';
import type { Scope } from './scope.ts';

export async function createConversation(
  scope: Scope,
  details: Omit<Details, 'owner'>,
): Promise<Conversation> {
  requireAgent(scope, details.agentId);
  const conversation = await scope.openConversation(details.id);
  await conversation.append((state) => {
    if (state.details || conversation.head.deleted) {
      throw new PlatformError('conflict', `Conversation ${details.id} already exists, or did. Use a new id.`);
    }
    return {
      events: [{ type: 'created', details: { ...details, owner: scope.actor.user } }],
      followUp: true,
    };
  });
  await scope.conversations.settle(conversation);
  return conversation;
}

export async function changeDetails(
  scope: Scope,
  conversation: Conversation,
  change: (before: Details) => DetailChanges,
): Promise<void> {
  if (scope.conversations.hasExpired(conversation.state)) throw conversationNotFound(idOf(conversation));
  const { marks } = conversation.state;
  await conversation.append(() => ({
    events: [{ type: 'details_changed', changes: change(scope.detailsOf(conversation, 'owner')) }],
    followUp: true,
  }));
  const { store, head, state } = conversation;
  const kept = new Set(state.marks);
  await removeMarks(
    store,
    head.slot,
    marks.filter((mark) => !kept.has(mark)),
  );
  await scope.conversations.settle(conversation);
}

/** Deletes those that are the caller's own. The rest look as if they did not exist. */
export function deleteConversations(scope: Scope, ids: readonly string[]) {
  return mapLimited([...new Set(ids)], 16, async (id) => {
    try {
      await scope.conversations.bury(await scope.conversation(id, 'owner'));
      return { id };
    } catch (error) {
      if (!(error instanceof PlatformError)) scope.log.error('conversation not deleted', error);
      return { id, failure: toFailure(error) };
    }
  });
}

export interface ConversationFilter {
  agentId?: string;
  pinned?: boolean;
  search?: string;
}

async function listPinned(space: Store, ownerId: string): Promise<Summary[]> {
  const marked = await findMarked(space, `${MARKS.pinned(ownerId)}/`);
  const rows = await mapLimited(marked, 16, ({ id }) => summaryRows(space).get(RANGES.owned(ownerId) + id));
  return summariesIn(rows.filter((row) => row !== undefined));
}

/** What the caller can read, most recently changed first. */
export async function listConversations(
  scope: Scope,
  { agentId, pinned, search }: ConversationFilter,
): Promise<Summary[]> {
  const { space } = scope.conversations;
  const { id } = scope.actor.user;
  const [owned, shared] = await Promise.all([
    pinned ? listPinned(space, id) : listSummaries(space, RANGES.owned(id)),
    listSummaries(space, RANGES.shared()),
  ]);
  const matches = matcher({ search });
  return [...owned, ...shared.filter(({ owner }) => owner.id !== id)]
    .filter(
      (it) =>
        (agentId ?? it.agentId) === it.agentId && (pinned === undefined || pinned === Boolean(it.pinned)),
    )
    .filter((it) => canRead(scope, it) && matches([it.title ?? '']))
    .sort((a, b) => b.updatedAt - a.updatedAt);
}
