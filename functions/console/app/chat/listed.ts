// Listing reads a row for every conversation that the user has. So what this tab learns of one conversation is
// written into the lists that it holds, and they are not asked for again.
import { ApiError, api, type Conversation, type Output } from '../api/client.ts';
import { queryClient } from '../api/hooks.ts';
import { currentSpace } from '../api/space.ts';

type List = Output<'conversations.list'>;
type Filter = { search?: string; pinned?: 'true' };

function changeLists(space: string, change: (results: List['results'], filter: Filter) => List['results']) {
  for (const query of queryClient.getQueryCache().findAll({ queryKey: ['conversations.list', space] })) {
    const { queryKey, state } = query;
    const apply = (list: List | undefined) => {
      if (!list) return undefined;
      const results = change(list.results, (queryKey[2] as { query: Filter }).query);
      const total = list.pagination.total + results.length - list.results.length;
      return {
        pagination: { ...list.pagination, total },
        results: results.slice(0, list.pagination.per_page),
      };
    };
    // Its age stays, so that what happened elsewhere still shows when the tab is next looked at.
    const write = () => queryClient.setQueryData(queryKey, apply, { updatedAt: query.state.dataUpdatedAt });
    write();
    // An answer that is on its way may be older than this news.
    if (state.fetchStatus === 'fetching') query.promise?.then(write, () => {});
  }
}

/** `isMine` says that it belongs in the list even if it is not there, since the user has just written to it. */
export function showInLists(space: string, read: Conversation, isMine = false): void {
  // A subagent's is never listed, though the user may answer its prompts.
  if (read.parent_conversation) return;
  const { rounds: _, ...conversation } = read;
  changeLists(space, (results, { search, pinned }) => {
    const others = results.filter(({ id }) => id !== conversation.id);
    const belongs = others.length < results.length || (!search && (isMine || conversation.pinned));
    if (!belongs || (pinned && !conversation.pinned)) return others;
    return [conversation, ...others].sort((a, b) => b.updated_at.localeCompare(a.updated_at));
  });
}

export const dropFromLists = (id: string, space = currentSpace()) =>
  changeLists(space, (results) => results.filter((it) => it.id !== id));

/** It never fails: the list is right again at its next reading. */
export async function relist(conversation_id: string, space = currentSpace(), isMine = false): Promise<void> {
  const input = { params: { conversation_id }, query: { last_rounds: 0 } };
  await api('conversations.get', input, { space }).then(
    (conversation) => showInLists(space, conversation, isMine),
    (error) => error instanceof ApiError && error.status === 404 && dropFromLists(conversation_id, space),
  );
}
