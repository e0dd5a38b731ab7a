import { Link } from 'wouter';
import { useView } from '../board/view';
import { Page } from '../shell/Page';
import { managesBoard, useWorkspace } from '../shell/workspace';
import { SlugOptions } from '../ui/fields';
import { Empty } from '../ui/notices';
import { ColumnSettings } from './ColumnSettings';
import { FlowSettings } from './FlowSettings';
import { LabelSettings } from './LabelSettings';

export default function SettingsPage() {
  const { me, boards } = useWorkspace();
  const [view, setView] = useView();
  const board = boards.find(({ slug }) => slug === view.board);
  if (!board) return <Empty title="There is no such board" />;
  const manages = managesBoard(me, board);
  const actions = (
    <div className="row">
      <select aria-label="Board" value={board.slug} onChange={(event) => setView({ board: event.target.value })}>
        <SlugOptions items={boards} />
      </select>
      <Link href={`/?board=${board.slug}`} className="button">
        Open
      </Link>
    </div>
  );
  return (
    <Page title="Board settings" actions={actions}>
      <ColumnSettings board={board} manages={manages} />
      <LabelSettings board={board} />
      <FlowSettings board={board} manages={manages} />
    </Page>
  );
}
