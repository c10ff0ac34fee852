import { stemmer } from 'stemmer';

const WORD = /\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}+|\p{N}+/gu;
const LETTERS = /\p{L}+/gu;
const MIXED_CASE = /\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}/u;
const FILLER = new Set(
  'a about all an and any are as at be by can did do does each find for from get give had has have how i in is it its list many me much my of on or our per please s show tell than that the their there this to us was we were what when where which who with you'.split(
    ' ',
  ),
);
const MOST_TERMS = 40;
const SHORTEST_ABBREVIATION = 3;
const LONGEST_WORD = 40;

/** Mixed case may mark two words (`unitPrice`) or one (`iPhone`), so both readings are kept. */
const split = (text: string) =>
  [...(text.match(WORD) ?? []), ...(text.match(LETTERS) ?? []).filter((word) => MIXED_CASE.test(word))].map(
    (word) => word.slice(0, LONGEST_WORD).toLowerCase(),
  );

/** The stems in a name such as `order_items.unitPrice`. */
export const stemsOf = (text: string) => new Set(split(text).map(stemmer));

/** A word of a question. `abbreviations` lets "temperature" find `temp`. */
export interface Term {
  stem: string;
  abbreviations: string[];
}

export function termsOf(question: string): Term[] {
  // In a long message, the question tends to be at one end.
  const text = question.length > 2_000 ? `${question.slice(0, 1_000)} ${question.slice(-1_000)}` : question;
  const stems = [
    ...new Set(
      split(text)
        .filter((word) => !FILLER.has(word))
        .map(stemmer),
    ),
  ];
  return stems
    .filter((_, index) => index < MOST_TERMS / 2 || index >= stems.length - MOST_TERMS / 2)
    .map((stem) => {
      const longest = /\d/.test(stem) ? 0 : Math.min(stem.length - 1, 6);
      const length = Math.max(0, longest - SHORTEST_ABBREVIATION + 1);
      return {
        stem,
        abbreviations: Array.from({ length }, (_, extra) => stem.slice(0, SHORTEST_ABBREVIATION + extra)),
      };
    });
}

export const strength = (stems: ReadonlySet<string>, { stem, abbreviations }: Term) =>
  stems.has(stem) ? 1 : abbreviations.some((short) => stems.has(short)) ? 0.4 : 0;

/** Scores items against terms. A term that few items match counts for more. `total` includes any that were left out. */
export function scoreByRarity<Item>(
  items: readonly Item[],
  terms: Term[],
  match: (item: Item, term: Term) => number,
  total = items.length,
) {
  const scored = items.map((item) => ({ item, score: 0 }));
  for (const term of terms) {
    const matches = items.map((item) => match(item, term));
    const rarity = Math.log(1 + total / matches.filter(Boolean).length);
    for (const [index, entry] of scored.entries()) {
      if (matches[index]) entry.score += rarity * matches[index];
    }
  }
  return scored;
}
