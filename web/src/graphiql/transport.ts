import { createTransport, type Transport } from '@graphiql/toolkit';
import { createClient } from 'graphql-ws';
import { sessionKey } from '../api/session';
import { endpoint, socketUrl } from '../api/socket';

const http = createTransport({ url: endpoint, enableIncrementalDelivery: false });

/**
 * Sends each operation with the page's cookie, or with the Authorization in GraphiQL's Headers tab.
 * A browser cannot put a header on a websocket, so each subscription opens its own and names it there.
 */
export const transport: Transport = {
  url: endpoint,
  method: http.method,
  supportedMethods: http.supportedMethods,
  send(request) {
    const authorization = new Headers(request.headers).get('Authorization');
    const subscriptionClient = createClient({
      url: socketUrl(),
      connectionParams: authorization === null ? sessionKey() : { Authorization: authorization },
    });
    return createTransport({
      url: endpoint,
      enableIncrementalDelivery: false,
      subscriptionClient,
      headers: sessionKey(),
    }).send(request);
  },
};
