// A list reads every row of its user, so a row holds no field names, and nothing that its key or a default says.
import type { Row } from '../journal/rows.ts';
import type { Usage } from '../models/model.ts';
import type { ConversationAccess, Details } from './events.ts';
import type { Round } from './round-schema.ts';

/** A conversation as lists show it. It is derived from the journal, and versioned by the journal's slot. */
export interface Summary extends Details {
  createdAt: number;
  updatedAt: number;
  status?: Round['status'];
  rounds: number;
  usage: Usage;
  /** Which rounds they are is left to the journal, so that the row stays small at any depth. */
  hasHeavyRounds?: true;
  attachments?: { id: string; type: string }[];
}

type Usual = 'id' | 'owner' | 'agentId' | 'title' | 'createdAt' | 'updatedAt' | 'status' | 'rounds' | 'usage';

export type ListRow = [
  status: number,
  createdAt: number,
  updatedAfter: number,
  rounds: number,
  calls: number,
  inputTokens: number,
  cachedInputTokens: number,
  outputTokens: number,
  agentId: string,
  username: string,
  title: string | null,
  unusual: Partial<Omit<Summary, Usual>>,
];

const STATUSES = [undefined, 'in_progress', 'awaiting_prompt', 'completed'] as const;

export const isShared = ({ access_mode, entries }: ConversationAccess) =>
  access_mode === 'public' || entries.length > 0;

export function pack(summary: Summary): ListRow {
  const {
    id: _,
    owner,
    agentId,
    title,
    createdAt,
    updatedAt,
    status,
    rounds,
    usage,
    access,
    ...rest
  } = summary;
  return [
    STATUSES.indexOf(status),
    createdAt,
    updatedAt - createdAt,
    rounds,
    usage.calls,
    usage.inputTokens,
    usage.cachedInputTokens,
    usage.outputTokens,
    agentId,
    owner.username,
    title ?? null,
    isShared(access) ? { ...rest, access } : rest,
  ];
}

export const statusIn = (row: ListRow | null | undefined) => STATUSES[row?.[0] ?? 0];

/** Deleted conversations' rows are left out. */
export const summariesIn = (rows: readonly Row<ListRow | null>[]) =>
  rows.flatMap(({ key, value }) => (value ? unpack(key, value) : []));

function unpack(key: string, value: ListRow): Summary {
  const [, ownerId = '', id = ''] = key.split('/');
  const [
    ,
    createdAt,
    updatedAfter,
    rounds,
    calls,
    inputTokens,
    cachedInputTokens,
    outputTokens,
    agentId,
    username,
    title,
    unusual,
  ] = value;
  return {
    id,
    agentId,
    owner: { id: ownerId, username },
    title: title ?? undefined,
    access: { access_mode: 'private', entries: [] },
    createdAt,
    updatedAt: createdAt + updatedAfter,
    status: statusIn(value),
    rounds,
    usage: { calls, inputTokens, cachedInputTokens, outputTokens },
    ...unusual,
  };
}
