import * as z from 'zod';
import { findTenant } from '../../shared/identity/tenants.ts';
import { route } from '../http/route.ts';

export const signIn = route({
  id: 'service.sign_in',
  method: 'GET',
  path: '/api/roundhouse/sign_in',
  summary: "Say how a tenant's users sign in to the console; call it under /t/{tenant}",
  access: 'public',
  response: z.object({
    oidc: z.object({ issuer: z.string(), client_id: z.string(), audience: z.string() }).optional(),
  }),
  async handle({ raw }, { platform }) {
    // A tenant that does not exist answers as one without OIDC does.
    const { oidc } = (await findTenant(platform, raw.tenantId() ?? ''))?.config ?? {};
    return {
      oidc: oidc && {
        issuer: oidc.issuer,
        client_id: oidc.client_id ?? oidc.audience,
        audience: oidc.audience,
      },
    };
  },
});
