import { useState } from 'react';
import { Link } from 'wouter';
import { importFiles, type ImportReport } from '../api/files';
import { refresh } from '../api/queries';
import { CardLink } from '../card/CardLink';
import { rememberRepo, RepoOptions, useUsualRepo } from '../card/repos';
import { useWorkspace } from '../shell/workspace';
import { timeZone } from '../stats/measures';
import { plural, shortId } from '../text/format';
import { Checkbox, Input, Select } from '../ui/fields';
import { Problem } from '../ui/notices';

const mostNotes = 200;
const formats = 'beads task-master github trello backlog-md jira linear csv markdown hermes-json hermes-db board'.split(
  ' ',
);
const sheetFields =
  'title body id status done priority labels assignee author created updated closed parent after'.split(' ');
const zones = ['UTC', ...Intl.supportedValuesOf('timeZone')];

interface Choices {
  files: File[];
  board: string;
  repo: string;
  dates: string;
  zone: string;
  from: string;
  /** The header that a sheet gives each field. */
  columns: Record<string, string>;
  sameProject: boolean;
}

/** What became of one sending. It counts only while the choices are those that it was sent with. */
interface Sending {
  choices: Choices;
  dryRun: boolean;
  sent: number;
  report?: ImportReport;
  error?: unknown;
}

