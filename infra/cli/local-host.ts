// How the other commands find the host that `roundhouse start` runs.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const DEFAULT_DATA_FOLDER = '.roundhouse';
const HOST_FILE = 'host.json';

export interface Announcement {
  url: string;
  /** Unset when the host's tenant uses a real cluster. */
  sandboxUrl?: string;
}

const dataFolder = () => resolve(process.env.ROUNDHOUSE_DATA || DEFAULT_DATA_FOLDER);

export function readKept(name: string): string | undefined {
  const path = join(dataFolder(), name);
  return existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined;
}

/** Returns the function that takes the announcement back. */
export function announceHost(host: Announcement): () => void {
  const path = join(dataFolder(), HOST_FILE);
  writeFileSync(path, JSON.stringify({ ...host, pid: process.pid }));
  return () => rmSync(path, { force: true });
}

/** A killed host leaves its file behind, and its port may since have gone to a program that must not get the key. */
export function findHost(): Announcement | undefined {
  try {
    const { pid, ...host } = JSON.parse(readKept(HOST_FILE) ?? '');
    process.kill(pid, 0);
    return host;
  } catch {
    return undefined;
  }
}

export const noHost = (alternative: string) =>
  `No Roundhouse is running on the data folder ${dataFolder()}. Run "roundhouse start", set ROUNDHOUSE_DATA to its folder, or ${alternative}.`;
