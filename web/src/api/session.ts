const name = 'Board-Session-Key';

/**
 * The other half of this browser's session. Its cookie also goes to any other port of the host, such as an agent's preview
 * server. This stays with the origin, and the cookie counts for nothing without it.
 */
export function sessionKey(): Record<string, string> {
  const key = localStorage.getItem(name) ?? crypto.getRandomValues(new Uint32Array(8)).join('-');
  localStorage.setItem(name, key);
  return { [name]: key };
}

/** GraphiQL once kept its headers and answers in the browser. */
export function forgetGraphiql(): void {
  for (const key of Object.keys(localStorage)) if (key.startsWith('graphiql:')) localStorage.removeItem(key);
}
