import type { CardDetailFragment } from '../api/generated';
import { Reply } from '../inbox/Reply';
import { useWorkspace } from '../shell/workspace';
import { Confirm } from '../ui/Confirm';
import { Elapsed } from '../ui/time';
import { moveCard } from './moves';
import { RunLog } from './RunLog';
import { Usage } from './Runs';
import { Steps } from './Steps';
import { useTranscript } from './transcript';

interface Props {
  card: CardDetailFragment;
  run: NonNullable<CardDetailFragment['currentRun']>;
}

/** The run that is open: what it is doing and has used, and the means to talk to it or stop it. */
export function LiveRun({ card, run }: Props) {
  const { id, moves, verbs } = card;
  const { me } = useWorkspace();
  const entries = useTranscript(run.id);
  const agent = run.agent.name;
  const mayStop = agent !== me.name && moves.some(({ status }) => status === 'BLOCKED');
  const stop = () => moveCard(card, { status: 'BLOCKED', note: `Stopped by ${me.name}.` });
  return (
    <div className="live-run" role="region" aria-label="Live run">
      <div className="row notice">
        <span className="grow">
          <b>{agent}</b> has been running it for <Elapsed since={run.claimedAt} />
          <Usage run={run} />
        </span>
        {mayStop && (
          <Confirm action="Stop" question={`Stop ${agent}?`} onConfirm={stop}>
            The run ends now. The card is blocked, and does not start again until someone unblocks it.
          </Confirm>
        )}
      </div>
      {entries?.length === 0 && <RunLog run={run.id} hideEmpty />}
      {entries && entries.length > 0 && (
        <>
          <Steps entries={entries} />
          {verbs.includes('comment') && (
            <Reply card={id} to="run" label={`Message ${agent}`} required actions={[{ label: 'Send' }]} />
          )}
        </>
      )}
    </div>
  );
}
