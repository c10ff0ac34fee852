import {
  createRemoteJWKSet,
  customFetch,
  decodeJwt,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  jwtVerify,
} from 'jose';
import { LRUCache } from 'lru-cache';
import { type Dispatcher, fetch } from 'undici';
import * as z from 'zod';
import { HOUR, SECOND } from '../core/clock.ts';
import { PlatformError } from '../core/errors.ts';
import { type Caller, unauthorized } from './caller.ts';
import { tenantOfIssuer } from './issuers.ts';
import { oidcCaller } from './oidc-caller.ts';
import type { Tenant, TenantServices } from './tenant.ts';
import type { Oidc } from './tenant-config.ts';
import { Username, userOf } from './user.ts';

const MAX_AUDIENCES = 5;
const Discovery = z.object({ jwks_uri: z.url() });
const keySets = new LRUCache<string, JWTVerifyGetKey>({ max: 500, ttl: HOUR });

/** The unverified claims only choose whose keys to verify with. */
export async function authenticateToken(services: TenantServices, token: string): Promise<Caller> {
  try {
    const { iss = '', aud = [] } = decodeJwt(token);
    for (const audience of [aud].flat().slice(0, MAX_AUDIENCES)) {
      const tenant = await tenantOfIssuer(services, { issuer: iss, audience });
      if (tenant?.config.oidc) return await verify(tenant, tenant.config.oidc, token);
    }
  } catch (error) {
    if (error instanceof errors.JOSEError) throw unauthorized(`The token is not valid: ${error.message}.`);
    throw error;
  }
  throw unauthorized("No tenant trusts this token's issuer and audience.");
}

async function verify(tenant: Tenant, oidc: Oidc, token: string): Promise<Caller> {
  const { issuer, audience, username_claim = 'sub' } = oidc;
  const { payload } = await jwtVerify(
    token,
    await keySetOf(oidc, tenant.services.outbound.dispatcher({ trusted: true })),
    {
      issuer,
      audience,
      requiredClaims: ['exp', 'sub'],
      clockTolerance: 30,
      currentDate: new Date(tenant.store.backend.now()),
    },
  );
  const username = Username.safeParse(payload[username_claim]);
  if (!username.success) throw unauthorized(`The token has no usable "${username_claim}" claim.`);
  const user = userOf(`oidc ${issuer}`, `${payload.sub}`, username.data);
  return oidcCaller(tenant, { via: 'oidc', issuer, user, groups: mappedGroups(payload, oidc) });
}

// Only the groups that grant something are kept, since the principal is stored with every round.
function mappedGroups(payload: JWTPayload, { groups_claim = 'groups', role_mappings = [] }: Oidc): string[] {
  const claimed = [payload[groups_claim]].flat();
  return role_mappings.map(({ group }) => group).filter((group) => claimed.includes(group));
}

async function keySetOf({ issuer, jwks_uri }: Oidc, dispatcher: Dispatcher): Promise<JWTVerifyGetKey> {
  const known = keySets.get(`${issuer} ${jwks_uri}`);
  if (known) return known;
  const get = async (url: string) => {
    const reply = await fetch(url, { dispatcher, signal: AbortSignal.timeout(5 * SECOND) }).catch(
      () => undefined,
    );
    const body = reply?.ok ? await reply.json().catch(() => undefined) : undefined;
    if (!body)
      throw new PlatformError('unavailable', `The identity provider did not answer at ${url}. Try again.`);
    return body;
  };
  const discover = async () => {
    const url = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
    const { data } = Discovery.safeParse(await get(url));
    if (data) return data.jwks_uri;
    throw new PlatformError(
      'unavailable',
      `The document at ${url} has no jwks_uri. Check the tenant's issuer.`,
    );
  };
  const keySet = createRemoteJWKSet(new URL(jwks_uri ?? (await discover())), {
    [customFetch]: async (url) => Response.json(await get(url)),
  });
  keySets.set(`${issuer} ${jwks_uri}`, keySet);
  return keySet;
}
