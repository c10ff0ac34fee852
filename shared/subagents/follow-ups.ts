import type { Conversations } from '../conversations/conversations.ts';
import { asChild, unknownTo } from '../conversations/ending.ts';
import type { ChildResult, ConversationEvent, Outcome } from '../conversations/events.ts';
import type { Conversation, ConversationState, Stop } from '../conversations/state.ts';
import { mapLimited } from '../core/concurrency.ts';

const IN_DOUBT = '\n\n[One of its writes may or may not have taken effect. Check before making it again.]';

function resultOf(outcome: Outcome, { round, unknownWrites = [] }: Stop): ChildResult {
  const doubt = unknownWrites.length > 0 ? IN_DOUBT : '';
  if (outcome.type === 'answered') return { status: 'completed', response: (round?.answer ?? '') + doubt };
  if (outcome.type === 'failed') return { status: 'failed', error: outcome.error.message + doubt };
  return { status: 'aborted', error: `It was cancelled.${doubt}` };
}

/** Only a child that the parent still awaits is heard, so a result lands once. */
function news({ children }: ConversationState, stop: Stop): ConversationEvent[] {
  const { roundId, outcome, slot } = stop;
  const awaited = children.find(({ executionId, result }) => executionId === roundId && !result);
  if (!awaited) return [];
  if (outcome.type !== 'paused')
    return [{ type: 'child_finished', child: asChild(awaited), result: resultOf(outcome, stop) }];
  const isNews = slot > (awaited.pausedAt ?? 0);
  return isNews
    ? [{ type: 'child_prompted', executionId: roundId, prompts: outcome.prompts, pausedAt: slot }]
    : [];
}

/** Appends a child's result or prompt to its parent, and its unknown writes even if it was given up. */
export async function reportToParent(
  conversations: Conversations,
  child: Conversation,
  stop: Stop,
): Promise<void> {
  const parentId = child.state.details?.parentId;
  if (!parentId) return;
  const parent = await conversations.open(parentId);
  await parent.append((state) => {
    const events = [...unknownTo(state, stop.unknownWrites), ...news(state, stop)];
    return events.length > 0 ? { events } : undefined;
  });
}

export async function stopAbandoned(conversations: Conversations, { abandoned = [] }: Stop): Promise<void> {
  // Last first, so that cancelling a named child's task does not start the one queued behind it.
  await mapLimited(abandoned.toReversed(), 16, ({ conversationId, executionId }) =>
    conversations.withdraw(conversationId, executionId),
  );
}
