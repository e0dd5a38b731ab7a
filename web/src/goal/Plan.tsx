import './goal.css';
import { ArrowDown, ArrowUp, Pencil, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { CardDocument, CardUpdateDocument, type GoalDetailFragment, type GoalPartFragment } from '../api/generated';
import { request } from '../api/request';
import { CardLink } from '../card/CardLink';
import { editCard } from '../card/edits';
import { moveCard } from '../card/moves';
import { nameCards } from '../card/names';
import { label, quoted } from '../text/format';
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
      <Edits parts={goal.cards} />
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
  const edit = editOf<Pick<Card, 'title' | 'body' | 'version'>>({
    shown: card,
    fields: ({ title, body }) => ({ title, body }),
    read: async () => (await request(CardDocument, { id: card.id })).card,
    save: (values, { version }) => {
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
    card.dependsOn.nodes.map(({ id }) => id),
  ]);

/** A plan is longer than the screen, so what has changed while it was being read is named beside its buttons. */
function Edits({ parts }: { parts: GoalPartFragment[] }) {
  const [first] = useState(parts);
  const within = (some: GoalPartFragment[], { card }: GoalPartFragment) =>
    some.find((other) => other.card.id === card.id);
  const edits = [
    ...parts.flatMap((part, index) => {
      const was = within(first, part);
      return was && wording(was) === wording(part) ? [] : `card ${index + 1} ${was ? 'has changed' : 'is new'}`;
    }),
    ...first.filter((part) => !within(parts, part)).map(({ card }) => `${quoted(card.title)} was dropped`),
  ];
  return (
    edits.length > 0 && (
      <p className="notice call" role="status">
        Since you opened this plan, {edits.join(', ')}.
      </p>
    )
  );
}
