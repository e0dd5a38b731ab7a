/** The API's path, for both HTTP and websockets. */
export const endpoint = '/graphql';

export function socketUrl(): string {
  return `${location.protocol === 'https:' ? 'wss' : 'ws'}://${location.host}${endpoint}`;
}
