import { CardCommentDocument } from '../api/generated';
import { request } from '../api/request';
import { forgetUploads, uploadsOf } from '../ui/Uploads';
import type { Values } from '../ui/values';

/** An answer or a decision takes no files. They go before it, as a comment, so that the run which it starts has them. */
export async function sendFiles(card: string, values: Values): Promise<void> {
  const uploads = await uploadsOf(values);
  if (uploads.length === 0) return;
  await request(CardCommentDocument, { input: { card, body: '', uploads } });
  forgetUploads(values);
}
