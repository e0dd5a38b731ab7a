import { Plus } from 'lucide-react';
import { useRefreshAt, useRefreshOnSpend } from '../api/feed';
import {
  CapCreateDocument,
  CapDeleteDocument,
  CapsDocument,
  CapSetDocument,
  type CapEntryFragment,
} from '../api/generated';
import { useApi, write } from '../api/queries';
import { request } from '../api/request';
import { useWorkspace } from '../shell/workspace';
import { timeZone } from '../stats/measures';
import { dollars, localTime, percent } from '../text/format';
import { Confirm } from '../ui/Confirm';
import { Cost } from '../ui/Cost';
import { openDialog } from '../ui/Dialog';
import { editOf } from '../ui/editOf';
import { EnumOptions, Input, Select } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { Empty, Problem } from '../ui/notices';
import type { Values } from '../ui/values';
import { ZoneField } from './ZoneField';

const periods = ['DAY', 'WEEK', 'MONTH'] as const;

const subject = ({ agent, project, board }: CapEntryFragment) =>
  agent ?? (project ? `Project ${project}` : board ? `Board ${board}` : 'Everything');

const keyOf = ({ agent, project, board, per }: CapEntryFragment) => ({ agent, project, board, per });

export function Caps() {
  const { data, error } = useApi(CapsDocument, {});
  useRefreshOnSpend(CapsDocument, 2000);
  useRefreshAt(
    CapsDocument,
    data?.caps.map(({ resetsAt }) => resetsAt),
  );
  if (!data) return <Problem error={error} />;
  return (
    <section>
      <div className="section-head">
        <h2>Caps</h2>
        <button className="button" onClick={() => openDialog(<CapDialog />)}>
          <Plus />
          New cap
        </button>
      </div>
      {data.caps.length === 0 && (
        <Empty title="Nothing bounds the bill">
          <p>At a cap, work stops and waits for the next day, week or month.</p>
        </Empty>
      )}
      <ul className="rows orders" aria-label="Caps">
        {data.caps.map((cap) => (
          <li key={cap.id}>
            <div className="grow">
              <div className="row wrap">
                <b>{subject(cap)}</b>{' '}
                <span>
                  <Cost of={cap.spent} /> of {dollars(cap.usd)} a {cap.per.toLowerCase()}
                </span>
                {cap.reached && (
                  <span className="tag" data-outcome="FAILED">
                    Reached
                  </span>
                )}
              </div>
              <span className="meter" data-spent={cap.reached}>
                <i style={{ width: percent(cap.reached ? 1 : Math.min(1, (cap.spent.usd ?? 0) / cap.usd)) }} />
              </span>
              <small>Begins again {localTime(cap.resetsAt)}</small>
              {cap.unseenAgents.length > 0 && (
                <p className="notice">
                  It cannot see what {cap.unseenAgents.join(', ')} spent, since no cost was reported. Give the models’{' '}
                  <code>prices</code> in board.yaml.
                </p>
              )}
            </div>
            <div className="row">
              <button className="button" onClick={() => openDialog(<CapDialog cap={cap} />)}>
                Change
              </button>
              <Confirm
                action="Remove"
                question={`Remove the cap of ${dollars(cap.usd)}?`}
                onConfirm={() => write(CapDeleteDocument, { input: keyOf(cap) })}
              >
                The work that it holds back starts at once.
              </Confirm>
            </div>
          </li>
        ))}
      </ul>
    </section>
  );
}

function CapDialog({ cap }: { cap?: CapEntryFragment }) {
  const { members, projects, boards } = useWorkspace();
  const termsOf = (values: Values) => ({ usd: values.number('usd') ?? 0, timeZone: values.text('zone') });
  const create = (values: Values) => {
    const [kind, name] = values.text('on').split(':');
    const key = { ...(kind && { [kind]: name }), per: values.choice('per', periods) };
    return write(CapCreateDocument, { input: { ...key, ...termsOf(values) } });
  };
  const form = cap
    ? editOf({
        shown: cap,
        fields: ({ usd, timeZone: zone }) => ({ usd, zone }),
        read: async () => (await request(CapsDocument, {})).caps.find(({ id }) => id === cap.id),
        save: (values, stored) => write(CapSetDocument, { input: { ...keyOf(stored), ...termsOf(values) } }),
      })
    : { start: { per: 'DAY', zone: timeZone }, onSubmit: create };
  const agents = members.filter(({ runtime, disabled }) => runtime !== 'human' && !disabled);
  const groups = [
    { kind: 'agent', title: 'An agent', items: agents.map(({ name }) => ({ slug: name, name })) },
    { kind: 'project', title: 'A project', items: projects },
    { kind: 'board', title: 'A board', items: boards },
  ];
  return (
    <FormDialog
      title={cap ? `${subject(cap)}, for a ${cap.per.toLowerCase()}` : 'New cap'}
      action="Save"
      kind="cap"
      subject={cap?.id ?? ''}
      {...form}
    >
      {!cap && (
        <div className="fields">
          <Select label="On" name="on">
            <option value="">Everything</option>
            {groups.map(({ kind, title, items }) => (
              <optgroup key={kind} label={title}>
                {items.map(({ slug, name }) => (
                  <option key={slug} value={`${kind}:${slug}`}>
                    {name}
                  </option>
                ))}
              </optgroup>
            ))}
          </Select>
          <Select label="For each" name="per">
            <EnumOptions values={periods} />
          </Select>
        </div>
      )}
      <div className="fields">
        <Input label="US dollars" name="usd" type="number" min={0.01} step={0.01} required />
        <ZoneField />
      </div>
    </FormDialog>
  );
}
