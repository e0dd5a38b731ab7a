import { ApiError } from './request';

/** Puts a file on a card, and throws an `ApiError` if that fails. */
export async function upload(card: string, file: File): Promise<void> {
  let refusal: { error: { code: string; message: string } };
  try {
    const query = new URLSearchParams({ card, name: file.name });
    const response = await fetch(`/api/attachments?${query.toString()}`, { method: 'POST', body: file });
    if (response.ok) return;
    refusal = (await response.json()) as typeof refusal;
  } catch {
    throw new ApiError('UNAVAILABLE', `The file ${file.name} did not reach the server. It can be up to 25 MB.`);
  }
  throw new ApiError(refusal.error.code, `Cannot attach ${file.name}: ${refusal.error.message}`);
}
