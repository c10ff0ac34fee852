import { conversationNotFound } from '../../shared/conversations/access.ts';
import { readTrace, Trace } from '../../shared/conversations/trace.ts';
import { readRounds } from '../../shared/conversations/transcript.ts';
import { PlatformError } from '../../shared/core/errors.ts';
import { administersTenant } from '../../shared/identity/roles.ts';
import { route } from '../http/route.ts';
import { CONVERSATION } from './conversations.ts';

export const roundTrace = route({
  id: 'conversations.trace',
  method: 'GET',
  path: `${CONVERSATION}/rounds/{round_id}/trace`,
  summary:
    "Get a round's versions, model requests, queries and timings; for its author and, on the record, the tenant's administrators",
  access: 'read',
  response: Trace,
  async handle({ params }, scope) {
    const { caller, conversations, log } = scope;
    const roundId = params.round_id.toLowerCase();
    const conversation = await scope.openConversation(params.conversation_id);
    const { details, rounds } = conversation.state;
    const mayAudit = administersTenant(caller.grants) && !conversations.hasExpired(conversation.state);
    if (!details || !(mayAudit || scope.canRead(conversation)))
      throw conversationNotFound(params.conversation_id);

    // A trace shows its author's view of the cluster and their agent's instructions, so it is theirs alone.
    const index = rounds.findLastIndex(({ id }) => id === roundId);
    const [round] = await readRounds(conversation, index, 1);
    const isAuthor = round?.author.id === caller.user.id && scope.canRead(conversation);
    if (!round || !(isAuthor || mayAudit))
      throw new PlatformError('notFound', `Round ${params.round_id} not found`);
    if (!isAuthor) {
      // Recorded before it is shown, so that no reading goes unrecorded.
      await conversation.append(() => ({ events: [{ type: 'trace_viewed', roundId, by: caller.user }] }));
      log.warn('trace read by an administrator', {
        user_id: caller.user.id,
        conversation_id: details.id,
        round_id: roundId,
      });
    }
    return readTrace(conversations.space, conversation, index);
  },
});
