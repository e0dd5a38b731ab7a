import { useState } from 'react';
import { Link } from 'wouter';
import { importFile, type ImportReport } from '../api/files';
import { refresh } from '../api/queries';
import { CardLink } from '../card/CardLink';
import { rememberRepo, RepoOptions, useUsualRepo } from '../card/repos';
import { useWorkspace } from '../shell/workspace';
import { timeZone } from '../stats/measures';
import { plural, shortId } from '../text/format';
import { Input, Select } from '../ui/fields';
import { Problem } from '../ui/notices';

const mostNotes = 200;

interface Choices {
  file: File | null;
  board: string;
  repo: string;
  dates: string;
  titles: string;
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
  const [choices, setChoices] = useState<Choices>({ file: null, board: '', repo: usualRepo, dates: '', titles: '' });
  const [sending, setSending] = useState<Sending | null>(null);
  if (me.role !== 'OWNER') return <p className="muted">Only the owner imports.</p>;

  const send = (given: Choices, dryRun: boolean) => {
    if (!given.file) return;
    const update = (news: Partial<Sending>) =>
      setSending((now) => (now?.choices === given && now.dryRun === dryRun ? { ...now, ...news } : now));
    const { board, repo, dates, titles } = given;
    const query = {
      board,
      repo,
      dates,
      zone: timeZone,
      dryRun: String(dryRun),
      ...(titles && { column: `title=${titles}` }),
    };
    setSending({ choices: given, dryRun, sent: 0 });
    importFile(given.file, query, (sent) => update({ sent })).then(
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
    if ('board' in change || 'titles' in change) setSending(null);
    else send(next, true);
  };
  const busy = sending !== null && !sending.report && !sending.error;
  const writing = busy && !sending.dryRun;
  const report = sending?.report;

  return (
    <section className="import">
      <h2>Import</h2>
      <p className="muted">
        From beads, Task Master, GitHub, Jira, Linear, Trello or Hermes; any CSV with a column of titles; or a Markdown
        task list. You see what would happen first.
      </p>
      <label className="drop">
        <b>{choices.file?.name ?? 'Drop a file here, or choose one'}</b>
        <input
          type="file"
          aria-label="File to import"
          disabled={writing}
          onChange={({ target }) => {
            if (target.files?.[0]) choose({ file: target.files[0] });
            target.value = '';
          }}
        />
      </label>
      {choices.file && (
        <fieldset className="fields" disabled={writing}>
          <Input
            label="Into the board"
            hint="A new one is made if need be"
            placeholder="main"
            list="import-boards"
            autoCapitalize="none"
            value={choices.board}
            onChange={({ target }) => choose({ board: target.value })}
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
          <Input
            label="Column of titles"
            placeholder="Found by itself"
            value={choices.titles}
            onChange={({ target }) => choose({ titles: target.value })}
          />
          <Select label="01/02 is" value={choices.dates} onChange={({ target }) => choose({ dates: target.value })}>
            <option value="">As the file shows</option>
            <option value="day-first">The first of February</option>
            <option value="month-first">The second of January</option>
          </Select>
        </fieldset>
      )}
      {choices.file && (!sending || sending.error !== undefined) && (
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
      <ul className="rows" aria-label="Notes">
        {notes.slice(0, mostNotes).map(({ kind, cardId, sourceId, text }, index) => (
          <li key={index}>
            <span className="tag">{kind}</span>
            <span className="grow">
              {cardId && (dryRun ? <b>{sourceId}</b> : <CardLink id={cardId}>{shortId(cardId)}</CardLink>)} {text}
            </span>
          </li>
        ))}
        {notes.length > mostNotes && <li className="muted">And {notes.length - mostNotes} more</li>}
      </ul>
    </>
  );
}
