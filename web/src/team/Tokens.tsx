import { Plus } from 'lucide-react';
import { useRefreshAt } from '../api/feed';
import { TokenCreateDocument, TokenRevokeDocument, TokensDocument } from '../api/generated';
import { useApi, write } from '../api/queries';
import { RosterOptions } from '../card/options';
import { useWorkspace } from '../shell/workspace';
import { Confirm } from '../ui/Confirm';
import { InfoDialog, openDialog } from '../ui/Dialog';
import { Checkbox, Input, Select } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { Who } from '../ui/marks';
import { CopyBox, Problem } from '../ui/notices';
import { When } from '../ui/time';
import type { Values } from '../ui/values';

export function Tokens() {
  const isOwner = useWorkspace().me.role === 'OWNER';
  const { data, dataUpdatedAt, error } = useApi(TokensDocument, {});
  useRefreshAt(
    TokensDocument,
    data?.tokens.map(({ expiresAt }) => expiresAt),
  );
  if (!data) return <Problem error={error} />;
  const tokens = data.tokens.toSorted((a, b) => Number(a.revokedAt !== null) - Number(b.revokedAt !== null));
  return (
    <section>
      <div className="section-head">
        <h2>Tokens</h2>
        {isOwner && (
          <button className="button" onClick={() => openDialog(<TokenDialog />)}>
            <Plus />
            New token
          </button>
        )}
      </div>
      <ul className="rows" aria-label="Tokens">
        {data.tokens.length === 0 && <li className="muted">You have no tokens. The owner makes them.</li>}
        {tokens.map(({ id, label, member, readOnly, createdAt, lastSeenAt, expiresAt, revokedAt }) => (
          <li key={id}>
            <div className="grow">
              <div className="row wrap">
                <b>
                  <Who name={member.name} />
                </b>
                {label}
                {readOnly && <span className="tag">Read-only</span>}
                {expiresAt && Date.parse(expiresAt) <= dataUpdatedAt && (
                  <span className="tag" data-outcome="FAILED">
                    Expired
                  </span>
                )}
                {member.disabled && (
                  <span className="tag" data-outcome="FAILED">
                    Member disabled
                  </span>
                )}
              </div>
              <small>
                Made <When time={createdAt} /> ·{' '}
                {lastSeenAt ? (
                  <>
                    last used <When time={lastSeenAt} />
                  </>
                ) : (
                  'never used'
                )}
                {expiresAt && (
                  <>
                    {' '}
                    · expiry <When time={expiresAt} />
                  </>
                )}
              </small>
            </div>
            {revokedAt ? (
              <span className="tag">Revoked</span>
            ) : (
              <Confirm
                action="Revoke"
                question={`Revoke this token of ${member.name}?`}
                onConfirm={() => write(TokenRevokeDocument, { input: { id } })}
              >
                It stops working at once, and the runs that it claimed end.
                {['first start', 'restore', 'recovered'].includes(label ?? '') &&
                  ' Commands on the server’s machine use this token. For a new one, run there: board login-link --recover'}
              </Confirm>
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}

export function TokenDialog({ member }: { member?: string }) {
  const { me } = useWorkspace();
  const create = async (values: Values) => {
    const input = {
      member: values.text('member'),
      label: values.optional('label'),
      expiresAt: values.time('expiresAt'),
      readOnly: values.checked('readOnly'),
    };
    const { secret, token } = (await write(TokenCreateDocument, { input })).tokenCreate;
    openDialog(<Connect secret={secret ?? ''} {...token.member} />);
  };
  return (
    <FormDialog
      kind="token"
      subject={member ?? ''}
      start={{ member: member ?? me.name }}
      title="New token"
      action="Create token"
      onSubmit={create}
      aside={<Checkbox label="Read-only" name="readOnly" />}
    >
      <Select label="Acts as" name="member">
        <RosterOptions />
      </Select>
      <div className="fields">
        <Input label="Label" name="label" placeholder="Where it will be used" />
        <Input label="Expires" name="expiresAt" type="datetime-local" />
      </div>
    </FormDialog>
  );
}

function Connect({ secret, name, runtime }: { secret: string; name: string; runtime: string }) {
  const byHand = runtime === 'human' || runtime === 'session';
  const commands = [
    `export BOARD_URL=${location.origin}`,
    `export BOARD_TOKEN=${secret}`,
    `board list --assignee ${name}`,
  ];
  return (
    <InfoDialog title={`Connect ${name}`}>
      <p>Run this where {name} works. The token is shown only now.</p>
      <CopyBox name="the commands" text={commands.join('\n')} />
      {!byHand && (
        <>
          <p>Then start a lane with the agent’s own command. It gets each card’s brief on standard input.</p>
          <CopyBox name="the lane command" text="board lane --done-on-exit -- COMMAND" />
        </>
      )}
    </InfoDialog>
  );
}
