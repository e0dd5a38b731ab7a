import { AttentionRaiseDocument, CardAskDocument } from '../api/generated';
import { refresh } from '../api/queries';
import { request } from '../api/request';
import { RosterOptions } from '../card/options';
import { Checkbox, Select, TextArea, useText } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import type { Values } from '../ui/values';

/** Puts a card in someone's inbox, with a question or only a reason. */
export function CallDialog({ card, mayBlock }: { card: string; mayBlock: boolean }) {
  const send = async (values: Values) => {
    const [text, member] = [values.text('text'), values.optional('member')];
    const question = { question: text, options: values.list('options', '\n'), block: values.checked('block') };
    if (values.text('need') === 'answer') await request(CardAskDocument, { input: { card, member, ...question } });
    else await request(AttentionRaiseDocument, { input: { card, member, reason: text } });
    await refresh();
  };
  return (
    <FormDialog kind="ask" subject={card} start={{ need: 'answer' }} title="Ask someone" action="Send" onSubmit={send}>
      <CallFields mayBlock={mayBlock} />
    </FormDialog>
  );
}

function CallFields({ mayBlock }: { mayBlock: boolean }) {
  const asking = useText('need') === 'answer';
  return (
    <>
      <TextArea label={asking ? 'Question' : 'Reason'} name="text" required />
      <div className="fields">
        <Select label="For" name="member">
          <option value="">Any person</option>
          <RosterOptions />
        </Select>
        <Select label="I need" name="need">
          <option value="answer">An answer</option>
          <option value="attention">Only their attention</option>
        </Select>
      </div>
      {asking && <TextArea label="Suggested answers" name="options" hint="One on each line." />}
      {asking && mayBlock && <Checkbox label="Block the card until it is answered" name="block" />}
    </>
  );
}
