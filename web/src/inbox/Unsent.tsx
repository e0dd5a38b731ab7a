import { CardCommentDocument } from '../api/generated';
import { write } from '../api/queries';
import { useSignal } from '../api/signal';
import { CardLink } from '../card/CardLink';
import { shortId } from '../text/format';
import { Composer } from '../ui/Composer';
import { draftNames, draftsChanged } from '../ui/drafts';

export const replyDraft = (card: string, to: string) => `reply:${card}:${to}`;

const held: string[] = [];
const announce = () => draftsChanged.set(draftsChanged.get() + 1);

/** Marks a reply's draft as on screen or on its way, until the returned function is called. */
export function holdReply(draft: string): () => void {
  held.push(draft);
  announce();
  return () => {
    held.splice(held.indexOf(draft), 1);
    announce();
  };
}

/** Replies that were being typed when someone else dealt with their question, on one card or on any. */
export function Unsent({ card }: { card?: string }) {
  useSignal(draftsChanged);
  return draftNames()
    .filter((draft) => draft.startsWith(card ? replyDraft(card, '') : 'reply:') && !held.includes(draft))
    .map((draft) => {
      const id = draft.split(':')[1] ?? '';
      return (
        <div key={draft} className="notice call" role="group" aria-label="Unsent reply">
          <small>
            You had not sent this, on <CardLink id={id}>{shortId(id)}</CardLink>. It can still go there as a comment.
          </small>
          <Composer
            draft={draft}
            label="Your unsent reply"
            action="Comment"
            onSend={(body) => write(CardCommentDocument, { input: { card: id, body } })}
            onCancel={announce}
          />
        </div>
      );
    });
}
