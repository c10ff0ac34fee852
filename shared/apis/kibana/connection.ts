import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { PlatformError } from '../../core/errors.ts';
import { compress, decompress } from '../../journal/compression.ts';
import type { Store } from '../../journal/store.ts';
import type { Operation, Reduced, Reference } from '../operation.ts';
import { classify } from './policy.ts';

export type KibanaAddress = {
  url: string;
  ca?: string;
  /** The tenant's shared credential, if whoever set the URL showed that they know it. */
  sharedSecretId?: string;
};

export type KibanaConnection = KibanaAddress & { documentId: string; operations: number; offered: number };

type Loaded = { operations: Operation[]; reference: Reference };

const ROW = 'connection';

const rowsOf = (tenant: Store) => tenant.rows<KibanaConnection>('kibana');
const folderOf = (tenant: Store, { documentId }: KibanaConnection) => tenant.within('kibana', documentId);
const blobOf = (tenant: Store, connection: KibanaConnection) => `${folderOf(tenant, connection).key}/reduced`;

/** A stored document never changes, so it needs no expiry. */
const loaded = new LRUCache<string, Loaded>({ maxSize: 32 * 2 ** 20 });

export const readConnection = async (tenant: Store) => (await rowsOf(tenant).get(ROW))?.value;

export async function saveConnection(tenant: Store, address: KibanaAddress, reduced: Reduced) {
  const connection: KibanaConnection = {
    ...address,
    documentId: randomUUID(),
    operations: reduced.endpoints.length,
    offered: reduced.endpoints.filter((endpoint) => !classify(endpoint).withheld).length,
  };
  const before = await readConnection(tenant);
  await tenant.backend.blobs.put(blobOf(tenant, connection), compress(JSON.stringify(reduced)));
  await rowsOf(tenant).put(ROW, connection);
  if (before) await folderOf(tenant, before).deleteBlobs();
  return connection;
}

export async function deleteConnection(tenant: Store): Promise<void> {
  await rowsOf(tenant).delete(ROW);
  await tenant.within('kibana').deleteBlobs();
}

export async function loadDocument(tenant: Store, connection: KibanaConnection): Promise<Loaded> {
  const key = blobOf(tenant, connection);
  const known = loaded.get(key);
  if (known) return known;
  const bytes = await tenant.backend.blobs.get(key);
  if (!bytes) throw new PlatformError('unavailable', "The tenant's Kibana has just been changed. Try again.");
  const text = decompress(bytes);
  const { endpoints, reference } = JSON.parse(text) as Reduced;
  const document = { operations: endpoints.map(classify), reference };
  loaded.set(key, document, { size: text.length });
  return document;
}
