import { LRUCache } from 'lru-cache';
import { DAY, dayOf, isoTime } from '../core/clock.ts';
import type { PlatformError } from '../core/errors.ts';
import { digest } from '../core/ids.ts';
import type { Telemetry } from '../core/telemetry.ts';
import type { TokenBudget } from '../identity/tenant-config.ts';
import type { Row, Rows } from '../journal/rows.ts';
import type { Store } from '../journal/store.ts';
import { LOST, untilWon } from './contention.ts';
import { refusal } from './refusal.ts';

// All shards fit in one read unit, and each in one write unit.
const SHARDS = 4;
const REMEMBERED = 32;

/** `recent` has what the latest spenders were last charged in all, so that charging them again adds nothing. */
type Shard = { total: number; recent: [spender: string, tokens: number][] };

/** Shards as this process last wrote them, while readings show that nobody else does. A charge then needs no read. */
const ownShards = new LRUCache<string, Row<Shard>>({ max: 10_000 });

function periodAt(now: number, per: TokenBudget['per']) {
  const date = new Date(now);
  return per === 'day'
    ? { name: dayOf(now), endsAt: now - (now % DAY) + DAY }
    : { name: isoTime(now).slice(0, 7), endsAt: Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1) };
}

/** A tenant's token budget for the day or month that it is now. */
export class Budget {
  readonly tokens: number;
  readonly endsAt: number;
  readonly #per: TokenBudget['per'];
  readonly #now: number;
  readonly #rows: Rows<Shard>;
  readonly #prefix: string;
  readonly #tenant: string;

  constructor(tenant: Store, { tokens, per }: TokenBudget) {
    this.#now = tenant.backend.now();
    const { name, endsAt } = periodAt(this.#now, per);
    this.tokens = tokens;
    this.endsAt = endsAt;
    this.#per = per;
    this.#rows = tenant.rows('quotas');
    this.#prefix = `tokens/${name}/`;
    this.#tenant = tenant.key;
  }

  /** Below zero once it is overdrawn. */
  async left(): Promise<number> {
    const shards = await this.#rows.list(this.#prefix);
    for (const { key, version } of shards)
      if (ownShards.peek(this.#tenant + key)?.version !== version) ownShards.delete(this.#tenant + key);
    return shards.reduce((left, { value }) => left - value.total, this.tokens);
  }

  /** Brings a spender's charge up to `tokens`. `counted` of them are known to have been charged before. */
  charge(spender: string, tokens: number, counted: number): Promise<void> {
    const id = digest(spender).slice(0, 10);
    const key = this.#prefix + (id.charCodeAt(0) % SHARDS);
    return untilWon(async () => {
      const own = ownShards.get(this.#tenant + key);
      ownShards.delete(this.#tenant + key);
      const { version = 0, value: { total = 0, recent = [] } = {} } =
        own ?? (await this.#rows.get(key)) ?? {};
      const more = tokens - Math.max(counted, new Map(recent).get(id) ?? 0);
      if (more <= 0) return undefined;
      const others = recent.filter(([other]) => other !== id).slice(1 - REMEMBERED);
      const value: Shard = { total: total + more, recent: [...others, [id, tokens]] };
      if (!(await this.#rows.putNewer(key, version + 1, value, this.endsAt + DAY))) return LOST;
      ownShards.set(this.#tenant + key, { key, version: version + 1, value });
      return undefined;
    });
  }

  refusal(log: Telemetry): PlatformError {
    const cause = `This tenant has used its ${this.tokens} tokens for the ${this.#per}, which ends at ${isoTime(this.endsAt)}.`;
    return refusal(log, 'token_budget', cause, this.endsAt - this.#now);
  }
}

export const budgetOf = (tenant: Store, setting: TokenBudget | undefined) =>
  setting && new Budget(tenant, setting);
