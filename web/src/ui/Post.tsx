import type { ReactNode } from 'react';
import type { StoredFile } from '../api/files';
import { Markdown } from '../text/Markdown';
import { Who } from './marks';
import { Pictures } from './Picture';
import { When } from './time';

interface Props {
  author: string;
  time: string;
  body: string;
  files?: StoredFile[];
  /** Goes at the end of the heading. */
  action?: ReactNode;
  children?: ReactNode;
}

/** A comment on a card, or a message in a channel. */
export function Post({ author, time, body, files = [], action, children }: Props) {
  return (
    <li className="post">
      <div className="row">
        <Who name={author} />
        <small className="grow">
          <When time={time} />
        </small>
        {action}
      </div>
      <Markdown text={body} breaks />
      <Pictures files={files} />
      {files.length > 0 && <small>Attached: {files.map(({ name }) => name).join(', ')}</small>}
      {children}
    </li>
  );
}
