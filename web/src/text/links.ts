import type { Link, PhrasingContent, Root } from 'mdast';
import { findAndReplace } from 'mdast-util-find-and-replace';

export const cardId = /^t_[0-9a-f]{6,32}$/;
const notePath = /^[\p{L}\p{N}_][\p{L}\p{N}_./-]*\.md(?:#[\p{L}\p{N}_-]+)?$/u;
const word = /(?<![\p{L}\p{N}_./#-])[\p{L}\p{N}_./#-]*[\p{L}\p{N}_]/gu;
const cardIdInText = /\bt_[0-9a-f]{6,32}\b/g;

const link = (url: string, child: PhrasingContent): Link => ({ type: 'link', url, children: [child] });

/** A remark plugin that links card ids to their cards and, given a base URL, paths of Markdown notes to it. */
export function linkReferences({ notesUrl }: { notesUrl: string | null }) {
  const noteUrl = (text: string) =>
    notesUrl && notePath.test(text) ? `${notesUrl}${/[/=]$/.test(notesUrl) ? '' : '/'}${encodeURI(text)}` : null;
  const urlOf = (text: string) => (cardId.test(text) ? `/cards/${text}` : noteUrl(text));

  const linkText = (value: string) => {
    const url = urlOf(value);
    return url !== null && link(url, { type: 'text', value });
  };

  const linkCode = (parent: { children: Root['children'] }) => {
    parent.children.forEach((node, index) => {
      if (node.type === 'link') node.url = urlOf(node.url) ?? node.url;
      else if (node.type === 'inlineCode') {
        const url = urlOf(node.value);
        if (url !== null) parent.children[index] = link(url, node);
      } else if ('children' in node && node.type !== 'linkReference') linkCode(node);
    });
  };

  return (tree: Root) => {
    linkCode(tree);
    findAndReplace(
      tree,
      [
        [word, linkText],
        [cardIdInText, linkText],
      ],
      { ignore: ['link', 'linkReference'] },
    );
  };
}
