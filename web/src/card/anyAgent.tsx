import { Bot } from 'lucide-react';
import type { RosterEntryFragment } from '../api/generated';
import { useWorkspace } from '../shell/workspace';
import { Who } from '../ui/marks';

/** The assignee, or the reviewer, that stands for the first coding agent that fits. */
export const anyAgent = 'any';

interface Given {
  assignee: { name: string } | null;
  anyAgent: boolean;
}

/** Whom a card is with: a member's name, `any` until an agent takes it, or null. */
export const holderOf = (card: Given) => card.assignee?.name ?? (card.anyAgent ? anyAgent : null);

/** Such a name, for the middle of a sentence. */
export const nameInWords = (name: string | null | undefined, none = 'nobody') =>
  name === anyAgent ? 'any agent' : (name ?? none);

/** A board of people alone is never offered any agent. */
export const hasAgents = (members: RosterEntryFragment[]) =>
  members.some(({ runtime, disabled }) => runtime !== 'human' && !disabled);

export const useAgentsAreRunning = () =>
  useWorkspace().members.some(({ hasLane, takesAnyAgent, disabled }) => hasLane && takesAnyAgent && !disabled);

export function AnyAgentOption() {
  return hasAgents(useWorkspace().members) && <option value={anyAgent}>Any agent</option>;
}

export function Assignee({ card }: { card: Given }) {
  if (card.assignee) return <Who name={card.assignee.name} />;
  return (
    card.anyAgent && (
      <span className="who">
        <Bot />
        <span className="clip">Any agent</span>
      </span>
    )
  );
}
