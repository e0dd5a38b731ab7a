import { useState } from 'react';
import {
  CardRevertDocument,
  RevertPlanDocument,
  type CardDetailFragment,
  type CardRefFragment,
  type RevertPlanQuery,
} from '../api/generated';
import { write } from '../api/queries';
import { hasCode, request } from '../api/request';
import { CardLine, CardLink } from '../card/CardLink';
import { moveCard } from '../card/moves';
import { openDialog } from '../ui/Dialog';
import { TextArea } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { toast } from '../ui/toast';

function Cards({ heading, cards }: { heading: string; cards: CardRefFragment[] }) {
  return (
    cards.length > 0 && (
      <div className="notice" role="group" aria-label={heading}>
        <h3>{heading}</h3>
        {cards.map((card) => (
          <CardLine key={card.id} card={card} />
        ))}
      </div>
    )
  );
}

type RevertPlan = RevertPlanQuery['revertPlan'];

const readPlan = async (card: string) => (await request(RevertPlanDocument, { card })).revertPlan;

/** Names the cards that a revert bears on, and then asks. */
export async function askToRevert(card: string): Promise<void> {
  openDialog(<RevertDialog card={card} first={await readPlan(card)} />);
}

function RevertDialog({ card, first }: { card: string; first: RevertPlan }) {
  const [plan, setPlan] = useState(first);
  const { cards, builtOn, sameFiles } = plan;
  const revert = async () => {
    const input = { card, force: builtOn.length > 0, expectedCards: [...cards, ...builtOn].map(({ id }) => id) };
    const { cardRevert } = await write(CardRevertDocument, { input }).catch(async (refusal: unknown) => {
      if (hasCode(refusal, 'CONFLICT')) setPlan(await readPlan(card));
      throw refusal;
    });
    toast(
      <>
        It is being reverted. <CardLink id={cardRevert.card.id}>View</CardLink>
      </>,
    );
  };
  return (
    <FormDialog kind="confirm" title="Revert this work?" action="Revert" danger onSubmit={revert}>
      <p>The revert is checked, and lands with no review. If it conflicts or fails, an agent gets it.</p>
      <Cards heading="To be reverted" cards={cards} />
      <Cards heading="Built on that, and landed" cards={builtOn} />
      <Cards heading="Landed since, in the same files" cards={sameFiles} />
    </FormDialog>
  );
}

export function TryAgainDialog({ card }: { card: CardDetailFragment }) {
  return (
    <FormDialog
      kind="move"
      subject={`${card.id}:again`}
      title="Try it again"
      action="Try again"
      onSubmit={(values) => moveCard(card, { status: 'READY', note: values.optional('note') })}
    >
      <TextArea label="What to do differently" name="note" hint="The next run’s context has this note." />
    </FormDialog>
  );
}

/** On a card whose change someone has asked to revert. */
export function RevertedBy({ card: { revertedBy } }: { card: CardDetailFragment }) {
  return revertedBy && <Cards heading="Its revert" cards={[revertedBy]} />;
}
