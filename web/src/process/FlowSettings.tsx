import { ArrowRight } from 'lucide-react';
import { useRefreshOn } from '../api/feed';
import { BoardFlowSetDocument, FlowsDocument, type BoardSettingsFragment } from '../api/generated';
import { useApi, write } from '../api/queries';
import { CopyBox, Problem } from '../ui/notices';
import { attempt } from '../ui/toast';
import { columnTitle } from './names';

export function FlowSettings({ board, manages }: { board: BoardSettingsFragment; manages: boolean }) {
  const { data, error } = useApi(FlowsDocument, { board: board.slug });
  useRefreshOn(FlowsDocument, ({ cardId }) => cardId === null);
  const titleOf = (name: string) => {
    const column = board.columns.find((each) => each.name === name);
    return column ? columnTitle(column) : 'Any column';
  };
  // Every board has free-roam.
  if ((data?.board?.flows.length ?? 0) < 2) return <Problem error={error} />;
  return (
    <section>
      <div className="section-head">
        <h2>Flows</h2>
      </div>
      <ul className="rows" aria-label="Flows">
        {data?.board?.flows.map(({ name, description, moves }) => (
          <li key={name} className="flow">
            <div className="grow">
              <div className="row wrap">
                <b>{name}</b>
                {name === data.board?.flow && <span className="tag accent">Default</span>}
                <small>{description}</small>
              </div>
              {name !== 'free-roam' && (
                <dl>
                  {moves.map(({ from, to }) => (
                    <div key={from}>
                      <dt>{titleOf(from)}</dt>
                      <dd>
                        <ArrowRight role="img" aria-label="to" />
                        {to.map(titleOf).join(', ')}
                      </dd>
                    </div>
                  ))}
                </dl>
              )}
            </div>
            {manages && name !== data.board?.flow && (
              <button
                className="button"
                aria-label={`Make default: ${name}`}
                onClick={() => attempt(write(BoardFlowSetDocument, { input: { board: board.slug, flow: name } }))}
              >
                Make default
              </button>
            )}
          </li>
        ))}
      </ul>
      {manages && (
        <div className="flow-help">
          <p className="muted">A flow narrows the moves between columns. Flows are loaded from a YAML file:</p>
          <CopyBox name="the command" text={`board flows load flows.yaml --board ${board.slug}`} />
        </div>
      )}
    </section>
  );
}
