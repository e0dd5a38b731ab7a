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
