import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { MINUTE } from '../core/clock.ts';
import { PlatformError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import type { Discard } from '../journal/entry.ts';
import type { Rows } from '../journal/rows.ts';
import type { Store } from '../journal/store.ts';
import type { Sealed, Sealer } from './sealer.ts';

/** A secret never changes under its id, so opened ones can be kept for a while. */
export const newSecretCache = () => new LRUCache<string, JsonObject>({ max: 2000, ttl: 5 * MINUTE });

/** One tenant's secrets. They live outside the journals, which hold only their ids, so they can be erased. */
export class Vault {
  readonly rows: Rows<Sealed>;
  readonly #tenant: string;
  readonly #sealer: Sealer;
  readonly #opened: LRUCache<string, JsonObject>;

  constructor(tenantStore: Store, sealer: Sealer, opened: LRUCache<string, JsonObject>) {
    this.rows = tenantStore.rows('secrets');
    this.#tenant = tenantStore.key;
    this.#sealer = sealer;
    this.#opened = opened;
  }

  async keep(secret: JsonObject, expiresAt?: number): Promise<string> {
    const id = randomUUID();
    await this.rows.put(id, await this.#sealer.seal(this.#tenant, JSON.stringify(secret)), expiresAt);
    return id;
  }

  async read<Secret extends JsonObject>(id: string): Promise<Secret> {
    const known = this.#opened.get(`${this.#tenant}/${id}`);
    if (known) return known as Secret;
    const row = await this.rows.get(id);
    if (!row) throw new PlatformError('unauthorized', 'A credential that this work needs has been removed.');
    const secret: Secret = JSON.parse(await this.#sealer.open(this.#tenant, row.value));
    this.#opened.set(`${this.#tenant}/${id}`, secret);
    return secret;
  }

  /** For the entry that stops referring to a secret. */
  discarding(id: string | undefined): Discard[] {
    return id === undefined ? [] : [this.rows.under(id)];
  }

  async erase(id: string | undefined): Promise<void> {
    if (id === undefined) return;
    this.#opened.delete(`${this.#tenant}/${id}`);
    await this.rows.delete(id);
  }
}
