import * as z from 'zod';
import type { Round } from '../../shared/conversations/round-schema.ts';
import { idOf } from '../../shared/conversations/state.ts';
import { terminalOf } from '../../shared/conversations/timeline.ts';
import { isoTime } from '../../shared/core/clock.ts';
import { PlatformError } from '../../shared/core/errors.ts';
import { isJsonObject } from '../../shared/core/json.ts';
import type { Client } from '../../shared/runtime/attend.ts';
import type { Scope } from '../../shared/runtime/scope.ts';
import { note, type Submission, submit } from '../../shared/runtime/submit.ts';
import { ConversationView, viewConversation } from '../api/conversation-view.ts';
import { eventStream } from '../http/event-stream.ts';
import { route } from '../http/route.ts';
import { finishedRound, idsOf, stillRunning, streamRound } from './replies.ts';
import { ConverseBody, turnOf } from './turn.ts';

const ChatBody = ConverseBody.extend({
  trigger_mode: z
    .enum(['always', 'never'])
    .default('always')
    .describe('With "never" the message is only stored.'),
});

/** The converse stream, with the timeline's start and end in place of `round_complete`. */
async function streamTimeline(scope: Scope, submission: Submission, client: Client): Promise<void> {
  const { roundId, conversation } = submission;
  const actor = {
    type: 'agent',
    id: conversation.state.round?.agentId ?? conversation.state.details?.agentId,
  };
  const tell = ({ type, data }: { type: string; data: object }, id?: number) => {
    const created_at = isoTime(scope.platform.now());
    client.send({
      event: type,
      id,
      data: { id: `${roundId}.${type}`, type, created_at, actor, data, execution_id: roundId },
    });
  };
  tell({ type: 'execution_started', data: {} });
  const round = await streamRound(scope, submission, {
    send(frame) {
      if (frame.event === 'round_complete')
        tell(terminalOf((frame.data as { round: Round }).round), frame.id);
      else if (frame.event !== 'error') client.send(frame);
    },
    get gone() {
      return client.gone;
    },
  });
  if (round.interruption) tell(terminalOf(round));
}

function declinedPrompts({ steps }: Round) {
  const calls = steps.filter((step) => step.type === 'tool_call');
  return calls.flatMap(({ tool_id, results }) =>
    results
      .filter(
        ({ type, data }) => type === 'error' && isJsonObject(data.metadata) && data.metadata.declined_reason,
      )
      .map(({ data }) => ({ tool_id, message: `${data.message}` })),
  );
}

export const CHAT = [
  route({
    id: 'chat.converse',
    method: 'POST',
    path: '/api/chat/converse',
    summary: 'Send a message and get the whole conversation back',
    access: 'read',
    body: ChatBody,
    response: ConversationView,
    async handle({ body }, scope) {
      if (body.trigger_mode === 'never')
        return viewConversation(scope, await note(scope, turnOf(body)), { timeline: 'all' });
      const submission = await submit(scope, turnOf(body), 'here');
      await finishedRound(scope, submission);
      return viewConversation(scope, submission.conversation, { timeline: 'all' });
    },
  }),
  route({
    id: 'chat.stream',
    method: 'POST',
    path: '/api/chat/converse/async',
    summary: 'Send a message and stream the round, with timeline events for its start and end',
    access: 'read',
    body: ChatBody,
    response: 'text/event-stream',
    async handle({ body }, scope) {
      if (body.trigger_mode === 'never') {
        const data = { conversation_id: idOf(await note(scope, turnOf(body))) };
        return eventStream(async (client) => client.send({ event: 'conversation_id_set', data }));
      }
      const submission = await submit(scope, turnOf(body), 'here');
      return eventStream((client) => streamTimeline(scope, submission, client));
    },
  }),
  route({
    id: 'chat.message',
    method: 'POST',
    path: '/api/chat/message',
    summary: 'Send a message and get the answer alone; every prompt is declined',
    access: 'read',
    body: ConverseBody.pick({ agent_id: true, conversation_id: true }).extend({ message: z.string().min(1) }),
    response: z.object({
      conversation_id: z.string(),
      answer: z.string(),
      declined_prompts: z.array(z.object({ tool_id: z.string(), message: z.string() })).optional(),
    }),
    async handle({ body: { message, ...where } }, scope) {
      const turn = turnOf({ input: message, ...where });
      const submission = await submit(scope, { ...turn, options: { unattended: true } }, 'here');
      const round = await finishedRound(scope, submission);
      if (round.status === 'in_progress') throw stillRunning(submission);
      if (round.interruption)
        throw new PlatformError('conflict', 'The round was cancelled before it answered.', {
          meta: idsOf(submission),
        });
      const declined = declinedPrompts(round);
      return {
        conversation_id: idOf(submission.conversation),
        answer: round.response.message,
        declined_prompts: declined.length > 0 ? declined : undefined,
      };
    },
  }),
];
