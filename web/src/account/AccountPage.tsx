import { AccountDocument, PasswordSetDocument, SignOutDocument, TotpEnrolDocument } from '../api/generated';
import { useApi, write } from '../api/queries';
import { request } from '../api/request';
import { useSignal } from '../api/signal';
import { Page } from '../shell/Page';
import { Shortcuts } from '../shell/Shortcuts';
import { setTheme, theme, themes } from '../shell/theme';
import { useWorkspace } from '../shell/workspace';
import { openDialog } from '../ui/Dialog';
import { EnumOptions, Input } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { CopyBox, Problem } from '../ui/notices';
import { QrCode } from '../ui/QrCode';
import { When } from '../ui/time';
import { attempt, toast } from '../ui/toast';
import type { Values } from '../ui/values';
import { deviceName } from './device';
import { showLoginLink } from './loginLink';

async function signOut() {
  await request(SignOutDocument, {});
  sessionStorage.clear();
  location.assign('/login');
}

async function openPasswordDialog(name: string) {
  const { secret, url } = (await request(TotpEnrolDocument, {})).totpEnrol;
  const { needsPresentPassword } = (await request(AccountDocument, {})).account;
  const save = async (values: Values) => {
    await write(PasswordSetDocument, {
      input: {
        presentPassword: values.raw('present') || null,
        password: values.raw('password'),
        code: values.text('code').replaceAll(' ', ''),
      },
    });
    toast('Your password is set.');
  };
  openDialog(
    <FormDialog kind="secret" title="Password and authenticator" action="Save" onSubmit={save}>
      {needsPresentPassword && (
        <Input
          label="Present password"
          name="present"
          type="password"
          required
          autoComplete="current-password"
          hint="Lost it? Sign in with a link from the owner, or from board login-link."
        />
      )}
      <Input
        label="New password"
        name="password"
        type="password"
        required
        autoComplete="new-password"
        hint="At least 10 characters."
      />
      <p>Scan this with an authenticator app, or type the key into it.</p>
      <QrCode text={url} name="QR code for an authenticator app" />
      <CopyBox text={secret} name="the key" />
      <Input label="Authenticator code" name="code" required inputMode="numeric" autoComplete="one-time-code" />
      {/* Tells a password manager whose password this is. */}
      <input hidden readOnly autoComplete="username" value={name} />
    </FormDialog>,
  );
}

export default function AccountPage() {
  const { me, server } = useWorkspace();
  const { data, error } = useApi(AccountDocument, {});
  const hasPassword = data?.account.hasPassword;
  return (
    <Page
      title="Account"
      actions={
        <button className="button" onClick={() => attempt(signOut())}>
          Sign out
        </button>
      }
    >
      <Problem error={error} />
      <ul className="rows">
        <li>
          <div className="grow">
            <b>Signed in as {me.name}</b>
            {data && (
              <p className="muted">
                {hasPassword
                  ? 'You sign in with a password and an authenticator code.'
                  : 'You have no password yet, so only a link signs you in.'}
              </p>
            )}
          </div>
          {data && (
            <button
              className={hasPassword ? 'button' : 'button primary'}
              onClick={() => attempt(openPasswordDialog(me.name))}
            >
              {hasPassword ? 'Change password' : 'Set a password'}
            </button>
          )}
        </li>
        <li>
          <b className="grow">Theme</b>
          <select aria-label="Theme" value={useSignal(theme)} onChange={(event) => setTheme(event.target.value)}>
            <EnumOptions values={themes} />
          </select>
        </li>
        <li>
          <div className="grow">
            <b>Board {server.version}</b>
            <p className="muted">Everything on these pages goes through the GraphQL API.</p>
          </div>
          <button className="button wide-only" onClick={() => openDialog(<Shortcuts />)}>
            Shortcuts
          </button>
          <a className="button" href="/graphiql">
            Open GraphiQL
          </a>
        </li>
      </ul>
      <div className="section-head">
        <h2>Devices</h2>
        <button className="button" onClick={() => attempt(showLoginLink(me.name))}>
          Sign in another device
        </button>
      </div>
      <ul className="rows" aria-label="Devices">
        {data?.account.devices.map(({ id, userAgent, createdAt, lastSeenAt, current }) => (
          <li key={id}>
            <div className="grow">
              <b>{deviceName(userAgent)}</b>
              <p className="muted">
                Signed in <When time={createdAt} /> · last used <When time={lastSeenAt} />
              </p>
            </div>
            {current ? (
              <span className="tag accent">This device</span>
            ) : (
              <button className="button" onClick={() => attempt(write(SignOutDocument, { device: id }))}>
                Sign it out
              </button>
            )}
          </li>
        ))}
      </ul>
    </Page>
  );
}
