/** `NEEDS_OWNER` and `needs-owner` both read "Needs owner". */
export function label(name: string): string {
  const words = name.toLowerCase().replace(/[_-]/g, ' ');
  return words === 'todo' ? 'To do' : words.charAt(0).toUpperCase() + words.slice(1);
}

export const plural = (count: number, noun: string) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** A title within a sentence. */
export function quoted(title: string): string {
  const letters = Array.from(title);
  return `“${letters.length > 60 ? `${letters.slice(0, 60).join('')}…` : title}”`;
}

const compactFormat = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export const compact = (value: number) => compactFormat.format(value);

export const dollars = (value: number) => `$${value.toFixed(value > 0 && value < 0.1 ? 3 : 2)}`;

export const percent = (share: number) => `${Math.round(share * 100)}%`;

/** A length of time in its two largest units: "45s", "12m", "3h 5m", "2d 4h". */
export function duration(seconds: number): string {
  const whole = Math.max(0, Math.floor(seconds));
  const [minutes, hours, days] = [Math.floor(whole / 60), Math.floor(whole / 3600), Math.floor(whole / 86400)];
  if (days > 0) return hours % 24 ? `${days}d ${hours % 24}h` : `${days}d`;
  if (hours > 0) return minutes % 60 ? `${hours}h ${minutes % 60}m` : `${hours}h`;
  return minutes > 0 ? `${minutes}m` : `${whole}s`;
}

export function relativeTime(time: string, now: number): string {
  const seconds = (now - Date.parse(time)) / 1000;
  if (Math.abs(seconds) < 60) return 'just now';
  const length = duration(Math.abs(seconds)).replace(/ .*/, '');
  return seconds > 0 ? `${length} ago` : `in ${length}`;
}

/** The beginning of a card's id, which the API accepts in place of the whole while it is unique. */
export const shortId = (id: string) => id.slice(0, 8);

/** A name in another script has little to make a slug from, so it gets its kind and a mark that follows from it. */
export function slugOf(name: string, kind: string): string {
  const plain = name.toLowerCase().normalize('NFKD').replace(/\p{M}/gu, '');
  const slug = plain
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 56)
    .replace(/^-|-$/g, '');
  if (slug && !/(?![a-z])\p{L}/u.test(plain)) return slug;
  const mark = Array.from(name).reduce((sum, letter) => (sum * 131 + (letter.codePointAt(0) ?? 0)) % 36 ** 4, 0);
  return `${/[a-z]/.test(slug) ? slug : kind}-${mark.toString(36)}`;
}

/** An instant as the value of a `datetime-local` input. */
export function localInput(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export const localTime = (time: string) =>
  new Date(time).toLocaleString([], { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' });

/** The server words its sentences in UTC. This puts their times in the reader's zone. */
export const withLocalTimes = (text: string) =>
  text.replace(/(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) UTC/g, (_, day: string, time: string) =>
    localTime(`${day}T${time}Z`),
  );

export function fileSize(bytes: number): string {
  if (bytes < 1024) return plural(bytes, 'byte');
  return bytes < 1024 ** 2 ? `${Math.round(bytes / 1024)} KB` : `${(bytes / 1024 ** 2).toFixed(1)} MB`;
}
