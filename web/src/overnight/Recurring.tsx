import { Plus } from 'lucide-react';
import { isNotHeartbeat, useRefreshAt, useRefreshOn } from '../api/feed';
import {
  ScheduleDeleteDocument,
  ScheduleRunDocument,
  SchedulesDocument,
  ScheduleUpdateDocument,
  type ScheduleEntryFragment,
} from '../api/generated';
import { useApi, write } from '../api/queries';
import { nameInWords } from '../card/anyAgent';
import { CardLine } from '../card/CardLink';
import { localTime } from '../text/format';
import { Confirm } from '../ui/Confirm';
import { openDialog } from '../ui/Dialog';
import { Empty, Problem } from '../ui/notices';
import { attempt } from '../ui/toast';
import { RecurringDialog } from './RecurringDialog';
import { inWords } from './rhythms';

export function Recurring() {
  const { data, error } = useApi(SchedulesDocument, {});
  useRefreshOn(SchedulesDocument, isNotHeartbeat, 2000);
  useRefreshAt(
    SchedulesDocument,
    data?.schedules.flatMap(({ nextTimes }) => nextTimes),
  );
  if (!data) return <Problem error={error} />;
  return (
    <section>
      <div className="section-head">
        <h2>Recurring cards</h2>
        <button className="button" onClick={() => openDialog(<RecurringDialog />)}>
          <Plus />
          New recurring card
        </button>
      </div>
      {data.schedules.length === 0 && (
        <Empty title="No card recurs">
          <p>A recurring card comes at set times, unless the last one is still open.</p>
        </Empty>
      )}
      <ul className="rows orders" aria-label="Recurring cards">
        {data.schedules.map((schedule) => (
          <Entry key={schedule.id} {...schedule} />
        ))}
      </ul>
    </section>
  );
}

function Entry({ id, title, cron, timeZone, paused, assignee, problem, nextTimes, lastCard }: ScheduleEntryFragment) {
  const input = { schedule: id };
  const isOpen = lastCard !== null && !['DONE', 'ARCHIVED'].includes(lastCard.status);
  return (
    <li>
      <div className="grow">
        <div className="row wrap">
          <b className="clip">{title}</b> {assignee && `for ${nameInWords(assignee)}`}
          {paused && <span className="tag">Paused</span>}
        </div>
        <small>
          {inWords(cron)}, {timeZone}
        </small>
        {!paused && <small>Next: {nextTimes.map(localTime).join(' · ')}</small>}
        {lastCard && <CardLine card={lastCard} />}
        {problem && <p className="notice failed">It made no card last time: {problem}</p>}
      </div>
      <div className="row">
        <button className="button" disabled={isOpen} onClick={() => attempt(write(ScheduleRunDocument, { input }))}>
          Run now
        </button>
        <button
          key={String(paused)}
          className="button"
          onClick={() => attempt(write(ScheduleUpdateDocument, { input: { ...input, paused: !paused } }))}
        >
          {paused ? 'Resume' : 'Pause'}
        </button>
        <Confirm
          action="Remove"
          question={`End “${title}”?`}
          onConfirm={() => write(ScheduleDeleteDocument, { input })}
        >
          The cards that it has made stay.
        </Confirm>
      </div>
    </li>
  );
}
