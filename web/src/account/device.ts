/** Each browser also names those that it descends from, so the most particular comes first. */
const browsers = { Edge: /Edg/, Opera: /OPR/, Firefox: /Firefox|FxiOS/, Chrome: /Chrom|CriOS/, Safari: /Safari/ };
const systems = {
  iPhone: /iPhone/,
  iPad: /iPad/,
  Android: /Android/,
  macOS: /Mac OS/,
  Windows: /Windows/,
  Linux: /Linux/,
};

/** "Firefox on Linux", from a User-Agent header. */
export function deviceName(userAgent: string | null): string {
  if (!userAgent) return 'Unknown browser';
  const [browser, system] = [browsers, systems].map(
    (known) => Object.entries(known).find(([, mark]) => mark.test(userAgent))?.[0],
  );
  return browser && system ? `${browser} on ${system}` : userAgent;
}
