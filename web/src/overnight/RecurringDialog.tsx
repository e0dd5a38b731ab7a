import { useState } from 'react';
import { CronTimesDocument, ScheduleCreateDocument } from '../api/generated';
import { useApi, write } from '../api/queries';
import { messageOf } from '../api/request';
import { RosterOptions } from '../card/options';
import { rememberRepo, RepoOptions, useUsualRepo } from '../card/repos';
import { useWorkspace } from '../shell/workspace';
import { timeZone } from '../stats/measures';
import { localTime } from '../text/format';
import { Input, Select, SlugOptions, TextArea } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { useDebounced } from '../ui/useDebounced';
import type { Values } from '../ui/values';
import { cronOf, hourly, rhythms } from './rhythms';
import { ZoneField } from './ZoneField';

export function RecurringDialog() {
  const { boards, repos } = useWorkspace();
  const usualRepo = useUsualRepo();
  const [days, setDays] = useState('* * *');
  const [time, setTime] = useState('07:00');
  const [own, setOwn] = useState('');
  const [zone, setZone] = useState(timeZone);
  const cron = { hourly, own }[days] ?? cronOf(days, time);
  const create = (values: Values) => {
    const card = {
      title: values.text('title'),
      body: values.optional('body'),
      assignee: values.optional('assignee'),
      board: values.optional('board'),
      repo: values.optional('repo'),
    };
    rememberRepo(card.repo);
    return write(ScheduleCreateDocument, { input: { cron, timeZone: zone, card } });
  };
  return (
    <FormDialog title="New recurring card" action="Save" onSubmit={create}>
      <Input label="Title" name="title" required maxLength={200} />
      <TextArea label="Description" name="body" />
      <div className="fields">
        <Select label="Assignee" name="assignee">
          <option value="">Nobody</option>
          <RosterOptions />
        </Select>
        <Select label="Board" name="board" defaultValue="main">
          <SlugOptions items={boards} />
        </Select>
        {repos.length > 0 && (
          <Select label="Repo" name="repo" defaultValue={usualRepo}>
            <RepoOptions />
          </Select>
        )}
      </div>
      <div className="fields">
        <Select label="Repeats" value={days} onChange={({ target }) => setDays(target.value)}>
          <option value="hourly">Every hour</option>
          <SlugOptions items={rhythms.map(({ name, days: slug }) => ({ slug, name }))} />
          <option value="own">By a cron expression</option>
        </Select>
        {days === 'own' && (
          <Input
            label="Cron"
            required
            placeholder="0 7 * * 1-5"
            value={own}
            onChange={({ target }) => setOwn(target.value)}
          />
        )}
        {days !== 'own' && days !== 'hourly' && (
          <Input label="At" type="time" required value={time} onChange={({ target }) => setTime(target.value)} />
        )}
        <ZoneField name={undefined} value={zone} onChange={({ target }) => setZone(target.value)} />
      </div>
      <NextTimes cron={useDebounced(cron, 300)} zone={useDebounced(zone, 300)} />
    </FormDialog>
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
