import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolders } from './scratch.ts';

const newFolder = scratchFolders();

it('gives all of undici to a module that needs it, whatever the folders above it are called', () => {
  const project = join(newFolder(), 'shared-core');
  mkdirSync(project);
  symlinkSync(resolve('node_modules'), join(project, 'node_modules'), 'junction');
  const [entry, outdir] = [join(project, 'handler.js'), newFolder()];
  writeFileSync(entry, "export { fetch as handler } from 'undici';");
  execFileSync(process.execPath, ['infra/aws/bundler.ts', entry, outdir], { stdio: 'pipe' });
  expect(createRequire(import.meta.url)(join(outdir, 'start.cjs')).handler).toBeTypeOf('function');
});
