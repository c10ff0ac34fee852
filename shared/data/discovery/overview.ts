import { memoized } from '../../core/lazy.ts';

const DEEPEST = 6;
const SMALLEST_GROUP = 3;
const ROOM_FOR_COUNT = 20;
const ODD_ONES_LEAD = '; among them ';

interface Group {
  prefix: string;
  members: string[];
  label: string;
}

const groupOf = (prefix: string, members: string[]): Group => ({
  prefix,
  members,
  label: members.length >= SMALLEST_GROUP ? `${prefix}* (${members.length})` : members.join(', '),
});

/** A survey's names are grouped once, however many questions leave out a few of them. */
const groupingsOf = memoized((_names: string[]): Group[][] => []);

/** Names that share their first words as `words-* (count)`, largest group first. */
function groupsOf(names: string[], words: number, except: ReadonlySet<string>): Group[] {
  const start = new RegExp(`^(?:.[^-_.]*[-_.]?){1,${words}}`);
  const prefixOf = (name: string) => start.exec(name)?.[0] ?? name;
  const groupings = groupingsOf(names);
  groupings[words] ??= [...Map.groupBy(names, prefixOf)].map((group) => groupOf(...group));
  const lessened = new Set([...except].map(prefixOf));
  return groupings[words]
    .map((group) =>
      lessened.has(group.prefix)
        ? groupOf(
            group.prefix,
            group.members.filter((name) => !except.has(name)),
          )
        : group,
    )
    .filter(({ members }) => members.length > 0)
    .sort((a, b) => b.members.length - a.members.length);
}

const lengthOf = (groups: Group[]) => groups.reduce((length, { label }) => length + label.length + 2, 0);

function listWithin(groups: Group[], budget: number): string {
  if (lengthOf(groups) <= budget) return groups.map(({ label }) => label).join(', ');
  let room = budget - ROOM_FOR_COUNT;
  const firstLeftOut = groups.findIndex(({ label }) => {
    room -= label.length + 2;
    return room < 0;
  });
  const more = groups.slice(firstLeftOut).reduce((sum, { members }) => sum + members.length, 0);
  return [...groups.slice(0, firstLeftOut).map(({ label }) => label), `and ${more} more`].join(', ');
}

/**
 * Many names in little space, grouped no more coarsely than the budget demands. Room that is left goes to the
 * names unlike the rest of their group, since those are the ones that a reader could not guess. `except` has some
 * of the names, to leave out.
 */
export function overview(names: string[], budget: number, except: ReadonlySet<string> = new Set()): string {
  const count = names.length - except.size;
  const plain = count > budget ? undefined : names.filter((name) => !except.has(name)).join(', ');
  if (plain !== undefined && plain.length <= budget) return plain;
  let [groups, finer] = [groupsOf(names, 1, except), groupsOf(names, 2, except)];
  for (let words = 3; words <= DEEPEST && lengthOf(finer) <= budget; words++) {
    [groups, finer] = [finer, groupsOf(names, words, except)];
  }
  const summary = listWithin(groups, budget);
  const room = budget - summary.length - ODD_ONES_LEAD.length;
  const shown = new Set(groups.flatMap(({ label }) => label.split(', ')));
  const odd = finer.filter(({ label, members }) => members.length === 1 && !shown.has(label));
  // When most names are odd, none is.
  const standOut = odd.length > 0 && odd.length < count / 2 && room > 5 * ROOM_FOR_COUNT;
  return standOut ? summary + ODD_ONES_LEAD + listWithin(odd, room) : summary;
}
