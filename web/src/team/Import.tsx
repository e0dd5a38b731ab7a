import { useState } from 'react';
import { useFormContext } from 'react-hook-form';
import { importFiles, type ImportReport } from '../api/files';
import { refresh } from '../api/queries';
import { ApiError } from '../api/request';
import { rememberRepo, RepoOptions, useUsualRepo } from '../card/repos';
import { useWorkspace } from '../shell/workspace';
import { timeZone } from '../stats/measures';
import { plural } from '../text/format';
import type { Fields } from '../ui/drafts';
import { Folded, Input, Select } from '../ui/fields';
import { Form } from '../ui/Form';
import { Problem } from '../ui/notices';
import { Values } from '../ui/values';
import { Report } from './ImportReport';

const formats = 'beads task-master github trello backlog-md jira linear csv markdown hermes-json hermes-db board'.split(
  ' ',
);
const sheetFields =
  'title body id status done priority labels assignee author created updated closed parent after'.split(' ');
const zones = ['UTC', ...Intl.supportedValuesOf('timeZone')];

/** What cannot be kept in a draft: the files, and consent to overwrite with them. */
interface Given {
  files: File[];
  sameProject: boolean;
}

/** What became of one sending. It is dropped when a choice changes. */
interface Sending {
  query: URLSearchParams;
  dryRun: boolean;
  sent: number;
  report?: ImportReport;
  error?: unknown;
}

function queryOf(values: Values, { sameProject }: Given, dryRun: boolean): URLSearchParams {
  const query = new URLSearchParams({ sameProject: String(sameProject), dryRun: String(dryRun) });
  for (const name of ['board', 'repo', 'dates', 'zone', 'from']) query.set(name, values.text(name));
  for (const field of sheetFields) {
    const header = values.raw(`column-${field}`);
    if (header) query.append('column', `${field}=${header}`);
  }
  return query;
}

export function Import() {
  const { me } = useWorkspace();
  const start = { repo: useUsualRepo(), zone: timeZone };
  if (me.role !== 'OWNER') return <p className="muted">Only the owner imports.</p>;
  return (
    <Form kind="import" subject="" start={start}>
      <Importer />
    </Form>
  );
}

function Importer() {
  const { getValues } = useFormContext<Fields>();
  const [given, setGiven] = useState<Given>({ files: [], sameProject: false });
  const [sending, setSending] = useState<Sending | null>(null);

  const send = (now: Given, dryRun: boolean) => {
    const values = new Values({ base: {}, typed: getValues() });
    const query = queryOf(values, now, dryRun);
    const update = (news: Partial<Sending>) =>
      setSending((last) => (last?.query === query ? { ...last, ...news } : last));
    setGiven(now);
    setSending({ query, dryRun, sent: 0 });
    importFiles(now.files, query, (sent) => update({ sent })).then(
      (report) => {
        update({ report });
        if (dryRun) return;
        rememberRepo(values.optional('repo'));
        void refresh();
      },
      (error: unknown) => update({ error }),
    );
  };
  // A choice from a list is previewed at once. Typing is not, and withdraws the consent, which was for one board.
  const chosen = ({ target }: { target: EventTarget }) => {
    if (target instanceof HTMLSelectElement) send(given, true);
    else {
      setGiven({ ...given, sameProject: false });
      setSending(null);
    }
  };
  const busy = sending !== null && !sending.report && !sending.error;
  const writing = busy && !sending.dryRun;
  const [first, ...others] = given.files;
  const doubted = sending?.error instanceof ApiError && sending.error.field === 'sameProject';

  return (
    <section className="import">
      <h2>Import</h2>
      <p className="muted">
        From beads, Task Master, Backlog.md, GitHub, Jira, Linear, Trello or Hermes; any CSV with a column of titles; or
        a Markdown task list. You see what would happen first.
      </p>
      <label className="drop">
        <b>
          {others.length > 0 ? plural(given.files.length, 'file') : (first?.name ?? 'Drop files here, or choose them')}
        </b>
        <input
          type="file"
          multiple
          aria-label="File to import"
          disabled={writing}
          onChange={({ target }) => {
            if (target.files?.[0]) send({ files: [...target.files], sameProject: false }, true);
            target.value = '';
          }}
        />
      </label>
      {first && (
        <fieldset className="form" disabled={writing} onChange={chosen}>
          <Choices />
        </fieldset>
      )}
      {first && (!sending || sending.error !== undefined) && (
        <button type="button" className="button" onClick={() => send(given, true)}>
          See what would happen
        </button>
      )}
      {busy && (
        <label className="row">
          {sending.sent < 1 ? 'Sending' : writing ? 'Importing' : 'Checking'}
          <progress className="grow" value={sending.sent < 1 ? sending.sent : undefined} />
        </label>
      )}
      <Problem error={sending?.error} />
      {(doubted || given.sameProject) && (
        <label className="checkbox">
          <input
            type="checkbox"
            checked={given.sameProject}
            disabled={writing}
            onChange={({ target }) => send({ ...given, sameProject: target.checked }, true)}
          />
          It is the same project, so overwrite its cards
        </label>
      )}
      {sending?.report && <Report report={sending.report} onImport={() => send(given, false)} />}
    </section>
  );
}

function Choices() {
  const { boards, repos } = useWorkspace();
  return (
    <>
      <div className="fields">
        <Input
          label="Into the board"
          name="board"
          hint="A new one is made if need be"
          placeholder="main"
          list="import-boards"
          autoCapitalize="none"
        />
        <datalist id="import-boards">
          {boards.map(({ slug }) => (
            <option key={slug} value={slug} />
          ))}
        </datalist>
        {repos.length > 0 && (
          <Select label="Repo" name="repo" hint="For new cards, except an export’s">
            <RepoOptions />
          </Select>
        )}
        <Select label="Format" name="from">
          <option value="">Found by itself</option>
          {formats.map((format) => (
            <option key={format}>{format}</option>
          ))}
        </Select>
        <Select label="Time zone" name="zone" hint="For times that give none">
          {[...new Set([timeZone, ...zones])].map((zone) => (
            <option key={zone}>{zone}</option>
          ))}
        </Select>
        <Select label="01/02 is" name="dates">
          <option value="">As the file shows</option>
          <option value="day-first">The first of February</option>
          <option value="month-first">The second of January</option>
        </Select>
      </div>
      <Folded summary="Name a sheet’s columns">
        <div className="fields">
          {sheetFields.map((field) => (
            <Input key={field} label={`Column for ${field}`} name={`column-${field}`} placeholder="Found by itself" />
          ))}
        </div>
      </Folded>
    </>
  );
}
