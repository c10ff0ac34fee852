import * as z from 'zod';
import { ConversationAccess } from '../../shared/conversations/events.ts';
import type { Summary } from '../../shared/conversations/list-row.ts';
import { summarise } from '../../shared/conversations/listing.ts';
import { Round } from '../../shared/conversations/round-schema.ts';
import type { Conversation } from '../../shared/conversations/state.ts';
import { readHistory, TimelineEvent, type TimelinePart } from '../../shared/conversations/timeline.ts';
import { readRounds, UNTITLED } from '../../shared/conversations/transcript.ts';
import { isoTime } from '../../shared/core/clock.ts';
import { User } from '../../shared/identity/user.ts';
import type { Scope } from '../../shared/runtime/scope.ts';
import { AttachmentView, viewAttachments } from './attachment-view.ts';

export const ConversationSummary = z
  .object({
    id: z.string(),
    agent_id: z.string(),
    user: User,
    title: z.string(),
    created_at: z.string(),
    updated_at: z.string(),
    status: Round.shape.status.optional(),
    round_count: z.number(),
    permissions: z.object({ rename: z.boolean(), delete: z.boolean(), update_access_control: z.boolean() }),
    access_control: ConversationAccess,
    pinned: z.boolean().optional(),
    read: z.boolean().optional(),
    read_only: z.boolean().optional(),
    attachments: z.array(z.object({ id: z.string(), type: z.string() })).optional(),
    template_id: z.string().optional(),
    metadata: z.record(z.string(), z.unknown()).optional(),
    parent_conversation: z.object({ id: z.string(), relation: z.literal('subagent') }).optional(),
  })
  .meta({ id: 'ConversationSummary' });

export const ConversationView = ConversationSummary.extend({
  rounds: z.array(Round),
  attachments: z.array(AttachmentView).optional(),
  events: z.array(TimelineEvent).optional(),
}).meta({
  id: 'Conversation',
});

export function viewSummary(viewer: User | undefined, summary: Summary): z.infer<typeof ConversationSummary> {
  const { id, agentId, owner, title = UNTITLED, status, access, pinned, read, readOnly, parentId } = summary;
  const isOwner = owner.id === viewer?.id && !parentId;
  return {
    id,
    agent_id: agentId,
    user: owner,
    title,
    created_at: isoTime(summary.createdAt),
    updated_at: isoTime(summary.updatedAt),
    status,
    round_count: summary.rounds,
    permissions: { rename: isOwner, delete: isOwner, update_access_control: isOwner },
    access_control: access,
    pinned,
    read,
    read_only: readOnly,
    attachments: summary.attachments,
    template_id: summary.template?.id,
    metadata: summary.template?.metadata,
    parent_conversation: parentId ? { id: parentId, relation: 'subagent' } : undefined,
  };
}

export const viewDetails = (scope: Scope, conversation: Conversation) =>
  viewSummary(scope.actor.user, summarise(conversation.state, scope.detailsOf(conversation)));

export async function viewConversation(
  scope: Scope,
  conversation: Conversation,
  { lastRounds = Infinity, timeline }: { lastRounds?: number; timeline?: TimelinePart } = {},
): Promise<z.infer<typeof ConversationView>> {
  const summary = viewDetails(scope, conversation);
  const { state } = conversation;
  const first = Math.max(0, state.rounds.length - lastRounds);
  const [history, attachments] = await Promise.all([
    timeline
      ? readHistory(conversation, timeline).then(({ rounds, events }) => ({
          rounds: rounds.slice(first),
          events,
        }))
      : readRounds(conversation, first).then((rounds) => ({ rounds })),
    state.attachments.length > 0 ? viewAttachments(conversation, state.attachments) : undefined,
  ]);
  return { ...summary, ...history, attachments };
}
