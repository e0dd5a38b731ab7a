import './inbox.css';
import { useLayoutEffect, type ReactNode } from 'react';
import { CardCommentDocument, type InboxAction } from '../api/generated';
import { refresh } from '../api/queries';
import { hasCode, request } from '../api/request';
import { sendFiles } from '../card/files';
import { useDraftSubjects } from '../ui/drafts';
import { BareTextArea } from '../ui/fields';
import { Form, SendButton, type Submit } from '../ui/Form';
import { Uploads, uploadsOf } from '../ui/Uploads';
import { holdReply, replySubject } from './Unsent';

export interface ReplyAction {
  label: string;
  /** With none, the text goes as a comment. */
  send?: (text: string) => Promise<unknown>;
  /** What the inbox calls it. */
  action?: InboxAction;
  disabled?: boolean;
  /** What it does that cannot be undone. */
  warning?: string;
}

interface Props {
  card: string;
  /** What on that card it replies to. Each has a draft of its own. */
  to: string;
  /** Of what is decided on. When it changes, the buttons take no tap for a moment. */
  version?: number | string;
  label: string;
  required?: boolean;
  /** What can be done with the text, the most usual first. Where there are several, no key chooses among them. */
  actions: ReplyAction[];
  /** Texts that one press sends with the first action, before whatever was typed. */
  options?: string[];
  /** Set once someone else has dealt with it. It takes the place of the buttons, and the text can go as a comment. */
  outcome?: ReactNode;
  /** Called once it has been sent, unless more was typed meanwhile. */
  onSent?: () => void;
}

/** Deals with something in place: a line of text, and the buttons that send it. */
export function Reply({ card, to, version, label, required, actions, options = [], outcome, onSent }: Props) {
  const subject = replySubject(card, to);
  useLayoutEffect(() => holdReply(subject), [subject]);
  const unsent = useDraftSubjects('reply').includes(subject) && Boolean(outcome);
  const sending =
    ({ send }: ReplyAction, option = ''): Submit =>
    async (values) => {
      const body = `${option}\n\n${values.raw('text')}`.trim();
      if (!send) return request(CardCommentDocument, { input: { card, body, uploads: await uploadsOf(values) } });
      await sendFiles(card, values);
      return send(body).catch((error: unknown) => {
        if (hasCode(error, 'CONFLICT')) void refresh();
        throw error;
      });
    };
  const offered: ReplyAction[] = outcome ? (unsent ? [{ label: 'Comment' }] : []) : actions;
  const [usual, ...others] = offered;
  const only = others.length === 0 && !usual?.disabled ? usual : undefined;
  const buttons = (only ? [] : offered.toReversed()).map((action) => (
    <SendButton
      key={action.label}
      data-action={action.action}
      primary={action === usual}
      disabled={action.disabled}
      warning={action.warning}
      onSend={sending(action)}
    >
      {action.label}
    </SendButton>
  ));
  return (
    <div
      className="replying"
      data-steady={version}
      role={unsent ? 'group' : undefined}
      aria-label={unsent ? 'Unsent reply' : undefined}
    >
      <Form
        kind="reply"
        subject={subject}
        className="reply"
        action={only?.label}
        onSubmit={only && sending(only)}
        buttons={buttons}
        onSent={() => {
          void refresh();
          onSent?.();
        }}
      >
        {outcome}
        {unsent && <small>You had not sent this. It can still go on the card as a comment.</small>}
        {usual && !outcome && options.length > 0 && (
          <div className="options" role="group" aria-label="Suggested answers" data-steady>
            {options.map((option) => (
              <SendButton key={option} onSend={sending(usual, option)}>
                {option}
              </SendButton>
            ))}
          </div>
        )}
        {usual && <Uploads compact />}
        <BareTextArea
          name="text"
          aria-label={label}
          placeholder={`${label}…`}
          rows={1}
          required={required && !outcome}
          hidden={!usual}
        />
      </Form>
    </div>
  );
}
