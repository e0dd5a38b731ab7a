import { CronTimesDocument, ScheduleCreateDocument } from '../api/generated';
import { useApi, write } from '../api/queries';
import { messageOf } from '../api/request';
import { anyAgent, AnyAgentOption, useAgentsAreRunning } from '../card/anyAgent';
import { RosterOptions } from '../card/options';
import { rememberRepo, RepoOptions, useUsualRepo } from '../card/repos';
import { useWorkspace } from '../shell/workspace';
import { timeZone } from '../stats/measures';
import { localTime } from '../text/format';
import { Input, Select, SlugOptions, TextArea, useText } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { useDebounced } from '../ui/useDebounced';
import type { Values } from '../ui/values';
import { cronOf, hourly, rhythms } from './rhythms';
import { ZoneField } from './ZoneField';

/** The expression that the fields of `Rhythm` stand for. */
const cronFor = (days: string, time: string, own: string) => ({ hourly, own })[days] ?? cronOf(days, time);

export function RecurringDialog() {
  const { boards, repos } = useWorkspace();
  const board = boards.find(({ slug }) => slug === 'main') ?? boards[0];
  const assignee = useAgentsAreRunning() ? anyAgent : undefined;
  const start = { board: board?.slug, assignee, repo: useUsualRepo(), days: '* * *', time: '07:00', zone: timeZone };
  const create = (values: Values) => {
    const card = {
      title: values.text('title'),
      body: values.optional('body'),
      assignee: values.optional('assignee'),
      board: values.optional('board'),
      repo: values.optional('repo'),
    };
    rememberRepo(card.repo);
    const cron = cronFor(values.text('days'), values.text('time'), values.text('cron'));
    return write(ScheduleCreateDocument, { input: { cron, timeZone: values.text('zone'), card } });
  };
  return (
    <FormDialog kind="recurring" subject="" start={start} title="New recurring card" action="Save" onSubmit={create}>
      <Input label="Title" name="title" required maxLength={200} />
      <TextArea label="Description" name="body" />
      <div className="fields">
        <Select label="Assignee" name="assignee">
          <option value="">Nobody</option>
          <AnyAgentOption />
          <RosterOptions />
        </Select>
        <Select label="Board" name="board">
          <SlugOptions items={boards} />
        </Select>
        {repos.length > 0 && (
          <Select label="Repo" name="repo">
            <RepoOptions />
          </Select>
        )}
      </div>
      <Rhythm />
    </FormDialog>
  );
}

function Rhythm() {
  const days = useText('days');
  const cron = cronFor(days, useText('time'), useText('cron'));
  return (
    <>
      <div className="fields">
        <Select label="Repeats" name="days">
          <option value="hourly">Every hour</option>
          <SlugOptions items={rhythms.map(({ name, days: slug }) => ({ slug, name }))} />
          <option value="own">By a cron expression</option>
        </Select>
        {days === 'own' && <Input label="Cron" name="cron" required placeholder="0 7 * * 1-5" />}
        {days !== 'own' && days !== 'hourly' && <Input label="At" name="time" type="time" required />}
        <ZoneField />
      </div>
      <NextTimes cron={useDebounced(cron, 300)} zone={useDebounced(useText('zone'), 300)} />
    </>
  );
}

function NextTimes({ cron, zone }: { cron: string; zone: string }) {
  const { data, error } = useApi(CronTimesDocument, { cron, timeZone: zone }, { enabled: cron !== '' });
  return (
    <small role="status">
      {error ? messageOf(error) : data ? `Next: ${data.cronTimes.map(localTime).join(' · ')}` : '…'}
    </small>
  );
}
