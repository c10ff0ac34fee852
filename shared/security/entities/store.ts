import * as z from 'zod';
import type { Json } from '../../core/json.ts';
import type { DataAccess } from '../../tools/data-access.ts';
import type { Column, Table } from '../../tools/result.ts';
import type { ToolContext } from '../../tools/tool.ts';
import { Source } from '../source.ts';

export const ENTITY_TYPES = ['host', 'user', 'service', 'generic'] as const;

export const ID = 'entity.id';
export const NAME = 'entity.name';
export const TYPE = 'entity.EngineMetadata.Type';
export const SCORE = 'entity.risk.calculated_score_norm';
export const LEVEL = 'entity.risk.calculated_level';
export const CRITICALITY = 'asset.criticality';
export const FIRST_SEEN = 'entity.lifecycle.first_seen';
export const LAST_SEEN = 'entity.lifecycle.last_activity';
export const HISTORY_PREFIX = '.entities.v2.history.';

/** What can change from one snapshot to the next. */
export const STANDING = [
  ...[SCORE, LEVEL, CRITICALITY],
  ...['watchlists', 'managed', 'mfa_enabled', 'asset'].map((name) => `entity.attributes.${name}`),
];
export const SUMMARY = [
  ID,
  NAME,
  TYPE,
  ...STANDING,
  'entity.source',
  'entity.namespace',
  FIRST_SEEN,
  LAST_SEEN,
];

export const interval = () =>
  z.string().regex(/^[1-9]\d{0,4}[smhdwM]$/, 'must be a period such as 24h or 30d');

export const openEntities = async (data: DataAccess, context: ToolContext) =>
  (await Source.open(data, context, `entities-latest-${context.spaceId}`)).required('entities');

/** Older releases put `security_` before the space. The closing dot keeps out spaces with longer names. */
export const historyPattern = (spaceId: string) =>
  `${HISTORY_PREFIX}${spaceId}.*,${HISTORY_PREFIX}security_${spaceId}.*`;

export const withColumns = (table: Table, columns: Column[], cells: Json[][]): Table => ({
  ...table,
  columns: [...table.columns, ...columns],
  values: table.values.map((row, position) => [...row, ...(cells[position] ?? [])]),
});
