import { randomUUID } from 'node:crypto';
import { type Answers, checkAnswers } from '../approvals/prompts.ts';
import { DEFAULT_AGENT_ID, selectedToolIds } from '../catalog/agent.ts';
import { requireAgent } from '../catalog/agent-lookup.ts';
import { assertSkillsExist, assertToolsExist } from '../catalog/agent-rules.ts';
import { belongsToRun, PRIVATE } from '../conversations/access.ts';
import type { AttachmentInput } from '../conversations/attachment-types.ts';
import { attachToMessage } from '../conversations/attachments.ts';
import type { ConversationEvent, Details, RoundOptions, RoundRequest } from '../conversations/events.ts';
import { distinctPrompts } from '../conversations/fold.ts';
import { RANGES } from '../conversations/listing.ts';
import { type Conversation, type ConversationState, idOf, type OpenRound } from '../conversations/state.ts';
import { badRequest, PlatformError } from '../core/errors.ts';
import { deriveUuid } from '../core/ids.ts';
import type { Principal } from '../identity/caller.ts';
import type { Entry } from '../journal/entry.ts';
import { newRunnerId } from '../journal/runner.ts';
import { appendWithinQuotas } from '../usage/admission.ts';
import type { Scope } from './scope.ts';

/** A message that starts a round, or answers that resume one. */
export interface Turn {
  message?: string;
  attachments?: readonly AttachmentInput[];
  answers?: Answers;
  agentId?: string;
  conversationId?: string;
  /** Sending the same one again finds the round instead of starting another. */
  executionId?: string;
  options: RoundOptions;
  /** Read only when the conversation is new. */
  creation?: Partial<Pick<Details, 'access' | 'readOnly' | 'runId' | 'template'>>;
}

/** A turn that is safely stored. */
export interface Submission {
  conversation: Conversation;
  roundId: string;
  /** Unset when an earlier request stored the turn. */
  entry?: Entry<ConversationEvent>;
}

/** Stores a turn. With `runner: 'here'` the caller holds the lease and must run the round; else a worker will. */
export async function submit(scope: Scope, turn: Turn, runner: 'here' | 'worker'): Promise<Submission> {
  const { executionId } = turn;
  assertToolsExist(
    scope,
    selectedToolIds(turn.options.overrides?.tools ?? []),
    'configuration_overrides.tools',
  );
  assertSkillsExist(scope, turn.options.overrides?.skill_ids ?? [], 'configuration_overrides.skill_ids');
  // A cold instance opens the cluster's secret while the turn is stored. The round meets any failure itself.
  if (runner === 'here') scope.cluster().catch(() => {});
  const [conversation, principal] = await Promise.all([
    conversationFor(scope, turn),
    scope.caller.principal(),
  ]);

  let roundId = executionId ?? randomUUID();
  const claim = runner === 'here' && { runner: newRunnerId(), control: 'claim' as const };
  const decide = async ({ details, rounds, round, withdrawn }: ConversationState) => {
    if (details || conversation.head.deleted) scope.detailsOf(conversation);
    const earlier =
      executionId && rounds.findLast((it) => it.id === executionId || it.resumptions?.includes(executionId));
    roundId = (earlier || round)?.id ?? roundId;
    // Clients may answer under the id that started the round, which is then no retry.
    const answered = Object.keys(turn.answers ?? {});
    const isAnswer =
      answered.length > 0 && answered.every((id) => round?.prompts.some(({ prompt }) => prompt.id === id));
    if ((earlier && !(isAnswer && executionId === round?.id)) || withdrawn.includes(roundId))
      return undefined;
    if (round && turn.options.reportsTo) throw stillOpen(round);
    const events = round
      ? [resumption(round, turn, principal)]
      : await opening(scope, conversation, turn, { id: roundId, principal });
    const doneRow = RANGES.owned((details?.owner ?? scope.actor.user).id) + idOf(conversation);
    return { events, ...claim, doneRow };
  };
  // Like a subagent's, a workflow step's round takes no seat: whoever waits for it may hold the last one.
  const entry = await (turn.options.reportsTo
    ? conversation.append(decide)
    : appendWithinQuotas(scope, conversation, decide));
  return { conversation, roundId, entry };
}

