import { CardCommentDocument } from '../api/generated';
import { write } from '../api/queries';
import { Signal, useSignal } from '../api/signal';
import { CardLink } from '../card/CardLink';
import { shortId } from '../text/format';
import { Composer } from '../ui/Composer';
import { useDraftSubjects } from '../ui/drafts';

const held = new Signal<{ subject: string }[]>([]);

export const replySubject = (card: string, to: string) => `${card}:${to}`;

/** Marks a reply's draft as on screen, until the returned function is called. */
export function holdReply(subject: string): () => void {
  const mine = { subject };
  held.set([...held.get(), mine]);
  return () => held.set(held.get().filter((other) => other !== mine));
}

/** Replies that were typed to something which is no longer shown, on one card or on any. */
export function Unsent({ card }: { card?: string }) {
  const shown = useSignal(held).map(({ subject }) => subject);
  return useDraftSubjects('reply')
    .filter((subject) => subject.startsWith(card ? `${card}:` : '') && !shown.includes(subject))
    .map((subject) => {
      const id = subject.split(':')[0] ?? '';
      return (
        <div key={subject} className="notice call" role="group" aria-label="Unsent reply">
          <small>
            You had not sent this, on <CardLink id={id}>{shortId(id)}</CardLink>. It can still go there as a comment.
          </small>
          <Composer
            kind="reply"
            subject={subject}
            label="Your unsent reply"
            action="Comment"
            takesFiles
            onSend={(body, uploads) => write(CardCommentDocument, { input: { card: id, body, uploads } })}
            onClose={() => undefined}
          />
        </div>
      );
    });
}
