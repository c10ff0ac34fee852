import * as z from 'zod';
import { basicAuth } from '../core/basic-auth.ts';
import { badRequest } from '../core/errors.ts';

/** The fields by which a request supplies an Elasticsearch credential. They are write-only. */
export const DataCredential = z.strictObject({
  api_key: z
    .string()
    .regex(/^[\x21-\x7e]{1,4096}$/, 'must be the encoded API key, with no spaces')
    .optional(),
  username: z.string().min(1).max(512).optional(),
  password: z.string().min(1).max(1024).optional(),
});
export type DataCredential = z.infer<typeof DataCredential>;

export type DataSecret = { authorization: string };

export function toDataSecret(
  { api_key, username, password }: DataCredential,
  field: string,
): DataSecret | undefined {
  if (api_key && !username && !password) return { authorization: `ApiKey ${api_key}` };
  if (!api_key && username && password) {
    return { authorization: basicAuth(username, password) };
  }
  if (!api_key && !username && !password) return undefined;
  throw badRequest(`[request body.${field}]: give either api_key, or both username and password`);
}
