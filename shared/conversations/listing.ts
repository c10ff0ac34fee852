import type { Row } from '../journal/rows.ts';
import type { Store } from '../journal/store.ts';
import { LAST_KEY } from '../journal/table.ts';
import type { Details } from './events.ts';
import { type ListRow, type Summary, statusIn, summariesIn } from './list-row.ts';
import type { ConversationState } from './state.ts';

/** A page this long was probably cut short by DynamoDB's limit of 1 MB. */
const LONG_PAGE = 1000;
/** Ids are hexadecimal, so these quarter one user's range. */
const CUTS = ['4', '8', 'c', LAST_KEY];

const rangeOf = (name: string) => (ownerId?: string) => `${name}/${ownerId ? `${ownerId}/` : ''}`;

/** Each prefix is one range of the space's rows. A shared conversation has a second row, for its readers. */
export const RANGES = {
  owned: rangeOf('owned'),
  /** Also holds workflow steps' unsaved conversations. */
  subagents: rangeOf('subagent'),
  shared: rangeOf('shared'),
};

/** A deleted conversation's row is null for a while, so that a late writer cannot bring it back. */
export const summaryRows = (space: Store) => space.rows<ListRow | null>('conversations');

/** For each conversation that waits at a prompt, the id of the user who can answer. */
export const waitingRows = (space: Store) => space.rows<string | null>('waiting');

/** The owner's row comes last: it is written last, and so marks the follow-ups as done. */
export function rowKeys({ details, everShared }: ConversationState): string[] {
  if (!details) return [];
  const { id, owner, parentId, runId } = details;
  const own = (parentId || runId ? RANGES.subagents : RANGES.owned)(owner.id) + id;
  return everShared ? [RANGES.shared(owner.id) + id, own] : [own];
}

export function summarise(state: ConversationState, details: Details): Summary {
  const { createdAt, updatedAt, rounds, round, usage, heavyRounds } = state;
  const open = round && (round.status === 'awaiting_prompt' ? round.status : 'in_progress');
  const status = open ?? (rounds.length > 0 ? 'completed' : undefined);
  const active = state.attachments.flatMap(({ id, type, active }) => (active ? { id, type } : []));
  return {
    ...details,
    createdAt,
    updatedAt,
    status,
    rounds: rounds.length,
    usage,
    hasHeavyRounds: heavyRounds.length > 0 || undefined,
    attachments: active.length > 0 ? active : undefined,
  };
}

/** Whether the round that was opened at this slot has ended and been settled. Only a subagent queues rounds. */
export async function isSettled(space: Store, ownedKey: string, slot: number): Promise<boolean> {
  const row = await summaryRows(space).get(ownedKey);
  return row !== undefined && statusIn(row.value) === 'completed' && row.version > slot;
}

/** A short range takes one query. What is left of a long one after its first page is read in parts, side by side. */
export async function listSummaries(space: Store, range: string): Promise<Summary[]> {
  const rows = summaryRows(space);
  const read = async (pages: ReturnType<typeof rows.pages>) =>
    (await Array.fromAsync(pages, summariesIn)).flat();
  const pages = rows.pages(range, range + LAST_KEY);
  const first: Row<ListRow | null>[] = (await pages.next()).value;
  const reached = first.length >= LONG_PAGE && first.at(-1)?.key;
  if (!reached) return summariesIn(first).concat(await read(pages));

  const ends = CUTS.map((cut) => range + cut).filter((end) => end > reached);
  const parts = ends.map((end, at) => read(rows.pages(ends[at - 1] ?? `${reached} `, end)));
  return summariesIn(first).concat(...(await Promise.all(parts)));
}
