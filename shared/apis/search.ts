import { stemmer } from 'stemmer';
import { memoized } from '../core/lazy.ts';
import { own } from '../core/records.ts';
import type { Operation } from './operation.ts';

const FILLERS = new Set(['a', 'an', 'the', 'to', 'of', 'for', 'in', 'all']);
/** What people call the words that ids use. */
const ALSO: Record<string, string> = { indices: 'index', get: 'list', cat: 'list', put: 'create' };

function wordsOf(text: string, also: Record<string, string> = {}): string[] {
  const words = (text.toLowerCase().match(/[a-z0-9]+/g) ?? []).filter((word) => !FILLERS.has(word));
  return [...new Set(words.flatMap((word) => [word, own(also, word) ?? word]).map(stemmer))];
}

const indexed = memoized(({ id, summary }: Operation) => ({
  id: wordsOf(id, ALSO),
  summary: wordsOf(summary),
}));

/** The operations that share a word with the text, best first. Rare words count for more, and so do ids. */
export function search(operations: readonly Operation[], text: string): Operation[] {
  const found = operations.map((operation) => ({ operation, words: indexed(operation), score: 0 }));
  for (const word of wordsOf(text.slice(0, 500))) {
    const hits = found.filter(({ words }) => words.id.includes(word) || words.summary.includes(word));
    const rarity = Math.log(1 + found.length / hits.length);
    for (const hit of hits) {
      const { id, summary } = hit.words;
      const share = (words: string[]) => (words.includes(word) ? 1 / words.length : 0);
      hit.score += rarity * (1 + share(id) + share(summary));
    }
  }
  return found
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ operation }) => operation);
}
