import { memoized } from '../../core/lazy.ts';
import type { Field } from '../../elasticsearch/fields.ts';
import { quoteName } from '../../esql/quote.ts';
import type { Candidate } from './concordance.ts';
import type { Examples } from './examples.ts';
import type { Target } from './families.ts';
import { rankFields } from './rank.ts';
import type { Profile } from './survey.ts';
import type { Term } from './words.ts';

const LONGEST_DESCRIPTION = 100;

/** What a query can use. ES|QL cannot see nested fields, and finds a multi-field through its parent. */
export const queryableFields = memoized(({ fields }: Profile) =>
  fields.filter(({ path, nestedIn, multiField }) => !nestedIn && !multiField && !/\p{Cc}/u.test(path)),
);

export function describeField({ path, type }: Field, examples?: Examples): string {
  const values = examples?.get(path)?.map((value) => `"${value}"`);
  return `${quoteName(path)} (${type}${values ? `, e.g. ${values.join(' ')}` : ''})`;
}

/** As many fields as fit, the ones that suit the terms first. */
export function describeFields(profile: Profile, terms: Term[], budget: number, examples?: Examples): string {
  const fields = queryableFields(profile);
  const shown: string[] = [];
  let length = 0;
  for (const field of rankFields(fields, terms)) {
    const text = describeField(field, examples);
    length += text.length + 2;
    if (length > budget - 25) return [...shown, `and ${fields.length - shown.length} more fields`].join(', ');
    shown.push(text);
  }
  return shown.join(', ');
}

function remarkOn({ kind, indices }: Target): string | undefined {
  if (kind === 'pattern') return `${indices.length} indices, ${indices[0]} to ${indices.at(-1)}`;
  return kind === 'alias' && indices.length === 1 ? `alias of ${indices[0]}` : undefined;
}

/** A target's name, and what a reader should know before querying it. */
export function describeTarget({ target, profile }: Candidate, frozen: ReadonlySet<string>): string {
  const remarks = [
    profile.description?.slice(0, LONGEST_DESCRIPTION).replace(/\s+/g, ' '),
    remarkOn(target),
    target.indices.every((index) => frozen.has(index)) && 'frozen tier only',
  ].filter(Boolean);
  return `- ${target.name}${remarks.length > 0 ? ` [${remarks.join('; ')}]` : ''}: `;
}
