import type { ReactNode } from 'react';
import { Markdown } from '../text/Markdown';
import { Who } from './marks';
import { When } from './time';

interface Props {
  author: string;
  time: string;
  body: string;
  /** Goes at the end of the heading. */
  action?: ReactNode;
  children?: ReactNode;
}

/** A comment on a card, or a message in a channel. */
export function Post({ author, time, body, action, children }: Props) {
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
      {children}
    </li>
  );
}
