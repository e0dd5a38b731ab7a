import { Signal } from '../api/signal';

export const themes = ['system', 'light', 'dark'] as const;
type Theme = (typeof themes)[number];

export const theme = new Signal<Theme>('system');

/** Applies a theme and remembers it. Any other word means the system's. */
export function setTheme(name: string | null): void {
  const chosen = themes.find((known) => known === name) ?? 'system';
  document.documentElement.dataset.theme = chosen;
  localStorage.setItem('theme', chosen);
  theme.set(chosen);
}

export const restoreTheme = () => setTheme(localStorage.getItem('theme'));
