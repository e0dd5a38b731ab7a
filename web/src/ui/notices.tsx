import { Check, Copy } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from 'react';
import { messageOf } from '../api/request';

export function Problem({ error }: { error: unknown }) {
  return error ? (
    <p className="notice failed" role="alert">
      {messageOf(error)}
    </p>
  ) : null;
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

interface MoreProps {
  onClick?: () => void;
  /** Also reads on when the button scrolls into view. Give it a `key` that follows the length of the list. */
  whenSeen?: boolean;
  name?: string;
  children: ReactNode;
}

export function ShowMore({ onClick, whenSeen, name, children }: MoreProps) {
  const button = useRef<HTMLButtonElement>(null);
  const onSeen = useEffectEvent(() => onClick?.());
  const watching = whenSeen && onClick !== undefined;
  useEffect(() => {
    if (!watching || !button.current) return;
    const observer = new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) onSeen();
    });
    observer.observe(button.current);
    return () => observer.disconnect();
  }, [watching]);
  return (
    onClick && (
      <button ref={button} className="button quiet show-more" aria-label={name} onClick={onClick}>
        {children}
      </button>
    )
  );
}

/** Text to copy. On plain HTTP, where the clipboard is closed to the page, the button selects it instead. */
export function CopyBox({ text, name }: { text: string; name: string }) {
  const box = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
    } catch {
      if (box.current) getSelection()?.selectAllChildren(box.current);
    }
  };
  return (
    <div className="copy-box">
      <pre ref={box}>{text}</pre>
      <button
        type="button"
        className="icon-button"
        aria-label={copied ? 'Copied' : `Copy ${name}`}
        onClick={() => void copy()}
        onBlur={() => setCopied(false)}
      >
        {copied ? <Check /> : <Copy />}
      </button>
    </div>
  );
}
