// Usage: bundler ENTRY OUTDIR. Writes `index.mjs`, which exports `handler`; `start.cjs`, which holds all that a
// cold start needs; and a chunk for each dynamic import.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build, type Plugin } from 'rolldown';

const PROJECT_ROOT = join(import.meta.dirname, '../..');

// Importing CommonJS would make Node scan all of it for its exports.
const INDEX = `import { createRequire } from 'node:module';
export const { handler } = createRequire(import.meta.url)('./start.cjs');
`;

const DISPATCHERS_ID = '\0undici-dispatchers';
const DISPATCHERS = `import Dispatcher from 'undici/lib/dispatcher/dispatcher.js';
import request from 'undici/lib/api/api-request.js';
export { default as Agent } from 'undici/lib/dispatcher/agent.js';
export { default as Pool } from 'undici/lib/dispatcher/pool.js';
export { default as buildConnector } from 'undici/lib/core/connect.js';
Dispatcher.prototype.request = request;
`;
/** Tied to the end of a path, since the folders above the project may have any name. */
const NEEDS_ONLY_DISPATCHERS =
  /(?:shared.core.(?:aws|outbound)|providers.bedrock|connection.UndiciConnection)\.[jt]s$/;

/** undici cannot be tree-shaken, and over half of it is fetch, WebSocket, caches and mocks, which few rounds use. */
const slimUndici: Plugin = {
  name: 'slim-undici',
  resolveId: {
    filter: { id: /^undici$/ },
    handler: (_id, importer = '') => (NEEDS_ONLY_DISPATCHERS.test(importer) ? DISPATCHERS_ID : undefined),
  },
  load: { filter: { id: new RegExp(DISPATCHERS_ID) }, handler: () => DISPATCHERS },
};

const [entry = '', dir = ''] = process.argv.slice(2);
await build({
  cwd: PROJECT_ROOT,
  input: { start: entry },
  platform: 'node',
  // The AWS SDK's ES modules can be tree-shaken; its CommonJS builds cannot.
  resolve: { mainFields: ['module', 'main'] },
  plugins: [slimUndici],
  // Advice that does not apply: a module may be lazy for one function and not for another.
  checks: { ineffectiveDynamicImport: false, ineffectiveChunkOptimization: false },
  preserveEntrySignatures: 'allow-extension',
  output: {
    dir,
    // An ES module's import of Node's own modules loads their lazy parts too, a second undici among them.
    format: 'cjs',
    dynamicImportInCjs: false,
    entryFileNames: '[name].cjs',
    chunkFileNames: '[name]-[hash].cjs',
    minify: true,
    // For reading a logged stack afterwards. Loading maps at run time would slow the cold start.
    sourcemap: 'hidden',
    sourcemapExcludeSources: true,
  },
});
await writeFile(join(dir, 'index.mjs'), INDEX);
