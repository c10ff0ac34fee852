import type { RemoteConnector } from '../catalog/connector.ts';
import type { RemoteSecrets } from '../catalog/connector-config.ts';
import { basicAuth } from '../core/basic-auth.ts';
import { badRequest } from '../core/errors.ts';

const OAUTH = 'oauth_authorization_code';

export const usesOAuth = ({ config }: RemoteConnector) =>
  config.authType === OAUTH && config.hasAuth !== false;

function required(value: string | undefined, field: string, authType: string): string {
  if (value === undefined) throw badRequest(`[request body.${field}]: authType ${authType} needs this field`);
  return value;
}

export function oauthClientOf(connector: RemoteConnector) {
  const { config, name } = connector;
  if (!usesOAuth(connector))
    throw badRequest(`Connector "${name}" does not use OAuth, so it needs no authorization.`);
  return {
    authorizationUrl: required(config.authorizationUrl, 'config.authorizationUrl', OAUTH),
    tokenUrl: required(config.tokenUrl, 'config.tokenUrl', OAUTH),
    redirectUri: required(config.redirectUri, 'config.redirectUri', OAUTH),
    clientId: required(config.clientId, 'config.clientId', OAUTH),
  };
}

/** The credential that all of a connector's users share. Throws if the secrets do not fit its `authType`. */
export function sharedCredential(
  { config }: RemoteConnector,
  secrets: RemoteSecrets,
): Record<string, string> {
  const authType = config.hasAuth === false ? 'none' : (config.authType ?? impliedBy(secrets));
  const secret = (name: 'token' | 'apiKey' | 'user' | 'password') =>
    required(secrets[name], `secrets.${name}`, authType);
  switch (authType) {
    case 'bearer':
      return { authorization: `Bearer ${secret('token')}` };
    case 'apiKey':
      return { [config.apiKeyHeaderName ?? 'x-api-key']: secret('apiKey') };
    case 'basic':
    case 'webhook-authentication-basic':
      return { authorization: basicAuth(secret('user'), secret('password')) };
    case 'none':
    case OAUTH:
      return {};
  }
}

function impliedBy({ token, apiKey, user, password }: RemoteSecrets) {
  if (token) return 'bearer';
  if (apiKey) return 'apiKey';
  return user || password ? 'basic' : 'none';
}
