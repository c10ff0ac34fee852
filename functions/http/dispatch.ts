import type { APIGatewayProxyEvent } from 'aws-lambda';
import { TrieRouter } from 'hono/router/trie-router';
import { badRequest, PlatformError } from '../../shared/core/errors.ts';
import { isJsonObject } from '../../shared/core/json.ts';
import type { LogFields } from '../../shared/core/telemetry.ts';
import type { Credentials } from '../../shared/identity/authenticate.ts';
import { ACT_AS_HEADER } from '../../shared/identity/key-caller.ts';
import { administersTenant } from '../../shared/identity/roles.ts';
import { type TenantRef, tenantStore } from '../../shared/identity/tenant.ts';
import { type Invocation, readAhead, Scope } from '../../shared/runtime/scope.ts';
import { lookAhead } from '../../shared/usage/admission.ts';
import { RateLimiter } from '../../shared/usage/rate-limit.ts';
import { API_VERSION, decodeSegment, headersOf, jsonBodyOf, queryOf, splitPath } from './request.ts';
import type { Route } from './route.ts';

interface Guarded {
  route: Route;
  credentials: Credentials;
  spaceId: string;
  /** The conversation that the request seems to be about. */
  conversationId(): string | undefined;
  /** Gathers what the request's log line will say. */
  noted: LogFields;
}

const STARTS_ROUND = /\/converse(\/async)?$/;

/** Finds a request's route, checks who is calling, and runs it. */
export function dispatcher(routes: readonly Route[]) {
  const rateLimiter = new RateLimiter();
  const router = new TrieRouter<Route>();
  for (const route of routes) router.add(route.method, route.path.replace(/\{(\w+)\}/g, ':$1'), route);

  return async (event: APIGatewayProxyEvent, invocation: Invocation, noted: LogFields): Promise<unknown> => {
    const { tenantId, spaceId, path } = splitPath(event.path);
    const [[match]] = router.match(event.httpMethod, path);
    if (!match)
      throw new PlatformError(
        'notFound',
        `There is no route ${event.httpMethod} ${path}. See /api/openapi.json.`,
      );
    const [route, encoded] = match;
    noted.route = route.id;

    const headers = headersOf(event);
    if ((headers['elastic-api-version'] ?? API_VERSION) !== API_VERSION) {
      throw badRequest(`[request headers.elastic-api-version]: the only version is ${API_VERSION}`);
    }
    const params = Object.fromEntries(
      Object.entries(encoded).map(([name, value]) => [name, decodeSegment(`${value}`)]),
    );
    let parsed: unknown;
    const body = () => {
      parsed ??= route.body && jsonBodyOf(event);
      return parsed;
    };
    const credentials = { authorization: headers.authorization, actAs: headers[ACT_AS_HEADER], tenantId };
    const conversationId = () => params.conversation_id ?? conversationIdIn(body);
    const context = await contextFor(
      { route, credentials, spaceId, conversationId, noted },
      invocation,
      rateLimiter,
    );
    return route.invoke({ params, headers, query: queryOf(event), body: body() }, context, event);
  };
}

function conversationIdIn(body: () => unknown): string | undefined {
  try {
    const value = body();
    return isJsonObject(value) && typeof value.conversation_id === 'string'
      ? value.conversation_id
      : undefined;
  } catch {
    // A bad body is reported after the credential has been checked.
    return undefined;
  }
}

async function contextFor(
  request: Guarded,
  invocation: Invocation,
  rateLimiter: RateLimiter,
): Promise<Invocation> {
  const { route, credentials, spaceId, noted } = request;
  const { platform } = invocation;
  const { access } = route;
  if (access === 'public') return invocation;
  if (access === 'operator') {
    await platform.authenticator.operator(credentials);
    return invocation;
  }

  const inSpace = access !== 'user' && access !== 'tenantAdmin';
  const beginReads = (tenant: TenantRef) => ({
    journals: readAhead(platform, tenant, spaceId, request.conversationId()),
    adoptQuotas: STARTS_ROUND.test(route.path) ? lookAhead(tenantStore(platform.root, tenant)) : undefined,
  });
  const likely = inSpace && platform.authenticator.likelyTenant(credentials);
  const early = likely && beginReads(likely);
  const caller = await platform.authenticator.caller(credentials);
  Object.assign(noted, { tenant: caller.tenant.id, user_id: caller.user.id });
  const authenticated = { ...invocation, caller, log: invocation.log.with({ tenant: caller.tenant.id }) };
  // With no guess to go on, the reads still go beside the lease of request permits.
  const reads = inSpace && (early || beginReads(caller.tenant.ref));
  await rateLimiter.admit(caller.tenant, authenticated.log);

  if (reads) {
    reads.adoptQuotas?.(caller.tenant);
    return Scope.open(authenticated, spaceId, access, reads.journals);
  }
  if (access === 'tenantAdmin' && !administersTenant(caller.grants)) {
    throw new PlatformError('forbidden', 'This needs the admin role in every space of the tenant.');
  }
  return authenticated;
}
