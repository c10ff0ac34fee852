import { illegalArgument, unsupported } from '../errors.ts';

// Writes regular expressions for RE2, DuckDB's engine, which takes linear time.

export const escapeRegex = (text: string) => text.replace(/[\\^$.*+?()[\]{}|-]/g, '\\$&');

/** `*` is any text, `?` one character, and a backslash escapes. */
export const wildcardToRegex = (pattern: string) =>
  pattern.replace(/\\?./gsu, (part) => {
    if (part === '*' || part === '?') return part === '*' ? '.*' : '.';
    return escapeRegex(part.replace(/^\\(?=.)/s, ''));
  });

/** Lucene's expressions have no anchors or flags, and give `@` and double quotes a meaning. */
export const luceneToRegex = (pattern: string) =>
  pattern.replace(/\\.|\[(?:\\.|[^\]\\])*\]|"[^"]*"|\(\?|[$^@&~#<]/gsu, (part) => {
    if (/^\\[^dDsSwW\W]/.test(part))
      throw illegalArgument(`invalid character class [${part}] in [${pattern}]`);
    if ('&~#<'.includes(part))
      throw unsupported(`the operator [${part}] in the regular expression [${pattern}]`);
    if (part.startsWith('"')) return `(?:${escapeRegex(part.slice(1, -1))})`;
    return { '@': '(?:.*)', '(?': '(\\?', '^': '\\^', $: '\\$' }[part] ?? part;
  });
