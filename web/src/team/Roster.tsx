import { Pencil, Plus } from 'lucide-react';
import { showLoginLink } from '../account/loginLink';
import { useRefreshAt, useRefreshOn } from '../api/feed';
import { MemberPauseDocument, MemberResumeDocument, RosterDocument, type MemberDetailFragment } from '../api/generated';
import { useApi, write } from '../api/queries';
import { CardLine } from '../card/CardLink';
import { useWorkspace } from '../shell/workspace';
import { compact, label, plural, withLocalTimes } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { Who } from '../ui/marks';
import { Problem } from '../ui/notices';
import { Elapsed, When } from '../ui/time';
import { attempt } from '../ui/toast';
import { MemberDialog } from './MemberDialog';
import { TokenDialog } from './Tokens';

export function Roster() {
  const isOwner = useWorkspace().me.role === 'OWNER';
  const { data, error } = useApi(RosterDocument, {});
  useRefreshAt(
    RosterDocument,
    data?.members.map(({ pausedUntil }) => pausedUntil),
  );
  useRefreshOn(RosterDocument, () => true, 1000);
  if (!data) return <Problem error={error} />;
  const people = data.members.filter(({ runtime }) => runtime === 'human');
  const agents = data.members.filter(({ runtime }) => runtime !== 'human');
  const groups = [
    { name: 'Agents', members: agents, add: 'Add an agent', runtime: '' },
    { name: 'People', members: people, add: 'Add a person', runtime: 'human' },
  ];
  return groups.map(({ name, members, add, runtime }) => (
    <section key={name}>
      <div className="section-head">
        <h2>{name}</h2>
        {isOwner && (
          <button className="button" onClick={() => openDialog(<MemberDialog runtime={runtime} />)}>
            <Plus />
            {add}
          </button>
        )}
      </div>
      <ul className="rows" aria-label={name}>
        {members.map((member) => (
          <Member key={member.name} member={member} isOwner={isOwner} />
        ))}
        {members.length === 0 && (
          <li className="muted">
            No agents yet. Run <code>board up</code> in a project’s folder, or add one here.
          </li>
        )}
      </ul>
    </section>
  ));
}

function Member({ member, isOwner }: { member: MemberDetailFragment; isOwner: boolean }) {
  const { name, runtime, role, team, paused, pausedUntil, disabled, maxRuns, openRuns } = member;
  const isPerson = runtime === 'human';
  const facts = [
    !isPerson && runtime,
    team?.slug,
    member.capabilities.join(', '),
    maxRuns !== null && `up to ${plural(maxRuns, 'run')}`,
  ];
  const input = { member: name };
  return (
    <li className="member">
      <div>
        <div className="row wrap">
          <b>
            <Who name={name} />
          </b>
          {role !== 'MEMBER' && <span className="tag">{label(role)}</span>}
          {disabled && <span className="tag">Disabled</span>}
          {paused && (
            <span className="tag" data-outcome="BUDGET">
              Paused
              {pausedUntil && (
                <>
                  , resumes <When time={pausedUntil} />
                </>
              )}
            </span>
          )}
        </div>
        {paused && <p>{member.pauseReason ?? 'Paused by hand.'}</p>}
        <small>{facts.filter(Boolean).join(' · ')}</small>
      </div>
      <div>
        {openRuns.nodes.map(({ id, card, claimedAt, tokens }) => (
          <div key={id} className="row">
            <CardLine card={card} />
            <small className="nowrap">
              <Elapsed since={claimedAt} />
              {tokens !== null && ` · ${compact(tokens)}`}
            </small>
          </div>
        ))}
        {openRuns.pageInfo.hasNextPage && <small>And more.</small>}
        {openRuns.nodes.length === 0 && !disabled && (
          <small>
            <Presence member={member} />
          </small>
        )}
      </div>
      <div className="row">
        {!isPerson && !disabled && (
          <button
            className="button"
            onClick={() =>
              attempt(paused ? write(MemberResumeDocument, { input }) : write(MemberPauseDocument, { input }))
            }
          >
            {paused ? 'Resume' : 'Pause'}
          </button>
        )}
        {isOwner && !disabled && isPerson && (
          <button className="button" onClick={() => attempt(showLoginLink(name))}>
            Sign-in link
          </button>
        )}
        {isOwner && !disabled && !isPerson && (
          <button className="button" onClick={() => openDialog(<TokenDialog member={name} />)}>
            Connect
          </button>
        )}
        {isOwner && (
          <button
            className="icon-button"
            aria-label={`Edit ${name}`}
            onClick={() => openDialog(<MemberDialog member={member} runtime={runtime} />)}
          >
            <Pencil />
          </button>
        )}
      </div>
    </li>
  );
}

function Presence({ member: { runtime, hasLane, paused, lastSeenAt, capReason } }: { member: MemberDetailFragment }) {
  if (capReason) return `Held by a cap. ${withLocalTimes(capReason)}`;
  if (hasLane) return paused ? 'Its lane waits' : 'Idle, and asking for work';
  if (!lastSeenAt) return 'Never seen';
  const byHand = runtime === 'human' || runtime === 'session';
  return (
    <span className={byHand ? undefined : 'danger'}>
      {byHand ? 'Seen' : 'No lane. Last seen'} <When time={lastSeenAt} />
    </span>
  );
}
