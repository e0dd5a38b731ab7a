import { X } from 'lucide-react';
import { useSignal } from '../api/signal';
import { archiveCards } from '../card/moves';
import { pickAssignee, pickMove } from '../card/pickers';
import { clearSelection, selection } from '../card/targets';

export function SelectionBar() {
  const ids = [...useSignal(selection)];
  if (ids.length === 0) return null;
  return (
    <div className="selection-bar" role="group" aria-label="Selection">
      <span>{ids.length} selected</span>
      <button className="button" onClick={() => pickMove(ids)}>
        Move
      </button>
      <button className="button" onClick={() => pickAssignee(ids)}>
        Assign
      </button>
      <button className="button" onClick={() => archiveCards(ids)}>
        Archive
      </button>
      <button className="icon-button" aria-label="Clear the selection" onClick={clearSelection}>
        <X />
      </button>
    </div>
  );
}
