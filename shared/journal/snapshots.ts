import { parseJson } from '../core/json.ts';
import { compress, decompress } from './compression.ts';
import type { Head, JournalKind } from './fold.ts';
import type { Store } from './store.ts';

export const SNAPSHOT_EVERY = 24;
const SNAPSHOT_AFTER_BYTES = 512 * 1024;

type Kind = Pick<JournalKind<unknown, unknown>, 'foldVersion' | 'keepsSnapshots'>;

/** Each stretch of slots gets a snapshot, so the key of one near any slot is known without a look-up. */
const stretchOf = (slot: number) => Math.floor(slot / SNAPSHOT_EVERY);

const placeOf = ({ keepsSnapshots }: Kind, slot: number) => (keepsSnapshots ? stretchOf(slot) : 0);

const keyOf = (store: Store, { foldVersion }: Kind, place: number) =>
  `${store.key}/snapshot-${foldVersion}-${place}`;

export const needsSnapshot = ({ slot, snapshot, tailBytes, deleted }: Head<unknown>) =>
  !deleted && (stretchOf(slot) > stretchOf(snapshot.slot) || tailBytes >= SNAPSHOT_AFTER_BYTES);

/** A snapshot is only a short cut: a lost, stale or overwritten one costs reads and nothing else. */
export async function saveSnapshot(store: Store, kind: Kind, { slot, state, lease }: Head<unknown>) {
  const text = JSON.stringify({ slot, state, lease });
  await store.backend.blobs.put(keyOf(store, kind, placeOf(kind, slot)), compress(text));
  return { slot, bytes: text.length };
}

/** A snapshot from around a slot or earlier, and none past `latest`. */
export async function loadSnapshot<State>(
  store: Store,
  kind: Kind,
  around: number,
  latest = Infinity,
): Promise<Head<State> | undefined> {
  const place = placeOf(kind, around);
  // A long round skips stretches, and a new fold has none. Growing steps keep the misses few.
  for (let back = 0; back <= place; back += Math.ceil(back / 2) || 1) {
    const bytes = await store.backend.blobs.get(keyOf(store, kind, place - back));
    if (!bytes) continue;
    const text = decompress(bytes);
    const saved = parseJson<Pick<Head<State>, 'slot' | 'state' | 'lease'>>(text);
    if (saved.slot <= latest)
      return { ...saved, snapshot: { slot: saved.slot, bytes: text.length }, tailBytes: 0 };
  }
  return undefined;
}