/** Stores a message for the model to see later, and starts no round. */
export async function note(scope: Scope, turn: Turn): Promise<Conversation> {
  const conversation = await conversationFor(scope, turn);
  const { executionId } = turn;
  await conversation.append(async ({ details, noted }) => {
    if (details || conversation.head.deleted) scope.detailsOf(conversation);
    if (executionId && noted.includes(executionId)) return undefined;
    const { before, message, attached } = await receive(scope, conversation, turn);
    return {
      events: [...before, { type: 'message_noted', message, attached, by: scope.actor.user, executionId }],
      followUp: true,
    };
  });
  await scope.conversations.settle(conversation);
  return conversation;
}

async function conversationFor(scope: Scope, { conversationId, executionId }: Turn): Promise<Conversation> {
  const id =
    conversationId ??
    (executionId && deriveUuid(scope.conversations.space.key, scope.actor.user.id, executionId));
  return id ? scope.openConversation(id) : scope.conversations.fresh(randomUUID());
}

/** Checks a new message, and gives the events that must come before it. */
async function receive(scope: Scope, conversation: Conversation, turn: Turn) {
  const { message = '', attachments = [], answers = {}, creation } = turn;
  const { details } = conversation.state;
  if (Object.keys(answers).length > 0) {
    throw badRequest(
      '[request body.prompts]: no prompt is pending in this conversation; it may have been answered already',
    );
  }
  if (!message.trim() && attachments.length === 0)
    throw badRequest('[request body.input]: send a message or an attachment');
  if (details?.parentId)
    throw badRequest("This is a subagent's conversation. Send the message to its parent instead.");
  if (details?.runId) throw belongsToRun();

  const agentId = requireAgent(scope, turn.agentId ?? details?.agentId ?? DEFAULT_AGENT_ID).id;
  const owner = scope.actor.user;
  const { events, ...attaching } = await attachToMessage(conversation, attachments, owner);
  const fresh = { id: idOf(conversation), agentId, owner, ...creation, access: creation?.access ?? PRIVATE };
  const before: ConversationEvent[] = details ? events : [{ type: 'created', details: fresh }, ...events];
  return { before, agentId, message, ...attaching };
}

async function opening(
  scope: Scope,
  conversation: Conversation,
  turn: Turn,
  round: Pick<RoundRequest, 'id' | 'principal'>,
) {
  const { before, timeRange, ...received } = await receive(scope, conversation, turn);
  const request = { ...round, ...received, options: { ...turn.options, timeRange } };
  return [...before, { type: 'round_started', request } satisfies ConversationEvent];
}

const stillOpen = ({ id }: OpenRound) =>
  new PlatformError(
    'conflict',
    'A round is still running in this conversation. Wait for it to end, or cancel it.',
    { meta: { round_id: id } },
  );

function resumption(
  round: OpenRound,
  { message, attachments = [], answers, executionId }: Turn,
  principal: Principal,
): ConversationEvent {
  if (round.status !== 'awaiting_prompt') throw stillOpen(round);
  // The calls run with the rights of whoever sent the message, so nobody else may approve them.
  if (round.principal.user.id !== principal.user.id) {
    throw new PlatformError(
      'conflict',
      `This conversation is waiting for ${round.principal.user.username} to answer a prompt.`,
    );
  }
  checkAnswers(distinctPrompts(round.prompts), answers ?? {});
  const isNews =
    attachments.some(({ type }) => type !== 'screen_context') ||
    (message?.trim() && !message.startsWith(round.question));
  if (isNews) {
    throw badRequest(
      '[request body.input]: answers resume the waiting round; send a new message after it ends',
    );
  }
  return { type: 'resumed', answers: answers ?? {}, principal, executionId };
}
