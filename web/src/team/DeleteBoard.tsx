import { BoardDeleteDocument, type BoardSettingsFragment } from '../api/generated';
import { write } from '../api/queries';
import { useWorkspace } from '../shell/workspace';
import { openDialog } from '../ui/Dialog';
import { Checkbox } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import type { Values } from '../ui/values';

export function DeleteBoardButton({ board }: { board: BoardSettingsFragment }) {
  const { me } = useWorkspace();
  const remove = (values: Values) =>
    write(BoardDeleteDocument, { input: { board: board.slug, force: values.checked('force') } });
  const ask = () =>
    openDialog(
      <FormDialog
        kind="board-delete"
        subject={board.id}
        title={`Delete ${board.name}?`}
        action="Delete"
        danger
        onSubmit={remove}
      >
        <p>Its archived cards are purged with it. This cannot be undone.</p>
        {me.role === 'OWNER' && <Checkbox label="Also delete the cards that are not archived" name="force" />}
      </FormDialog>,
    );
  return (
    <button type="button" className="button quiet danger" onClick={ask}>
      Delete
    </button>
  );
}
