import { X } from 'lucide-react';
import { useSignal } from '../api/signal';
import { archiveCards } from '../card/moves';
import { pickAssignee, pickMove } from '../card/pickers';
import { clearSelection, selection, targetCards } from '../card/targets';

export function SelectionBar() {
  const { size } = useSignal(selection);
  if (size === 0) return null;
  return (
    <div className="selection-bar" role="group" aria-label="Selection">
      <span>{size} selected</span>
      <button className="button" onClick={() => pickMove(targetCards())}>
        Move
      </button>
      <button className="button" onClick={() => pickAssignee(targetCards())}>
        Assign
      </button>
      <button className="button" onClick={() => archiveCards(targetCards())}>
        Archive
      </button>
      <button className="icon-button" aria-label="Clear the selection" onClick={clearSelection}>
        <X />
      </button>
    </div>
  );
}
