import { useWorkspace } from '../shell/workspace';
import { SlugOptions } from '../ui/fields';
import { useParam } from '../ui/useParam';

/** Narrows a page to the board in the URL. */
export function BoardChoice() {
  const [board, setBoard] = useParam('board');
  const { boards } = useWorkspace();
  if (boards.length < 2 && !board) return null;
  return (
    <select aria-label="Board" value={board ?? ''} onChange={(event) => setBoard(event.target.value)}>
      <option value="">All boards</option>
      <SlugOptions items={boards} />
    </select>
  );
}
