import { ApiError } from './request';
import { sessionKey } from './session';

const mostBytes = 25 * 2 ** 20;

async function send(route: string, place: Record<string, string>, file: File): Promise<void> {
  if (file.size > mostBytes) throw new ApiError('TOO_LARGE', `Cannot attach ${file.name}: it is larger than 25 MB.`);
  let refusal: { error: { code: string; message: string } };
  try {
    const query = new URLSearchParams({ ...place, name: file.name });
    const response = await fetch(`${route}?${query.toString()}`, { method: 'POST', headers: sessionKey(), body: file });
    if (response.ok) return;
    refusal = (await response.json()) as typeof refusal;
  } catch {
    throw new ApiError('UNAVAILABLE', `The file ${file.name} did not reach the server.`);
  }
  throw new ApiError(refusal.error.code, `Cannot attach ${file.name}: ${refusal.error.message}`);
}

/** Puts a file on a card, and throws an `ApiError` if that fails. */
export const attach = (card: string, file: File) => send('/api/attachments', { card }, file);

/** Sends a file for a later write to name by that id. */
export const upload = (id: string, file: File) => send('/api/uploads', { id }, file);

export interface StoredFile {
  path: string;
  name: string;
}

/** A plain link or an image's address could not carry the session's key. */
async function read({ path, name }: StoredFile, type: string): Promise<Blob> {
  const response = await fetch(path, { headers: sessionKey() }).catch(() => null);
  if (!response?.ok)
    throw new ApiError('UNAVAILABLE', `The file ${name} could not be fetched. It may have been deleted.`);
  return new Blob([await response.blob()], { type });
}

/** Saves an attachment. */
export async function download(file: StoredFile): Promise<void> {
  const href = URL.createObjectURL(await read(file, 'application/octet-stream'));
  Object.assign(document.createElement('a'), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The media type of a file whose name is an image's. Browsers tell the kinds apart by themselves, but for SVG. */
export function imageType(name: string): string | undefined {
  if (/\.svg$/i.test(name)) return 'image/svg+xml';
  return /\.(png|jpe?g|gif|webp|bmp|ico|avif)$/i.test(name) ? 'image/png' : undefined;
}

/** A `data:` address has no origin, so a script in an SVG gains nothing even if the image is opened by itself. */
export async function imageAddress(file: StoredFile): Promise<string> {
  const reader = new FileReader();
  reader.readAsDataURL(await read(file, imageType(file.name) ?? ''));
  await new Promise((resolve) => (reader.onloadend = resolve));
  return reader.result as string;
}

/** The API's `ImportReport`. */
export interface ImportReport {
  dryRun: boolean;
  created: number;
  updated: number;
  unchanged: number;
  kept: number;
  pausedBoards: string[];
  written: unknown[];
  notes: { kind: string; cardId: string | null; sourceId: string | null; text: string }[];
}

interface Refusal {
  code: string;
  message: string;
  field?: string;
}

/** `onSent` hears the share of the files that has gone, which `fetch` cannot tell. */
export function importFiles(files: File[], options: URLSearchParams, onSent: (share: number) => void) {
  return new Promise<ImportReport>((resolve, reject) => {
    if (files.reduce((sum, { size }) => sum + size, 0) > mostBytes)
      throw new ApiError('TOO_LARGE', 'The file is larger than 25 MB. Import it with: board import');
    const sending = new XMLHttpRequest();
    sending.open('POST', `/api/import?${options.toString()}`);
    for (const [name, value] of Object.entries(sessionKey())) sending.setRequestHeader(name, value);
    sending.responseType = 'json';
    sending.upload.onprogress = ({ loaded, total }) => onSent(loaded / total);
    sending.upload.onload = () => onSent(1);
    sending.onloadend = () => {
      const answer = sending.response as (ImportReport & { error?: Refusal }) | null;
      if (sending.status === 200 && answer) resolve(answer);
      else {
        const lost: Refusal = {
          code: 'UNAVAILABLE',
          message: 'No answer came. Try again: nothing is ever imported twice.',
        };
        const { code, message, field } = answer?.error ?? lost;
        reject(new ApiError(code, message, field));
      }
    };
    const form = new FormData();
    for (const file of files) form.append('file', file);
    sending.send(form);
  });
}
