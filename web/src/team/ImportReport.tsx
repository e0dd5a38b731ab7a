import { useState } from 'react';
import { Link } from 'wouter';
import type { ImportReport } from '../api/files';
import { CardLink } from '../card/CardLink';
import { plural, shortId } from '../text/format';

const mostNotes = 200;

export function Report({ report, onImport }: { report: ImportReport; onImport: () => void }) {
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
          <button type="button" className="button primary" onClick={onImport}>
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
        <button type="button" className="button" onClick={() => setShowsAll(true)}>
          Show {notes.length - shown.length} more
        </button>
      )}
    </>
  );
}
