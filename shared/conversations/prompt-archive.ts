import { LRUCache } from 'lru-cache';
import { DAY, dayOf } from '../core/clock.ts';
import { digest } from '../core/ids.ts';
import { parseJson } from '../core/json.ts';
import { compress, decompress } from '../journal/compression.ts';
import type { Store } from '../journal/store.ts';
import type { ToolSpec } from '../models/model.ts';

const KEPT_FOR = 30 * DAY;
const MAX_ROW_CHARS = 350_000;

export type FixedPrompt = { system: string; tools: readonly ToolSpec[] };

const archived = new LRUCache<string, true>({ max: 5000 });

/** Rounds share their instructions and tool schemas, so traces find them here, once a day and by their hash. */
export const promptRows = (space: Store) => space.rows<string>('prompts');

/** Gives the key at once. `stored` says when the prompt can be read back. */
export function archivePrompt(
  space: Store,
  prompt: FixedPrompt,
  toolsDigest: string,
): { key: string; stored: Promise<void> } {
  const now = space.backend.now();
  const key = digest(dayOf(now), prompt.system, toolsDigest).slice(0, 16);
  const store = async () => {
    if (archived.has(`${space.key} ${key}`)) return;
    if (!(await promptRows(space).get(key))) {
      const packed = Buffer.from(compress(JSON.stringify(prompt))).toString('base64');
      if (packed.length <= MAX_ROW_CHARS) await promptRows(space).put(key, packed, now + KEPT_FOR);
    }
    archived.set(`${space.key} ${key}`, true);
  };
  return {
    key,
    stored: store().catch((error) => space.backend.log.error('could not archive a prompt', error)),
  };
}

export async function readPrompt(space: Store, key: string): Promise<FixedPrompt | undefined> {
  const row = await promptRows(space).get(key);
  return row && parseJson<FixedPrompt>(decompress(Buffer.from(row.value, 'base64')));
}
