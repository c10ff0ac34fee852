import * as z from 'zod';
import { glob } from '../../../../shared/core/glob.ts';
import type { JsonObject } from '../../../../shared/core/json.ts';
import { WORD } from './words.ts';

const Options = z.strictObject({
  pre_tags: z.array(z.string()).optional(),
  post_tags: z.array(z.string()).optional(),
  fragment_size: z.int().optional(),
  number_of_fragments: z.int().nonnegative().optional(),
  order: z.enum(['score', 'none']).optional(),
  type: z.string().optional(),
});
export const Highlight = Options.extend({ fields: z.record(z.string(), Options) });

const sentences = new Intl.Segmenter('en', { granularity: 'sentence' });

/** Whole sentences up to `size` characters. A longer sentence is cut between words. */
function fragmentsOf(text: string, size: number): string[] {
  const fragments = [''];
  for (const { segment } of sentences.segment(text)) {
    for (const piece of segment.length > size ? segment.split(/(?<=\s)/) : [segment]) {
      const last = fragments.pop() ?? '';
      fragments.push(...(last.length + piece.length > size ? [last, piece] : [last + piece]));
    }
  }
  return fragments.map((fragment) => fragment.trim());
}

function highlightField(texts: string[], words: Set<string>, options: z.infer<typeof Options>): string[] {
  const { pre_tags: [open = '<em>'] = [], post_tags: [close = '</em>'] = [] } = options;
  const { number_of_fragments: most = 5, fragment_size: size = 100 } = options;
  const marked = texts
    .flatMap((text) => (most === 0 || size <= 0 || words.has(text) ? [text] : fragmentsOf(text, size)))
    .map((fragment) => {
      if (words.has(fragment)) return { text: open + fragment + close, hits: 1 };
      const isHit = (word: string) => words.has(word.toLowerCase());
      const text = fragment.replace(WORD, (word) => (isHit(word) ? open + word + close : word));
      return { text, hits: fragment.match(WORD)?.filter(isHit).length ?? 0 };
    })
    .filter(({ hits }) => hits > 0);
  const best = new Set(marked.toSorted((a, b) => b.hits - a.hits).slice(0, most || undefined));
  return (options.order === 'score' ? [...best] : marked.filter((one) => best.has(one))).map(
    ({ text }) => text,
  );
}

/** Marks the searched words in a document's stored fields. */
export function highlight(
  request: z.infer<typeof Highlight>,
  stored: JsonObject,
  searched: Map<string, Set<string>>,
): JsonObject | undefined {
  const entries = [...searched].flatMap(([path, words]) => {
    const options = Object.entries(request.fields).find(([pattern]) => glob(pattern)(path))?.[1];
    const texts = [stored[path]].flat().filter((value) => typeof value === 'string');
    const fragments = options ? highlightField(texts, words, { ...request, ...options }) : [];
    return fragments.length > 0 ? [[path, fragments]] : [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
