import { useLayoutEffect, useRef, useState } from 'react';
import type { GoalHeadFragment, InboxEntryFragment } from '../api/generated';
import { CardLine } from '../card/CardLink';
import { subjectOf } from '../change/states';
import { GoalFigures } from '../goal/GoalFigures';
import { Keys } from '../shell/Shortcuts';
import { plural } from '../text/format';
import { pressSteadily } from '../ui/steadyButtons';
import { differs, steadied } from '../ui/SteadyList';
import { useKeys } from '../ui/useKeys';
import { Decision } from './Item';
import { ItemOutcome } from './outcomes';
import { holdReply, replySubject } from './Unsent';

const workOf = ({ card }: InboxEntryFragment) => subjectOf(card) ?? card;

/** The changes as they were first drawn, and then the new ones. One that comes back for another round has its old place. */
function useSteps(items: InboxEntryFragment[]) {
  const fresh = items.map((item) => ({ key: workOf(item).id, item, gone: false }));
  const [drawn, setDrawn] = useState(fresh);
  const steps = steadied(drawn, fresh);
  if (differs(steps, drawn)) setDrawn(steps);
  return steps;
}

/** A change keeps one box for its notes through all its rounds, so that a new round does not interrupt the typing. */
const replyTo = 'change';

/** Notes on a change that is one step away are not stray, so they are not offered as comments. */
function useHeldReplies(items: InboxEntryFragment[]) {
  const subjects = items.map((item) => replySubject(workOf(item).id, replyTo)).join();
  useLayoutEffect(() => {
    const releases = subjects.split(',').map(holdReply);
    return () => releases.forEach((release) => release());
  }, [subjects]);
}

interface Props {
  goal: GoalHeadFragment;
  items: InboxEntryFragment[];
  near: boolean;
}

/** A goal's changes, one at a time and in its order. A decision leads to the next that is open. */
export function Reading({ goal, items, near }: Props) {
  const steps = useSteps(items);
  const [chosen, setChosen] = useState<{ at: number }>();
  const at = chosen?.at ?? 0;
  useHeldReplies(items);
  const box = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (!chosen) return;
    box.current?.focus({ preventScroll: true });
    box.current?.scrollIntoView();
  }, [chosen]);

  const go = (to: number) => {
    if (steps[to]) setChosen({ at: to });
  };
  const nextOpen = [...steps.slice(at + 1), ...steps.slice(0, at)].find(({ gone }) => !gone);
  // The answer to a decision may come late. To go on then would take the focus, and turn typing into shortcuts.
  const goOnUnlessLeft = () => {
    const isHere = document.activeElement === document.body || box.current?.contains(document.activeElement);
    if (isHere && nextOpen) setChosen((now) => (now === chosen ? { at: steps.indexOf(nextOpen) } : now));
  };
  useReadingKeys(box, (by) => go(at + by));

  const step = steps[at];
  if (!step) return null;
  const { item, gone } = step;
  return (
    <section
      ref={box}
      className="goal-changes"
      aria-label={`Changes of ${goal.card.title}`}
      data-begun={chosen !== undefined}
      tabIndex={-1}
      onKeyDown={({ key, currentTarget }) => key === 'Escape' && currentTarget.focus({ preventScroll: true })}
    >
      <div className="row">
        <CardLine card={goal.card} />
        <span className="tag">{plural(items.length, 'change')} to read</span>
      </div>
      <GoalFigures goal={goal} />
      <div className="change-steps" role="group" aria-label="Changes" data-steady>
        {steps.map((each, index) => (
          <button
            key={each.key}
            className="button"
            title={workOf(each.item).title}
            aria-label={`${index + 1}: ${workOf(each.item).title}${each.gone ? ', dealt with' : ''}`}
            aria-current={index === at ? 'step' : undefined}
            data-dealt={each.gone}
            onClick={() => go(index)}
          >
            {index + 1}
          </button>
        ))}
      </div>
      <h2 aria-live="polite">
        <CardLine card={workOf(item)} />
      </h2>
      <Decision
        key={step.key}
        item={item}
        outcome={gone && <ItemOutcome item={item.id} />}
        near={near || chosen !== undefined}
        replyTo={replyTo}
        onDecided={goOnUnlessLeft}
      />
      <div className="row" data-steady>
        <small className="change-keys outside wide-only">
          <Keys keys="J" /> read them by keyboard
        </small>
        <small className="change-keys inside wide-only">
          <Keys keys="J K" /> next, previous <Keys keys="R" /> write notes <Keys keys="Shift A" /> approve
        </small>
        <span className="grow" />
        {nextOpen && (
          <button className="button" onClick={() => go(steps.indexOf(nextOpen))}>
            Next
          </button>
        )}
      </div>
    </section>
  );
}

/** The keys work while the focus is in the box. From outside any, J enters the first. */
function useReadingKeys(box: { current: HTMLElement | null }, move: (by: number) => void) {
  const inside = (run: () => void) => () => (box.current?.contains(document.activeElement) ? run() : false);
  const find = (selector: string) => box.current?.querySelector<HTMLElement>(`.reply ${selector}`);
  // Work that has been scrolled out of sight is not approved.
  const approve = inside(() => {
    const { top = 0, bottom = 0 } = box.current?.getBoundingClientRect() ?? {};
    if (top < innerHeight && bottom > 0) pressSteadily(find('[data-action=APPROVE]'));
  });
  useKeys({
    j: () => (document.activeElement?.closest('.goal-changes, .panel') ? inside(() => move(1))() : move(0)),
    k: inside(() => move(-1)),
    r: inside(() => find('textarea')?.focus()),
    A: (event) => event.shiftKey && !event.repeat && approve(),
  });
}
