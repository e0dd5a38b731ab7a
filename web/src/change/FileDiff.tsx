import { Fragment, useMemo, useState } from 'react';
import {
  CardCommentDocument,
  ChangeDocument,
  type ChangedFileFragment,
  type LineCommentFragment,
} from '../api/generated';
import { refresh } from '../api/queries';
import { request } from '../api/request';
import { plural } from '../text/format';
import { Composer } from '../ui/Composer';
import { Post } from '../ui/Post';
import { highlight } from './highlight';
import { ImageDiff, type Images } from './ImageDiff';
import { lineSubject, useUnsentLines } from './lineComments';
import type { Hunk, Line } from './patch';

interface Props {
  file: ChangedFileFragment;
  hunks: Hunk[];
  images: Images;
  startsOpen: boolean;
  card: string;
  head: string;
  comments: LineCommentFragment[];
  /** The kinds of line that take a comment. */
  commentable: Line['kind'][];
}

const isOn = (comment: LineCommentFragment, line: Line, head: string) =>
  comment.head === head && comment.line === line.number && comment.removedLine === (line.kind === 'removed');

export function FileDiff(props: Props) {
  const { file, hunks, images, comments, head } = props;
  const isImage = Boolean(images.before ?? images.after);
  const [open, setOpen] = useState(props.startsOpen && (hunks.length > 0 || comments.length > 0 || isImage));
  const elsewhere = comments.filter((comment) => !hunks.flat().some((line) => isOn(comment, line, head)));
  return (
    <details className="file" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code className="grow">
          {file.oldPath && `${file.oldPath} → `}
          {file.path}
        </code>
        {file.protected && (
          <span className="tag" title="It is among the files that say what passing means.">
            Protected
          </span>
        )}
        {comments.length > 0 && <span className="tag">{plural(comments.length, 'comment')}</span>}
        {file.oldMode && file.newMode && file.oldMode !== file.newMode && (
          <span className="tag">
            Mode {file.oldMode} → {file.newMode}
          </span>
        )}
        {file.leftOut && <span className="tag">Too large to show</span>}
        {file.binary && <span className="tag">Binary</span>}
        {!file.binary && file.added + file.removed > 0 && (
          <small className="nowrap">
            <span className="added">+{file.added}</span> <span className="danger">−{file.removed}</span>
          </small>
        )}
      </summary>
      {open && <Comments comments={elsewhere} head={head} />}
      {open && isImage && <ImageDiff {...images} />}
      {open && hunks.map((hunk, index) => <Lines key={index} {...props} hunk={hunk} />)}
      {open && hunks.length === 0 && !isImage && <p className="muted">There are no lines to show here.</p>}
    </details>
  );
}

const signs = { same: '', added: '+', removed: '−' };

function Lines({ file: { path }, hunk, card, head, comments, commentable }: Props & { hunk: Hunk }) {
  const tokens = useMemo(() => highlight(path, hunk), [path, hunk]);
  const [writing, setWriting] = useState<string | null>(null);
  const unsent = useUnsentLines(card).map(lineSubject);
  return (
    <div className="hunk">
      {hunk.map((line, index) => {
        const removedLine = line.kind === 'removed';
        const name = `${removedLine ? 'removed ' : ''}line ${line.number}`;
        const place = { card, head, file: path, line: line.number, removedLine };
        const takesComment = commentable.includes(line.kind);
        const send = async (body: string, uploads: string[]) => {
          await request(CardCommentDocument, { input: { ...place, body, uploads } });
          await refresh(ChangeDocument);
        };
        return (
          <Fragment key={name}>
            <div className="line" data-kind={line.kind}>
              <button aria-label={`Comment on ${name}`} disabled={!takesComment} onClick={() => setWriting(name)}>
                {line.number}
              </button>
              <code data-sign={signs[line.kind]}>
                {tokens[index]?.map(({ text, className }, at) => (
                  <span key={at} className={className}>
                    {text}
                  </span>
                ))}
              </code>
            </div>
            <Comments comments={comments.filter((comment) => isOn(comment, line, head))} head={head} />
            {(writing === name || (takesComment && unsent.length > 0 && unsent.includes(lineSubject(place)))) && (
              <Composer
                kind="line-comment"
                subject={lineSubject(place)}
                label={`Your comment on ${name}`}
                action="Comment"
                takesFiles
                autoFocus={writing === name}
                onSend={send}
                onClose={() => setWriting(null)}
              />
            )}
          </Fragment>
        );
      })}
    </div>
  );
}

function Comments({ comments, head }: Pick<Props, 'comments' | 'head'>) {
  return (
    comments.length > 0 && (
      <ul className="posts">
        {comments.map(({ id, author, createdAt, body, attachments, line, head: at }) => (
          <Post
            key={id}
            author={author.name}
            time={createdAt}
            body={body}
            files={attachments}
            action={at !== head && <small>An earlier round{line !== null && `, line ${line}`}</small>}
          />
        ))}
      </ul>
    )
  );
}
