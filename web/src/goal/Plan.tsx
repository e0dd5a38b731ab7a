import './goal.css';
import { ArrowDown, ArrowUp, Pencil, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { CardDocument, CardUpdateDocument, type GoalDetailFragment, type GoalPartFragment } from '../api/generated';
import { request } from '../api/request';
import { CardLink } from '../card/CardLink';
import { editCard } from '../card/edits';
import { moveCard } from '../card/moves';
import { nameCards } from '../card/names';
import { dollars, label, quoted } from '../text/format';
import { Markdown } from '../text/Markdown';
import { openDialog } from '../ui/Dialog';
import { editOf } from '../ui/editOf';
import { Input, TextArea } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { attempt } from '../ui/toast';
import { GoalGraph } from './GoalGraph';

type Card = GoalPartFragment['card'];

/** The cards that are proposed for a goal, each with all that its worker will be told. */
export function Plan({ goal, locked }: { goal: GoalDetailFragment; locked?: boolean }) {
  return (
    <div className="plan" role="group" aria-label="Plan">
      <div className="goal-cards">
        <GoalGraph parts={goal.cards} proposed />
        <ol aria-label="Proposed cards">
          {goal.cards.map((part, index) => (
            <li key={part.card.id} data-steady={part.card.version}>
              <CardLink id={part.card.id} className="plan-title">
                <span className="muted">{index + 1}.</span> {part.card.title}
              </CardLink>
              <Asked card={part.card} />
              <div className="row wrap">
                <Terms goal={goal} part={part} />
                {!locked && part.card.verbs.includes('update') && (
                  <Controls part={part} above={goal.cards[index - 1]} below={goal.cards[index + 1]} />
                )}
              </div>
            </li>
          ))}
        </ol>
      </div>
      <Edits goal={goal} />
    </div>
  );
}

function Asked({ card: { body, contract } }: { card: Card }) {
  const terms = Object.entries({
    Objective: contract.objective,
    Returns: contract.returns.join(', '),
    Scope: contract.scope.join(', '),
    Verification: contract.verification,
  });
  const text = [body, ...terms.map(([name, words]) => words && `**${name}:** ${words}`)].filter(Boolean).join('\n\n');
  return text && <Markdown text={text} />;
}

/** What a card comes after, and where it differs from what a plan's cards have by default. */
function Terms({ goal, part: { card } }: { goal: GoalDetailFragment; part: GoalPartFragment }) {
  const numberOf = (id: string) => goal.cards.findIndex((other) => other.card.id === id) + 1;
  const after = card.dependsOn.nodes
    .toSorted((a, b) => numberOf(a.id) - numberOf(b.id))
    .map(({ id, title }) => numberOf(id) || quoted(title));
  const terms = [
    after.length > 0 ? `After ${after.join(', ')}` : 'Waits for no other card',
    card.assignee && `for ${card.assignee.name}`,
    card.repo !== goal.card.repo && `in ${card.repo ?? 'no repo'}`,
    card.model && `with ${card.model}`,
    card.contract.budget?.usd && `up to ${dollars(card.contract.budget.usd)}`,
    card.kind !== 'WORK' && label(card.kind),
  ];
  return <small className="grow">{terms.filter(Boolean).join(' · ')}</small>;
}

interface Neighbours {
  part: GoalPartFragment;
  above?: GoalPartFragment;
  below?: GoalPartFragment;
}

function Controls({ part: { card, after }, above, below }: Neighbours) {
  const name = nameCards([card]);
  const reorder = (side: 'before' | 'after', other: Card) => () =>
    attempt(moveCard(card, { [side]: other.id }, { said: () => `Put ${name} ${side} ${nameCards([other])}.` }));
  const drop = () => attempt(moveCard(card, { status: 'ARCHIVED' }, { said: () => `Dropped ${name} from the plan.` }));
  const controls = [
    { verb: 'Move up', Icon: ArrowUp, run: above && !after.includes(above.card.id) && reorder('before', above.card) },
    {
      verb: 'Move down',
      Icon: ArrowDown,
      run: below && !below.after.includes(card.id) && reorder('after', below.card),
    },
    { verb: 'Edit', Icon: Pencil, run: () => openDialog(<EditDialog card={card} />) },
    { verb: 'Drop', Icon: Trash2, run: drop },
  ];
  return (
    <span className="plan-controls">
      {controls.map(({ verb, Icon, run }) => (
        <button
          key={verb}
          className="icon-button"
          title={verb}
          aria-label={`${verb}: ${card.title}`}
          disabled={!run}
          onClick={run || undefined}
        >
          <Icon />
        </button>
      ))}
    </span>
  );
}

function EditDialog({ card }: { card: Card }) {
  const edit = editOf<Pick<Card, 'title' | 'body' | 'version' | 'status'>>({
    shown: card,
    fields: ({ title, body }) => ({ title, body }),
    read: async () => (await request(CardDocument, { id: card.id })).card,
    save: (values, { version, status }) => {
      if (status === 'ARCHIVED') throw new Error('Nothing was saved, since this card is no longer in the plan.');
      const body = values.text('body') ? values.raw('body') : null;
      const change = { title: values.raw('title'), body, clear: values.blank('body') };
      const input = { ...change, card: card.id, expectedVersion: version };
      return editCard(card.id, request(CardUpdateDocument, { input }));
    },
  });
  return (
    <FormDialog kind="plan-card" subject={card.id} {...edit} title="Edit a card of the plan" action="Save" wide>
      <Input label="Title" name="title" required />
      <TextArea label="Description" name="body" hint="Its assignee and what it comes after are in the card’s panel." />
    </FormDialog>
  );
}

const wording = ({ card }: GoalPartFragment) =>
  JSON.stringify([
    card.title,
    card.body,
    card.contract,
    card.assignee,
    card.repo,
    card.model,
    card.kind,
    card.dependsOn.nodes.map(({ id }) => id),
  ]);

const partOf = ({ cards }: GoalDetailFragment, id: string) => cards.find(({ card }) => card.id === id);

/** The order of the cards that a plan shares with another. */
const orderOf = ({ cards }: GoalDetailFragment, other: GoalDetailFragment) =>
  cards.flatMap(({ card }) => (partOf(other, card.id) ? card.id : [])).join();

/** A plan is longer than the screen, so what has changed while it was being read is named beside its buttons. */
function Edits({ goal }: { goal: GoalDetailFragment }) {
  const [drawn, setDrawn] = useState([goal]);
  if (drawn.at(-1)?.planVersion !== goal.planVersion) setDrawn([...drawn, goal]);
  const [first = goal] = drawn;
  const edits = [
    ...goal.cards.map(({ card }, index) => {
      const wordings = drawn.flatMap((plan) => partOf(plan, card.id) ?? []).map(wording);
      // They are counted, so that one edit does not hide the next.
      const times = wordings.slice(1).filter((words, at) => words !== wordings[at]).length;
      if (!partOf(first, card.id)) return `card ${index + 1} is new`;
      return times > 0 && `card ${index + 1} has changed${times > 1 ? ` ${times} times` : ''}`;
    }),
    ...first.cards.map(({ card }) => !partOf(goal, card.id) && `${quoted(card.title)} was dropped`),
    orderOf(first, goal) !== orderOf(goal, first) && 'the order has changed',
    first.card.contract.budget?.usd !== goal.card.contract.budget?.usd && 'the budget has changed',
  ].filter(Boolean);
  return (
    edits.length > 0 && (
      <p className="notice call" role="status">
        Since you opened this plan, {edits.join(', ')}.
      </p>
    )
  );
}
