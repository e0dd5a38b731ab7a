import { ApiError } from './request';
import { sessionKey } from './session';

/** Puts a file on a card, and throws an `ApiError` if that fails. */
export async function upload(card: string, file: File): Promise<void> {
  let refusal: { error: { code: string; message: string } };
  try {
    const query = new URLSearchParams({ card, name: file.name });
    const response = await fetch(`/api/attachments?${query.toString()}`, {
      method: 'POST',
      headers: sessionKey(),
      body: file,
    });
    if (response.ok) return;
    refusal = (await response.json()) as typeof refusal;
  } catch {
    throw new ApiError('UNAVAILABLE', `The file ${file.name} did not reach the server. It can be up to 25 MB.`);
  }
  throw new ApiError(refusal.error.code, `Cannot attach ${file.name}: ${refusal.error.message}`);
}

/** Saves an attachment. A plain link could not carry the session's key. */
export async function download({ path, name }: { path: string; name: string }): Promise<void> {
  const response = await fetch(path, { headers: sessionKey() }).catch(() => null);
  if (!response?.ok)
    throw new ApiError('UNAVAILABLE', `The file ${name} could not be fetched. It may have been deleted.`);
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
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

const mostToImport = 25 * 2 ** 20;

/** `onSent` hears the share of the files that has gone, which `fetch` cannot tell. */
export function importFiles(files: File[], options: URLSearchParams, onSent: (share: number) => void) {
  return new Promise<ImportReport>((resolve, reject) => {
    if (files.reduce((sum, { size }) => sum + size, 0) > mostToImport)
      throw new ApiError('TOO_LARGE', 'The file is larger than 25 MB. Import it with: board import');
    const sending = new XMLHttpRequest();
    sending.open('POST', `/api/import?${options.toString()}`);
    for (const [name, value] of Object.entries(sessionKey())) sending.setRequestHeader(name, value);
    sending.responseType = 'json';
    sending.upload.onprogress = ({ loaded, total }) => onSent(loaded / total);
    sending.upload.onload = () => onSent(1);
    sending.onloadend = () => {
      const answer = sending.response as (ImportReport & { error?: { code: string; message: string } }) | null;
      if (sending.status === 200 && answer) resolve(answer);
      else {
        const lost = { code: 'UNAVAILABLE', message: 'No answer came. Try again: nothing is ever imported twice.' };
        const { code, message } = answer?.error ?? lost;
        reject(new ApiError(code, message));
      }
    };
    const form = new FormData();
    for (const file of files) form.append('file', file);
    sending.send(form);
  });
}
