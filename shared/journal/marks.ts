// Marks are rows that say which journals are worth opening. Like a wake-up, a mark is written before the entry
// that calls for it, so it may lead to nothing but is never missing.
import { mapLimited } from '../core/concurrency.ts';
import { EMPTY_ROW_LIFE } from './rows.ts';
import { Store } from './store.ts';
import { LAST_KEY } from './table.ts';

export const markRows = (parent: Store) => parent.rows<true | null>('marks');

/** A journal's path ends with its folder and its id. */
function write(journal: Store, marks: readonly string[], slot: number, value: true | null) {
  const { backend, path } = journal;
  const rows = markRows(new Store(backend, path.slice(0, -2)));
  const expiresAt = value ? undefined : backend.now() + EMPTY_ROW_LIFE;
  return mapLimited(marks, 16, (mark) => rows.putNewer(`${mark}/${path.at(-1)}`, slot, value, expiresAt));
}

export function addMarks(journal: Store, slot: number, before: readonly string[] = [], after = before) {
  if (after === before) return undefined;
  const held = new Set(before);
  return write(
    journal,
    after.filter((mark) => !held.has(mark)),
    slot,
    true,
  );
}

export const removeMarks = (journal: Store, slot: number, marks: readonly string[]) =>
  write(journal, marks, slot, null);

/** The journals whose marks have a prefix, from one such mark on. */
export async function findMarked(parent: Store, prefix: string, from = prefix) {
  const rows = (await Array.fromAsync(markRows(parent).pages(from, prefix + LAST_KEY))).flat();
  return rows.flatMap(({ key, value }) => {
    const cut = key.lastIndexOf('/');
    return value ? { mark: key.slice(0, cut), id: key.slice(cut + 1) } : [];
  });
}
