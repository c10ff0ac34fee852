import { errorResult, unknownOutcome, withIds } from '../tools/result.ts';
import type { Child, ConversationEvent, Outcome } from './events.ts';
import type { Conversation, ConversationState, RunningChild } from './state.ts';

export function asChild({
  executionId,
  conversationId,
  agentId,
  callId,
  background,
  description,
  name,
}: RunningChild): Child {
  return { executionId, conversationId, agentId, callId, background, description, name };
}

/** The events that end the open round early and leave nothing dangling: each call gets a result, each child a stop. */
export function interruption({ round, children }: ConversationState, outcome: Outcome): ConversationEvent[] {
  if (!round) return [];
  const cause = `The round ${outcome.type === 'cancelled' ? 'was cancelled' : 'failed'} before this finished.`;
  const unfinished = round.calls.filter(({ result }) => !result);

  // A background child outlives a failure, unless its call never finished and it may not have started.
  const abandoned = children
    .filter((child) => child.roundId === round.id && !child.result)
    .filter((child) => outcome.type === 'cancelled' || unfinished.some(({ id }) => id === child.callId))
    .map(asChild);

  return [
    ...abandoned.map(
      (child): ConversationEvent => ({
        type: 'child_finished',
        child,
        result: { status: 'aborted', error: cause },
      }),
    ),
    ...unfinished.map(({ id, started, waitsUntil }): ConversationEvent => {
      // A workflow that the call began may have written by now.
      const result = started === 'write' || waitsUntil ? unknownOutcome(cause) : errorResult(cause);
      return { type: 'call_finished', callId: id, results: withIds([result]), interrupted: true };
    }),
    { type: 'round_ended', outcome, abandoned: abandoned.length > 0 ? abandoned : undefined },
  ];
}

/** Tells a conversation of those writes with an unknown outcome that it has not heard of. */
export function unknownTo(
  { unknownWrites }: ConversationState,
  writes: readonly string[] = [],
): ConversationEvent[] {
  const fingerprints = writes.filter((write) => !unknownWrites.includes(write));
  return fingerprints.length > 0 ? [{ type: 'writes_unknown', fingerprints }] : [];
}

export const knowsRound = ({ rounds, queue, withdrawn }: ConversationState, roundId: string) =>
  withdrawn.includes(roundId) || [rounds, queue].some((list) => list.some(({ id }) => id === roundId));

/**
 * Ends one round wherever it stands, which fences its runner, and says whether it was still to end.
 * Written even to an empty journal, so that a late start finds it.
 */
export async function withdrawRound(conversation: Conversation, roundId: string): Promise<boolean> {
  const entry = await conversation.append((state) => {
    if (state.round?.id === roundId)
      return { events: interruption(state, { type: 'cancelled' }), followUp: true };
    const over = knowsRound({ ...state, queue: [] }, roundId);
    return over ? undefined : { events: [{ type: 'round_withdrawn', roundId }], followUp: true };
  });
  return entry !== undefined;
}
