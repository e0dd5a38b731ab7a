import { navigate } from 'wouter/use-browser-location';
import { CardPurgeDocument, CommentDeleteDocument, type CardDetailFragment } from '../api/generated';
import { write } from '../api/queries';
import { request } from '../api/request';
import { useWorkspace } from '../shell/workspace';
import { Confirm } from '../ui/Confirm';
import { toast } from '../ui/toast';

export function PurgeButton({ card }: { card: CardDetailFragment }) {
  const purge = async () => {
    await request(CardPurgeDocument, { input: { card: card.id } });
    navigate(`/${location.search}`, { replace: true });
    toast('Purged the card.');
  };
  return (
    <Confirm action="Purge" question="Purge this card?" onConfirm={purge}>
      Its comments, runs, logs, report and files go with it, and its text is erased from the history. This cannot be
      undone.
    </Confirm>
  );
}

export function DeleteCommentButton({ id, author }: { id: string; author: string }) {
  const { me } = useWorkspace();
  return (
    (me.name === author || me.role === 'OWNER') && (
      <Confirm
        icon
        action="Delete"
        question="Delete this comment?"
        onConfirm={() => write(CommentDeleteDocument, { input: { id } })}
      >
        Its text is also erased from the card’s history.
      </Confirm>
    )
  );
}
