import { glob } from '../core/glob.ts';

/** The comma-separated parts of an index pattern. */
export const partsOf = (pattern: string) =>
  pattern
    .split(',')
    .map((part) => part.trim())
    .filter((part) => part !== '');

/** `remote:logs` is on the cluster `remote`. `logs::data` and `<logs-{now{yyyy|+01:00}}>` are local. */
export function locate(part: string): { cluster?: string; index: string } {
  const [, cluster, index] = /^([^:<]+):(?!:)(.*)$/s.exec(part) ?? [];
  return { cluster, index: index ?? part };
}

export const isRemote = (pattern: string) =>
  partsOf(pattern).some((part) => locate(part).cluster !== undefined);

export const isExclusion = (part: string) => part.startsWith('-') || locate(part).index.startsWith('-');

/** Whether the glob matches the text. When the text is a glob too, true means that it matches no more. */
export const globCovers = (pattern: string, text: string) => glob(pattern)(text);

/** Whether some name matches both globs. */
export function globsOverlap(a: string, b: string): boolean {
  if (!a.includes('*') || !b.includes('*')) return globCovers(a, b) || globCovers(b, a);
  const ends = (it: string) => `${it.slice(0, it.indexOf('*'))}*${it.slice(it.lastIndexOf('*') + 1)}`;
  const [[headA = '', tailA = ''], [headB = '', tailB = '']] = [ends(a).split('*'), ends(b).split('*')];
  return (
    (headA.startsWith(headB) || headB.startsWith(headA)) && (tailA.endsWith(tailB) || tailB.endsWith(tailA))
  );
}
