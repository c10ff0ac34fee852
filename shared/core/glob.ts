/**
 * Tests names against a pattern in which `*` stands for any text. Given as its pieces between the wildcards,
 * a pattern can hold a literal `*`. It builds no regular expression, so no pattern can make it backtrack.
 */
export function glob(pattern: string | readonly string[]): (name: string) => boolean {
  const [first = '', ...middle] = typeof pattern === 'string' ? pattern.split('*') : pattern;
  const last = middle.pop();
  if (last === undefined) return (name) => name === first;
  return (name) => {
    if (!name.startsWith(first) || !name.endsWith(last)) return false;
    let position = first.length;
    for (const part of middle) {
      const found = name.indexOf(part, position);
      if (found < 0) return false;
      position = found + part.length;
    }
    return position <= name.length - last.length;
  };
}

export function anyGlob(patterns: readonly string[]): (name: string) => boolean {
  const tests = patterns.map(glob);
  return (name) => tests.some((test) => test(name));
}
