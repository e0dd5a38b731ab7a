import { CardCommentDocument } from '../api/generated';
import { request } from '../api/request';
import { draftName, draftSubjects, readDraft, useDraftSubjects, writeDraft } from '../ui/drafts';
import { uploadsOf } from '../ui/Uploads';
import { Values } from '../ui/values';
import type { ChangeAt } from './drawn';

/** The line that a comment is on. */
export interface LinePlace extends ChangeAt {
  file: string;
  line: number;
  removedLine: boolean;
}

/** What the draft of a comment on that line goes by. */
export const lineSubject = ({ card, head, file, line, removedLine }: LinePlace) =>
  JSON.stringify({ card, head, file, line, removedLine });

const placesOn = (card: string | undefined, subjects: string[]) =>
  subjects.map((subject) => JSON.parse(subject) as LinePlace).filter((place) => place.card === card);

/** The lines of a card's change on which a comment has been typed and not sent. */
export const useUnsentLines = (card: string | undefined) => placesOn(card, useDraftSubjects('line-comment'));

/** A comment on a line of an earlier round goes on the card, and says where it was. */
export const commentOnEarlier = ({ card, file, line }: LinePlace, body: string, uploads: string[]) =>
  request(CardCommentDocument, {
    input: { card, body: `On \`${file}\`, line ${line} of an earlier round:\n\n${body}`, uploads },
  });

/** Sends the unsent comments, so that they go with a decision. */
export async function sendLineComments({ card, head }: ChangeAt): Promise<void> {
  for (const place of placesOn(card, draftSubjects('line-comment'))) {
    const name = draftName('line-comment', lineSubject(place));
    const values = new Values(readDraft(name) ?? { base: {}, typed: {} }, name);
    const [body, uploads] = [values.raw('text'), await uploadsOf(values)];
    if (body.trim() || uploads.length > 0)
      await (place.head === head
        ? request(CardCommentDocument, { input: { ...place, body, uploads } })
        : commentOnEarlier(place, body, uploads));
    writeDraft(name, null);
  }
}
