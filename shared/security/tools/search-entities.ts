import * as z from 'zod';
import { DAY } from '../../core/clock.ts';
import { badRequest } from '../../core/errors.ts';
import type { DataAccess } from '../../tools/data-access.ts';
import { defineTool } from '../../tools/tool.ts';
import { all, any, between, type Condition, exists, is, startsWith } from '../conditions.ts';
import { rankByScoreChange } from '../entities/score-change.ts';
import {
  CRITICALITY,
  ENTITY_TYPES,
  FIRST_SEEN,
  ID,
  interval,
  LAST_SEEN,
  LEVEL,
  openEntities,
  SCORE,
  SUMMARY,
  TYPE,
} from '../entities/store.ts';
import { type Source, tableResult } from '../source.ts';

const IMPACTS = ['low_impact', 'medium_impact', 'high_impact', 'extreme_impact'] as const;

function shape() {
  const names = z.array(z.string().max(512)).max(100).optional();
  const score = z.number().min(0).max(100).optional();
  const time = z.string().max(64).optional();
  return {
    entityTypes: z.array(z.enum(ENTITY_TYPES)).optional(),
    riskScoreMin: score,
    riskScoreMax: score,
    riskLevels: z.array(z.enum(['Unknown', 'Low', 'Moderate', 'High', 'Critical'])).optional(),
    criticalityLevels: z.array(z.enum(IMPACTS)).optional(),
    watchlists: names,
    managedOnly: z.boolean().optional(),
    mfaEnabledOnly: z.boolean().optional(),
    assetOnly: z.boolean().optional(),
    sources: names.describe('Integrations; aws also matches aws.cloudtrail'),
    namespaces: names,
    firstSeenAfter: time.describe('Times are ISO 8601, or like now-7d'),
    firstSeenBefore: time,
    lastSeenAfter: time,
    lastSeenBefore: time,
    sortBy: z.enum(['riskScore', 'criticality']).default('riskScore'),
    riskScoreChangeInterval: interval().optional().describe('Rank by rise in score over 1d or more'),
    maxResults: z.int().min(1).max(100).default(10),
  };
}
type Search = z.output<z.ZodObject<ReturnType<typeof shape>>>;

function conditionOf(search: Search, data: DataAccess, now: number): Condition {
  const among = (field: string, values: string[] = []) => values.length > 0 && is(field, ...values);
  const instant = (text?: string) => (text ? data.period({ from: text, to: text }, now) : undefined);
  const { sources = [] } = search;
  return all(
    among(TYPE, search.entityTypes),
    between(SCORE, search.riskScoreMin, search.riskScoreMax),
    among(LEVEL, search.riskLevels),
    among(CRITICALITY, search.criticalityLevels),
    among('entity.attributes.watchlists', search.watchlists),
    search.managedOnly && is('entity.attributes.managed', true),
    search.mfaEnabledOnly && is('entity.attributes.mfa_enabled', true),
    search.assetOnly && is('entity.attributes.asset', true),
    sources.length > 0 &&
      any(is('entity.source', ...sources), startsWith('entity.source', ...sources.map((name) => `${name}.`))),
    among('entity.namespace', search.namespaces),
    between(FIRST_SEEN, instant(search.firstSeenAfter)?.from, instant(search.firstSeenBefore)?.from),
    between(LAST_SEEN, instant(search.lastSeenAfter)?.from, instant(search.lastSeenBefore)?.from),
  );
}

function rank(entities: Source, where: Condition, { sortBy, maxResults }: Search) {
  const byImpact = sortBy === 'criticality' && entities.has(CRITICALITY);
  const impacts = IMPACTS.map(
    (impact, place) => `${entities.text(CRITICALITY)} == "${impact}", ${place + 1}`,
  );
  const order = [
    byImpact && 'impact DESC',
    entities.has(SCORE) && `${SCORE} DESC NULLS LAST`,
    entities.has(ID) && ID,
  ].filter(Boolean);
  return entities.read({
    where: all(where, sortBy === 'riskScore' && exists(SCORE)),
    steps: [
      byImpact && `EVAL impact = CASE(${impacts.join(', ')}, 0)`,
      order.length > 0 && `SORT ${order.join(', ')}`,
      `KEEP ${entities.columns(SUMMARY).join(', ') || '*'}`,
    ],
    limit: maxResults,
  });
}

export const searchEntities = (data: DataAccess) =>
  defineTool({
    id: 'security.search_entities',
    description:
      'Find hosts, users and services in the entity store by risk, criticality, watchlist or activity. Every filter is optional.',
    input: data.argumentsOf(shape),
    readOnly: true,
    async run(search, context) {
      const now = context.now();
      const where = conditionOf(search, data, now);
      const entities = await openEntities(data, context);
      if (search.riskScoreChangeInterval === undefined) {
        const table = await rank(entities, where, search);
        const isShort = search.sortBy === 'riskScore' && table.values.length < search.maxResults;
        return tableResult(
          table,
          isShort && 'Entities with no risk score are left out; sortBy criticality includes them.',
        );
      }
      const period = data.period({ from: `now-${search.riskScoreChangeInterval}`, to: 'now' }, now);
      if (now - Date.parse(period.from) < DAY) {
        throw badRequest('riskScoreChangeInterval must be 1d or more, since snapshots are taken daily.');
      }
      if (!entities.has(SCORE))
        throw badRequest('No entity has a risk score, so there is no change to rank.');
      const table = await rankByScoreChange(data, context, {
        entities,
        where,
        period,
        limit: search.maxResults,
      });
      return tableResult(table, `Entities with no scored snapshot since ${period.from} are left out.`);
    },
  });
