import './change.css';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import {
  LandingDocument,
  RepoDeleteDocument,
  RepoSetDocument,
  type Land,
  type LandingQuery,
  type QueueEntryFragment,
  type RepoState,
} from '../api/generated';
import { useApi, write } from '../api/queries';
import { request } from '../api/request';
import { anyAgent, AnyAgentOption, nameInWords } from '../card/anyAgent';
import { CardLine } from '../card/CardLink';
import { RosterOptions } from '../card/options';
import { Page } from '../shell/Page';
import { plainOutput } from '../text/terminal';
import { Confirm } from '../ui/Confirm';
import { openDialog } from '../ui/Dialog';
import { editOf } from '../ui/editOf';
import { Checkbox, Select } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { Empty, Problem } from '../ui/notices';
import { When } from '../ui/time';
import { states } from './states';

type Repo = LandingQuery['repos'][number];

const reviewerOf = ({ reviewer, anyReviewer }: Repo) => (anyReviewer ? anyAgent : reviewer?.name);

const lands: Land[] = ['SQUASH', 'MERGE', 'PULL_REQUEST', 'NONE'];
const ways: Record<Land, string> = {
  SQUASH: 'One commit for each card',
  MERGE: 'Merged through a queue',
  PULL_REQUEST: 'By pull request',
  NONE: 'Left on their branches',
};

const news: Record<RepoState, string | undefined> = {
  PREPARING: 'Its setup and checks are running on the base.',
  READY: undefined,
  CHECK_FAILS: 'A check fails on the base. Its cards still run, since one may be the mend.',
  UNUSABLE: 'A lane cannot work in it.',
};

export default function LandingPage() {
  const { data, error } = useApi(LandingDocument, {});
  useRefreshOn(LandingDocument, isNotHeartbeat, 1000);
  return (
    <Page title="Landing">
      {!data && <Problem error={error} />}
      {data?.repos.length === 0 && (
        <Empty title="There are no repos">
          <p>List one in board.yaml, and its cards are checked, reviewed and merged before they are done.</p>
        </Empty>
      )}
      {data?.repos.map((repo) => (
        <section key={repo.name} className="repo" aria-label={repo.name}>
          <div className="row wrap">
            <h2>{repo.name}</h2>
            <small className="grow">
              <code>{repo.base}</code> · {repo.checked ? 'Checked' : 'No checks'} ·{' '}
              {reviewerOf(repo) ? `Reviewed by ${nameInWords(reviewerOf(repo))}` : 'No review'} · {ways[repo.land]}
              {repo.stack && ' · Stacked'}
            </small>
            <button className="button" onClick={() => openDialog(<PolicyDialog repo={repo} />)}>
              Edit
            </button>
          </div>
          <Readiness repo={repo} />
          <Changes title="Waiting for the base" changes={repo.open.filter(({ state }) => state === 'WAITING')} />
          <Changes title="Queue" changes={repo.queue} none="Nothing waits to land." />
          <Changes title="Landed" changes={repo.landed} none="Nothing has landed yet." />
        </section>
      ))}
    </Page>
  );
}

/** What a lane last found when it ran the repo's setup and checks, unless all was well. */
function Readiness({ repo: { state, stateText } }: { repo: Repo }) {
  if (!state || !news[state]) return null;
  return (
    <div className={state === 'UNUSABLE' ? 'notice failed' : 'notice'}>
      <p>{news[state]}</p>
      {stateText && <pre tabIndex={0}>{plainOutput(stateText)}</pre>}
    </div>
  );
}

/** With no words for `none`, an empty list is left out. */
function Changes({ title, changes, none }: { title: string; changes: QueueEntryFragment[]; none?: string }) {
  if (changes.length === 0 && !none) return null;
  return (
    <>
      <h3>{title}</h3>
      {changes.length === 0 && <p className="muted">{none}</p>}
      <ul className="rows" aria-label={title}>
        {changes.map(({ card, state, note, stuck, landedAt, landedCommit, reverted, updatedAt }) => (
          <li key={card.id} className="wrap">
            <CardLine card={card} />
            {reverted ? (
              <span className="tag">Reverted</span>
            ) : landedAt ? (
              <code>{landedCommit?.slice(0, 8)}</code>
            ) : (
              <span className="tag" data-change={stuck ? 'STUCK' : state}>
                {stuck ? 'Stuck' : states[state]}
              </span>
            )}
            <small className="nowrap">
              <When time={landedAt ?? updatedAt} />
            </small>
            {note && <p className="plain muted">{note}</p>}
          </li>
        ))}
      </ul>
    </>
  );
}

function PolicyDialog({ repo }: { repo: Repo }) {
  const { name } = repo;
  const edit = editOf({
    shown: repo,
    fields: (stored) => ({ reviewer: reviewerOf(stored), land: stored.land, stack: stored.stack }),
    read: async () => (await request(LandingDocument, {})).repos.find((each) => each.name === name),
    // A repo has no version, so only what was changed here is sent.
    save: (values) =>
      write(RepoSetDocument, {
        input: {
          name,
          ...(values.changed('land') && { land: values.choice('land', lands) }),
          ...(values.changed('stack') && { stack: values.checked('stack') }),
          ...(values.changed('reviewer') && { reviewer: values.optional('reviewer'), clear: values.blank('reviewer') }),
        },
      }),
  });
  const forget = (
    <Confirm
      action="Forget"
      question={`Forget ${name}?`}
      onConfirm={() => write(RepoDeleteDocument, { input: { repo: name } })}
    >
      Its cards are then done without checks or landing. Take it out of board.yaml too, or the next start adds it again.
    </Confirm>
  );
  return (
    <FormDialog kind="repo" subject={name} {...edit} title={`How changes reach ${name}`} action="Save" aside={forget}>
      <Select label="Reviewer" name="reviewer">
        <option value="">Nobody: what passes its checks lands</option>
        <AnyAgentOption />
        <RosterOptions />
      </Select>
      <Select label="Approved changes" name="land">
        {lands.map((way) => (
          <option key={way} value={way}>
            {ways[way]}
          </option>
        ))}
      </Select>
      <Checkbox label="Start a card on changes that still wait for review" name="stack" />
    </FormDialog>
  );
}
