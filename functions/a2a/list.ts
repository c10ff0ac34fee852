import { type ListTasksRequest, type ListTasksResponse, TaskState } from '@a2a-js/sdk';
import * as z from 'zod';
import { listSummaries, RANGES } from '../../shared/conversations/listing.ts';
import { isoTime } from '../../shared/core/clock.ts';
import { validate } from '../../shared/core/validate.ts';
import { type Context, contextOf, type Endpoint, ID_START, isVisible, labelledContext } from './context.ts';
import { type RoundTask, tasksFrom, withHistory } from './task.ts';

const READS_AT_ONCE = 8;
const OPEN_STATES = [TaskState.TASK_STATE_WORKING, TaskState.TASK_STATE_INPUT_REQUIRED];

const Query = z.object({
  pageSize: z.number().int().min(1).max(100).default(50),
  pageToken: z.string().regex(/^$|^\d{4}-\S+Z \S/, 'give the nextPageToken of an earlier page'),
  statusTimestampAfter: z.iso.datetime({ offset: true }).transform(Date.parse).default(0),
  status: z.number().min(0, 'give a state such as TASK_STATE_WORKING'),
});

/** Tasks are listed by this, from the greatest. A page's token is the key of its last task. */
const keyOf = ({ status, id }: RoundTask) => `${status.timestamp} ${id}`;

async function tasksIn({ scope }: Endpoint, context: Context): Promise<RoundTask[]> {
  const conversation = await scope.openConversation(context.conversationId);
  return isVisible(scope, conversation) ? tasksFrom(context, conversation, conversation.entries()) : [];
}

/** The caller's contexts with this agent, the latest first. */
async function contextsOf({ scope, agentId }: Endpoint) {
  const { conversations, actor } = scope;
  return (await listSummaries(conversations.space, RANGES.owned(actor.user.id) + ID_START))
    .filter((summary) => summary.agentId === agentId && !conversations.hasExpired(summary))
    .flatMap((summary) => {
      const context = labelledContext(scope, summary);
      return context ? { context, summary } : [];
    })
    .sort((a, b) => b.summary.updatedAt - a.summary.updatedAt);
}

export async function listTasks(endpoint: Endpoint, request: ListTasksRequest): Promise<ListTasksResponse> {
  const { pageSize, pageToken, status, statusTimestampAfter: since } = validate(Query, request, 'params');
  const matches = (task: RoundTask) =>
    (!status || task.status.state === status) && Date.parse(task.status.timestamp) >= since;
  const named = request.contextId && contextOf(endpoint.scope, request.contextId);
  const found = named ? (await tasksIn(endpoint, named)).filter(matches) : [];
  const unread = (named ? [] : await contextsOf(endpoint)).filter(
    ({ summary }) =>
      summary.updatedAt >= since && !(OPEN_STATES.includes(status) && summary.status === 'completed'),
  );

  const remaining = () => found.filter((task) => !pageToken || keyOf(task) < pageToken);
  // With no filter, the rows of the list count the rest, so reading stops once none of them can be on the page.
  const isPageFull = (latestUnread: number) =>
    !status &&
    !since &&
    remaining().filter((task) => task.status.timestamp > isoTime(latestUnread)).length > pageSize;
  while (unread[0] && !isPageFull(unread[0].summary.updatedAt)) {
    const read = await Promise.all(
      unread.splice(0, READS_AT_ONCE).map(({ context }) => tasksIn(endpoint, context)),
    );
    for (const task of read.flat()) if (matches(task)) found.push(task);
  }

  const rest = remaining().sort((a, b) => (keyOf(a) < keyOf(b) ? 1 : -1));
  const last = rest.length > pageSize && rest[pageSize - 1];
  return {
    tasks: rest
      .slice(0, pageSize)
      .map((task) =>
        withHistory(request.includeArtifacts ? task : { ...task, artifacts: [] }, request.historyLength),
      ),
    nextPageToken: last ? keyOf(last) : '',
    pageSize,
    totalSize: unread.reduce((sum, { summary }) => sum + summary.rounds, found.length),
  };
}