export function Import() {
  const { me, boards, repos } = useWorkspace();
  const usualRepo = useUsualRepo();
  const [choices, setChoices] = useState<Choices>({
    files: [],
    board: '',
    repo: usualRepo,
    dates: '',
    zone: timeZone,
    from: '',
    columns: {},
    sameProject: false,
  });
  const [sending, setSending] = useState<Sending | null>(null);
  if (me.role !== 'OWNER') return <p className="muted">Only the owner imports.</p>;

  const send = (given: Choices, dryRun: boolean) => {
    if (given.files.length === 0) return;
    const update = (news: Partial<Sending>) =>
      setSending((now) => (now?.choices === given && now.dryRun === dryRun ? { ...now, ...news } : now));
    const { board, repo, dates, zone, from, columns, sameProject } = given;
    const query = new URLSearchParams({
      board,
      repo,
      dates,
      zone,
      from,
      sameProject: String(sameProject),
      dryRun: String(dryRun),
    });
    for (const [field, header] of Object.entries(columns)) if (header) query.append('column', `${field}=${header}`);
    setSending({ choices: given, dryRun, sent: 0 });
    importFiles(given.files, query, (sent) => update({ sent })).then(
      (report) => {
        update({ report });
        if (dryRun) return;
        rememberRepo(repo);
        void refresh();
      },
      (error: unknown) => update({ error }),
    );
  };
  const choose = (change: Partial<Choices>) => {
    const next = { ...choices, ...change };
    setChoices(next);
    if ('board' in change || 'columns' in change) setSending(null);
    else send(next, true);
  };
  const busy = sending !== null && !sending.report && !sending.error;
  const writing = busy && !sending.dryRun;
  const report = sending?.report;
  const [first, ...others] = choices.files;
  const doubted = sending?.error instanceof Error && sending.error.message.includes('--same-project');

  return (
    <section className="import">
      <h2>Import</h2>
      <p className="muted">
        From beads, Task Master, Backlog.md, GitHub, Jira, Linear, Trello or Hermes; any CSV with a column of titles; or
        a Markdown task list. You see what would happen first.
      </p>
      <label className="drop">
        <b>
          {others.length > 0
            ? plural(choices.files.length, 'file')
            : (first?.name ?? 'Drop files here, or choose them')}
        </b>
        <input
          type="file"
          multiple
          aria-label="File to import"
          disabled={writing}
          onChange={({ target }) => {
            if (target.files?.[0]) choose({ files: [...target.files], sameProject: false });
            target.value = '';
          }}
        />
      </label>
      {first && (
        <>
          <fieldset className="fields" disabled={writing}>
            <Input
              label="Into the board"
              hint="A new one is made if need be"
              placeholder="main"
              list="import-boards"
              autoCapitalize="none"
              value={choices.board}
              onChange={({ target }) => choose({ board: target.value, sameProject: false })}
            />
            <datalist id="import-boards">
              {boards.map(({ slug }) => (
                <option key={slug} value={slug} />
              ))}
            </datalist>
            {repos.length > 0 && (
              <Select
                label="Repo"
                hint="For new cards, except an export’s"
                value={choices.repo}
                onChange={({ target }) => choose({ repo: target.value })}
              >
                <RepoOptions />
              </Select>
            )}
            <Select label="Format" value={choices.from} onChange={({ target }) => choose({ from: target.value })}>
              <option value="">Found by itself</option>
              {formats.map((format) => (
                <option key={format}>{format}</option>
              ))}
            </Select>
            <Select
              label="Time zone"
              hint="For times that give none"
              value={choices.zone}
              onChange={({ target }) => choose({ zone: target.value })}
            >
              {[...new Set([timeZone, ...zones])].map((zone) => (
                <option key={zone}>{zone}</option>
              ))}
            </Select>
            <Select label="01/02 is" value={choices.dates} onChange={({ target }) => choose({ dates: target.value })}>
              <option value="">As the file shows</option>
              <option value="day-first">The first of February</option>
              <option value="month-first">The second of January</option>
            </Select>
          </fieldset>
          <details>
            <summary>Name a sheet’s columns</summary>
            <fieldset className="fields" disabled={writing}>
              {sheetFields.map((field) => (
                <Input
                  key={field}
                  label={`Column for ${field}`}
                  placeholder="Found by itself"
                  value={choices.columns[field] ?? ''}
                  onChange={({ target }) => choose({ columns: { ...choices.columns, [field]: target.value } })}
                />
              ))}
            </fieldset>
          </details>
        </>
      )}
      {first && (!sending || sending.error !== undefined) && (
        <button className="button" onClick={() => send(choices, true)}>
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
      {(doubted || choices.sameProject) && (
        <Checkbox
          label="It is the same project, so overwrite its cards"
          checked={choices.sameProject}
          disabled={writing}
          onChange={({ target }) => choose({ sameProject: target.checked })}
        />
      )}
      {report && <Report report={report} onImport={() => send(choices, false)} />}
    </section>
  );
}

function Report({ report, onImport }: { report: ImportReport; onImport: () => void }) {
  const { dryRun, created, updated, unchanged, kept, pausedBoards, notes } = report;
  return (
    <>
      <p role="status">
        <b>{dryRun ? 'It would bring' : 'It brought'}</b> {plural(created, 'new card')}. {updated} updated, {unchanged}{' '}
        unchanged, {kept} left alone.
        {pausedBoards.length > 0 && ' Nothing starts until you resume the board.'}
      </p>
      <div className="row wrap">
        {dryRun && report.written.length > 0 && (
          <button className="button primary" onClick={onImport}>
            Import
          </button>
        )}
        {!dryRun &&
          pausedBoards.map((slug) => (
            <Link key={slug} href={`/?board=${slug}`} className="button">
              Open {slug}
            </Link>
          ))}
      </div>
      <Notes
        title={dryRun ? 'Would be overwritten' : 'Overwritten'}
        notes={notes.filter(({ kind }) => kind === 'updated')}
        dryRun={dryRun}
      />
      <Notes title="New members" notes={notes.filter(({ kind }) => kind === 'member')} dryRun={dryRun} />
      <Notes
        title="Notes"
        notes={notes.filter(({ kind }) => kind !== 'updated' && kind !== 'member')}
        dryRun={dryRun}
      />
    </>
  );
}

function Notes({ title, notes, dryRun }: { title: string; notes: ImportReport['notes']; dryRun: boolean }) {
  const [showsAll, setShowsAll] = useState(false);
  if (notes.length === 0) return null;
  const shown = showsAll ? notes : notes.slice(0, mostNotes);
  return (
    <>
      <h3>{title}</h3>
      <ul className="rows" aria-label={title}>
        {shown.map(({ kind, cardId, sourceId, text }, index) => (
          <li key={index}>
            <span className="tag">{kind}</span>
            <span className="grow">
              {cardId && (dryRun ? <b>{sourceId}</b> : <CardLink id={cardId}>{shortId(cardId)}</CardLink>)} {text}
            </span>
          </li>
        ))}
      </ul>
      {shown.length < notes.length && (
        <button className="button" onClick={() => setShowsAll(true)}>
          Show {notes.length - shown.length} more
        </button>
      )}
    </>
  );
}
