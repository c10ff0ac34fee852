import * as z from 'zod';
import { glob } from '../../../../shared/core/glob.ts';
import type { Json } from '../../../../shared/core/json.ts';
import { oneOrMany, unsupported } from '../errors.ts';
import { dataTypeOf, textOf } from '../store/field-types.ts';
import type { Field } from '../store/mapping.ts';
import { isSearchable, isString } from '../values/types.ts';
import { boosted, type Clause, onField, type SearchContext } from './clause.ts';
import { bestOf, type Compiler, fieldQuery, leafPaths, onPath, query, Scalar } from './compiler.ts';
import { Boost, MatchOptions, match, matchPhrase } from './full-text.ts';

const MultiMatch = MatchOptions.extend({
  query: Scalar,
  fields: oneOrMany(z.string()).default([]),
  type: z.string().default('best_fields'),
  tie_breaker: z.number().optional(),
});

function multiMatch(body: z.infer<typeof MultiMatch>, context: SearchContext): Clause {
  if (!['best_fields', 'most_fields', 'phrase'].includes(body.type))
    throw unsupported(`the [multi_match] type [${body.type}]`);
  const search = body.type === 'phrase' ? matchPhrase : match;
  const clauses = (body.fields.length > 0 ? body.fields : ['*']).flatMap((entry) => {
    const [, pattern = '', boost = 1] = /^(.*?)(?:\^(\d+(?:\.\d+)?))?$/s.exec(entry) ?? [];
    const matches = glob(pattern);
    const options = { ...body, boost: Number(boost), lenient: body.lenient ?? pattern === '*' };
    // Words can match only strings, and leaving the rest out keeps a wide index searchable.
    const isPlainWords = options.lenient && !/\d|^(?:true|false)$/.test(textOf(body.query) ?? '');
    const couldMatch = (field: Field) => {
      const type = dataTypeOf(field);
      return isPlainWords ? isString(type) : field.path === pattern || isSearchable(type);
    };
    const paths = leafPaths(context, (field) => matches(field.path) && couldMatch(field));
    return paths.map((path) =>
      onField(context, path, (searched) => search(context, searched, body.query, options)),
    );
  });
  return boosted(bestOf(clauses, body.tie_breaker ?? Number(body.type === 'most_fields')), body.boost);
}

const fullText = <T extends MatchOptions & { query: Json }>(schema: z.ZodType<T>, search: typeof match) =>
  fieldQuery('query', schema, (path, options, context) =>
    onPath(context, path, (searched) => search(context, searched, options.query, options), [options.query]),
  );

/** Queries on words. */
export const TEXT_QUERIES: Record<string, Compiler> = {
  match: fullText(MatchOptions.extend({ query: Scalar }), match),
  match_phrase: fullText(
    MatchOptions.pick({ boost: true, zero_terms_query: true }).extend({ query: Scalar }),
    matchPhrase,
  ),
  multi_match: query(MultiMatch, multiMatch),
  semantic: query(
    z.strictObject({ field: z.string(), query: Scalar, boost: Boost }),
    ({ field, query: text, boost }, context) =>
      onField(context, field, (searched) => match(context, searched, text, { boost })),
  ),
};
