// A context is a conversation and a task is one of its rounds. Ids are derived, so nothing else is stored.
import { TaskNotFoundError } from '@a2a-js/sdk/errors';
import type { Details } from '../../shared/conversations/events.ts';
import type { Conversation } from '../../shared/conversations/state.ts';
import { deriveUuid } from '../../shared/core/ids.ts';
import type { Scope } from '../../shared/runtime/scope.ts';

const TEMPLATE_ID = 'a2a';
/** Contexts' conversations start alike, so that listing them reads none of the caller's others. */
export const ID_START = 'a2a0';

/** One caller at one agent's address. */
export interface Endpoint {
  scope: Scope;
  agentId: string;
  baseUrl: string;
}

export interface Context {
  contextId: string;
  conversationId: string;
}

export interface TaskRef extends Context {
  roundId: string;
}

/** An id that no other user, and nobody in another space, can arrive at. */
export const deriveForCaller = ({ conversations, actor }: Scope, ...parts: string[]) =>
  deriveUuid(conversations.space.key, actor.user.id, 'a2a', ...parts);

export const contextOf = (scope: Scope, contextId: string): Context => ({
  contextId,
  conversationId: ID_START + deriveForCaller(scope, 'context', contextId).slice(ID_START.length),
});

/** A task's id holds its context's, because a request for a task gives nothing else. */
export const taskIdOf = ({ roundId, contextId }: TaskRef) => `${roundId}.${contextId}`;

export function taskRefOf(scope: Scope, taskId: string): TaskRef {
  const [roundId = '', contextId = ''] = `${taskId}`.split(/\.(.*)/s);
  return { ...contextOf(scope, contextId), roundId };
}

export const taskNotFound = () =>
  new TaskNotFoundError('Task not found. A task is known only to the user who began it, in the same space.');

export const isVisible = (scope: Scope, conversation: Conversation) =>
  !conversation.head.deleted && scope.canRead(conversation);

/** The conversation that holds a task. */
export async function openTask(scope: Scope, { conversationId, roundId }: TaskRef): Promise<Conversation> {
  const conversation = await scope.openConversation(conversationId);
  if (!isVisible(scope, conversation) || !conversation.state.rounds.some(({ id }) => id === roundId))
    throw taskNotFound();
  return conversation;
}

/** Labels a conversation with its context, which its id does not give back. */
export const labelOf = ({ contextId }: Context): Details['template'] => ({
  id: TEMPLATE_ID,
  metadata: { context_id: contextId },
});

export function labelledContext(scope: Scope, { id, template }: Details): Context | undefined {
  const contextId = template?.id === TEMPLATE_ID && template.metadata?.context_id;
  const context = typeof contextId === 'string' ? contextOf(scope, contextId) : undefined;
  return context?.conversationId === id ? context : undefined;
}
