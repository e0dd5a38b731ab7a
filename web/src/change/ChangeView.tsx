import './change.css';
import { Check, X } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { ChangeDocument, type ChangeDetailFragment } from '../api/generated';
import { useApi } from '../api/queries';
import { duration, plural } from '../text/format';
import { plainOutput } from '../text/terminal';
import { Composer } from '../ui/Composer';
import { Problem } from '../ui/notices';
import { When } from '../ui/time';
import { useMarkAsDrawn, type ChangeAt } from './drawn';
import { FileDiff } from './FileDiff';
import { LoadingChange } from './LazyChange';
import { commentOnEarlier, lineSubject, useUnsentLines } from './lineComments';
import { filesOfPatch, hunksByPath } from './patch';
import { Stack } from './Stack';
import { states } from './states';

/** Files start unfolded until this many lines are drawn. */
const unfoldedLines = 600;

export default function ChangeView({ card, head }: ChangeAt) {
  const { data, error } = useApi(ChangeDocument, { id: card });
  const stack = data?.card?.stack;
  const followed = [card, ...[...(stack?.below ?? []), ...(stack?.above ?? [])].map(({ id }) => id)];
  useRefreshOn(ChangeDocument, (change) => followed.includes(change.cardId ?? '') && isNotHeartbeat(change));
  const change = data?.card?.change;
  // The diff of another commit must not stand beside the buttons for this one.
  if (change?.head !== head) return error ? <Problem error={error} /> : <LoadingChange />;
  return (
    <div className="change" role="group" aria-label="Change">
      <Summary change={change}>{stack && <Stack {...stack} />}</Summary>
      <Files card={card} change={change} mayComment={data?.card?.verbs.includes('comment') ?? false} />
    </div>
  );
}

function Summary({ change, children }: { change: ChangeDetailFragment; children: ReactNode }) {
  const { state, pullRequest, landedAt, reverted, note, commits } = change;
  // Why a change cannot land is in what its card waits on.
  const told = change.stuck && state !== 'WAITING';
  const outputInNote = state === 'RETURNED' && note !== null;
  return (
    <>
      <div className="row wrap">
        <span className="tag" data-change={reverted ? undefined : state}>
          {reverted ? 'Reverted' : states[state]}
        </span>
        <small>
          <code>{change.branch}</code> in {change.repo}
          {landedAt && (
            <>
              {reverted ? ' · landed ' : ' · '}
              <When time={landedAt} /> as <code>{change.landedCommit?.slice(0, 8)}</code>
            </>
          )}
          {pullRequest && /^https?:/.test(pullRequest) && (
            <>
              {' · '}
              <a href={pullRequest} target="_blank" rel="noreferrer">
                Pull request
              </a>
            </>
          )}
        </small>
      </div>
      {change.outdated && (
        <p className="notice">
          What it is built on has changed, so it will be brought up to date and checked again. An approval stands if its
          diff stays the same.
        </p>
      )}
      {note && !told && (
        <p className="notice plain change-note" tabIndex={0}>
          {plainOutput(note)}
        </p>
      )}
      {change.passesOnlyWithOwn && state === 'REVIEW' && (
        <p className="notice failed">
          Its protected files come first. They say what passing means, so see that it has not weakened them.
        </p>
      )}
      {change.needsPerson && !change.passesOnlyWithOwn && state === 'REVIEW' && (
        <p className="notice">
          A person must review it, since it may change what runs on your machines. Read it with care.
        </p>
      )}
      <div className="change-facts">
        {change.checks.map(({ name, passed, flaky, failsOnBase, seconds, output }) => (
          <details key={name} open={!passed && !outputInNote}>
            <summary>
              {passed ? <Check className="added" /> : <X className="danger" />}
              {name} {passed ? 'passed' : 'failed'} in {duration(seconds)}
              {flaky && (
                <span className="tag" title="It failed, and then passed on the same tree.">
                  Flaky
                </span>
              )}
              {failsOnBase && <span className="tag">The base fails it too</span>}
            </summary>
            <pre tabIndex={0}>{plainOutput(output) || 'It printed nothing.'}</pre>
          </details>
        ))}
        <details>
          <summary>{plural(commits.length, 'commit')}</summary>
          <ul>
            {commits.map(({ id, author, subject }) => (
              <li key={id}>
                <code>{id.slice(0, 8)}</code> {subject} <small>{author}</small>
              </li>
            ))}
          </ul>
        </details>
        {children}
      </div>
    </>
  );
}

function Files({ card, change, mayComment }: { card: string; change: ChangeDetailFragment; mayComment: boolean }) {
  useMarkAsDrawn(card, change.head);
  const unsent = useUnsentLines(card);
  const [round, setRound] = useState(false);
  const hasRound = change.roundPatch !== null || change.roundFiles !== null;
  const since = round && hasRound ? (change.roundPatch ?? '') : null;
  const patch = since ?? change.patch;
  const hunks = useMemo(() => hunksByPath(patch), [patch]);
  const files = since === null ? change.files : (change.roundFiles ?? filesOfPatch(patch));
  const sizes = files.map(({ path }) => hunks.get(path)?.flat().length ?? 0);
  const folded = new Set<number>();
  sizes.reduce((room, size, index) => {
    if (size > room) folded.add(index);
    return size > room ? room : room - size;
  }, unfoldedLines);
  const unlisted = since === null ? change.fileCount - files.length : 0;

  return (
    <>
      {hasRound && (
        <div className="tabs">
          <button aria-pressed={!round} onClick={() => setRound(false)}>
            All changes
          </button>
          <button aria-pressed={round} onClick={() => setRound(true)}>
            Since the last round
          </button>
        </div>
      )}
      {since !== null && files.length === 0 && <p className="muted">No file has changed since the last round.</p>}
      {files.map((file, index) => (
        <FileDiff
          key={`${change.head} ${file.path} ${round}`}
          file={file}
          hunks={hunks.get(file.path) ?? []}
          images={{
            before: change.oldImages.find(({ name }) => name === file.path),
            after: change.newImages.find(({ name }) => name === file.path),
          }}
          startsOpen={!folded.has(index) || unsent.some((place) => place.file === file.path)}
          card={card}
          head={change.head}
          comments={change.comments.filter((comment) => comment.file === file.path)}
          // A round's old side is not the base, by which removed lines are numbered.
          commentable={mayComment ? (since === null ? ['same', 'added', 'removed'] : ['same', 'added']) : []}
        />
      ))}
      {unsent
        .filter(({ head }) => head !== change.head)
        .map((place) => (
          <div key={lineSubject(place)} className="notice call">
            <small>
              You had not sent this, on line {place.line} of <code>{place.file}</code> in an earlier round.
            </small>
            <Composer
              kind="line-comment"
              subject={lineSubject(place)}
              label="Your comment on an earlier round"
              action="Comment"
              takesFiles
              onSend={(body, uploads) => commentOnEarlier(place, body, uploads)}
              onClose={() => undefined}
            />
          </div>
        ))}
      {unsent.length > 0 && (
        <small>
          You have {plural(unsent.length, 'unsent comment')} on lines. What is unsent goes with your decision.
        </small>
      )}
      {unlisted > 0 && <p className="muted">And {plural(unlisted, 'more file')}, which the branch has.</p>}
    </>
  );
}
