import { useState } from 'react';
import { useRefreshOn } from '../api/feed';
import {
  CardCommentDocument,
  CardCommentsDocument,
  CardContextDocument,
  CardEventsDocument,
  type CardDetailFragment,
} from '../api/generated';
import { refresh, useApi, usePages } from '../api/queries';
import { request } from '../api/request';
import { Composer } from '../ui/Composer';
import { CopyBox, Problem, ShowMore } from '../ui/notices';
import { Post } from '../ui/Post';
import { When } from '../ui/time';
import { describeEvent } from './events';
import { DeleteCommentButton } from './removal';
import { Runs } from './Runs';

interface Props {
  card: CardDetailFragment;
}

const tabs = [
  { name: 'Comments', Tab: Comments },
  { name: 'Runs', Tab: Runs },
  { name: 'Timeline', Tab: Timeline },
  { name: 'Context', Tab: Context },
];

export function Activity({ card }: Props) {
  const [shown, setShown] = useState('Comments');
  return (
    <section aria-label="Activity">
      <div className="tabs">
        {tabs.map(({ name }) => (
          <button key={name} aria-pressed={name === shown} onClick={() => setShown(name)}>
            {name}
            {name === 'Comments' && card.commentCount > 0 && <span className="muted"> {card.commentCount}</span>}
          </button>
        ))}
      </div>
      {tabs.map(({ name, Tab }) => name === shown && <Tab key={name} card={card} />)}
    </section>
  );
}

function Comments({ card: { id, verbs } }: Props) {
  const { nodes, more, error } = usePages(CardCommentsDocument, { id }, (data) => data.card?.comments);
  useRefreshOn(CardCommentsDocument, (change) => change.cardId === id && change.kind !== 'heartbeat');
  const send = async (body: string, uploads: string[]) => {
    await request(CardCommentDocument, { input: { card: id, body, uploads } });
    void refresh(CardCommentsDocument);
  };
  return (
    <>
      {!nodes && <Problem error={error} />}
      <ShowMore onClick={more}>Show earlier comments</ShowMore>
      <ul className="posts" aria-label="Comments">
        {nodes?.toReversed().map((comment) => (
          <Post
            key={comment.id}
            author={comment.author.name}
            time={comment.createdAt}
            body={comment.body}
            files={comment.attachments}
            action={<DeleteCommentButton id={comment.id} author={comment.author.name} />}
          >
            {comment.file && (
              <small>
                On <code>{comment.file}</code>
                {comment.line !== null && `, line ${comment.line}`}
              </small>
            )}
          </Post>
        ))}
      </ul>
      {verbs.includes('comment') && (
        <Composer kind="comment" subject={id} label="Write a comment" action="Comment" takesFiles onSend={send} />
      )}
    </>
  );
}

function Timeline({ card: { id } }: Props) {
  const { nodes, more, error } = usePages(CardEventsDocument, { id }, (data) => data.card?.events);
  useRefreshOn(CardEventsDocument, (change) => change.cardId === id);
  // Of heartbeats in a row, the latest says it all.
  const events = nodes?.filter((event, index) => event.kind !== 'heartbeat' || nodes[index - 1]?.kind !== 'heartbeat');
  return (
    <>
      {!nodes && <Problem error={error} />}
      <ol className="timeline" aria-label="Timeline">
        {events?.map((event) => {
          const { action, detail } = describeEvent(event.kind, event.payload);
          return (
            <li key={event.id}>
              <b>{event.actor?.name ?? 'The board'}</b> {action} · <When time={event.at} />
              {detail && <p className="plain">{detail}</p>}
            </li>
          );
        })}
      </ol>
      <ShowMore onClick={more}>Show earlier events</ShowMore>
    </>
  );
}

function Context({ card: { id } }: Props) {
  const { data, error } = useApi(CardContextDocument, { id });
  useRefreshOn(CardContextDocument, (change) => change.cardId === id);
  return (
    <>
      <p className="muted">The brief that the next run gets.</p>
      {data?.card ? <CopyBox name="the context" text={data.card.context} /> : <Problem error={error} />}
    </>
  );
}
