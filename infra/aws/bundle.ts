import { execFileSync } from 'node:child_process';
import { extname, join } from 'node:path';
import type { FunctionName } from './topology.ts';

/** `.ts` in a checkout, and `.js` in the installed package. */
const EXTENSION = extname(import.meta.filename);

export const sourceFolderOf = (name: FunctionName) => join(import.meta.dirname, '../../functions', name);

/** Builds one function as Lambda runs it. CDK cannot await, so the bundler has a process of its own. */
export function bundleFunction(name: FunctionName, outdir: string): void {
  const bundler = join(import.meta.dirname, `bundler${EXTENSION}`);
  const entry = join(sourceFolderOf(name), `handler${EXTENSION}`);
  execFileSync(process.execPath, [bundler, entry, outdir], { stdio: ['ignore', 'ignore', 'inherit'] });
}
