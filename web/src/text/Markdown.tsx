import './markdown.css';
import { memo } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkBreaks from 'remark-breaks';
import remarkGfm from 'remark-gfm';
import { CardLink } from '../card/CardLink';
import { useWorkspace } from '../shell/workspace';
import { cardId, linkReferences } from './links';

const components: Components = {
  a: ({ href, children }) => {
    if (!href) return children;
    const id = href.replace(/^\/cards\//, '');
    if (cardId.test(id)) return <CardLink id={id}>{children}</CardLink>;
    return (
      <a href={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    );
  },
  // Loading a picture would tell another host who is reading, so it stays a link.
  img: ({ src, alt }) => (
    <a href={src} target="_blank" rel="noreferrer">
      {alt?.trim() ? alt : src}
    </a>
  ),
  input: ({ checked }) => (
    <input type="checkbox" checked={checked} disabled aria-label={checked ? 'Done' : 'Not done'} />
  ),
};

/** Users' Markdown. HTML in it is shown as text, and links keep only safe schemes. With `breaks`, each line stays one. */
export const Markdown = memo(function Markdown({ text, breaks }: { text: string; breaks?: boolean }) {
  const { notesUrl } = useWorkspace().server;
  return (
    <div className="markdown">
      <ReactMarkdown
        remarkPlugins={[remarkGfm, [linkReferences, { notesUrl }], ...(breaks ? [remarkBreaks] : [])]}
        components={components}
      >
        {text}
      </ReactMarkdown>
    </div>
  );
});
