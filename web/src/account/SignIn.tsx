import './account.css';
import { useEffect, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { SignInDocument, SignInWithLinkDocument } from '../api/generated';
import { queryClient } from '../api/queries';
import { request, signedOut } from '../api/request';
import { shownCards } from '../card/targets';
import { forgetUndo } from '../card/undo';
import { useTitle } from '../shell/useTitle';
import { closeDialog } from '../ui/Dialog';
import { Input } from '../ui/fields';
import { Form } from '../ui/Form';
import { Problem } from '../ui/notices';
import type { Values } from '../ui/values';

/** Goes on to the page that was asked for, with nothing kept of an earlier session. */
function enter() {
  queryClient.clear();
  shownCards.clear();
  forgetUndo();
  closeDialog();
  signedOut.set(false);
  if (location.pathname === '/login') navigate('/', { replace: true });
}

const linkSecret = () => (location.pathname === '/login' ? location.hash.slice(1) : '');

export function SignIn() {
  useTitle('Sign in');
  const [linkError, setLinkError] = useState<unknown>(null);
  const [followingLink, setFollowingLink] = useState(linkSecret() !== '');

  useEffect(() => {
    const followLink = () => {
      const secret = linkSecret();
      if (!secret) return;
      history.replaceState(null, '', '/login');
      request(SignInWithLinkDocument, { secret }).then(enter, (error: unknown) => {
        setLinkError(error);
        setFollowingLink(false);
      });
    };
    followLink();
    // A link pasted into this tab changes only the fragment, which loads no page.
    addEventListener('hashchange', followLink);
    return () => removeEventListener('hashchange', followLink);
  }, []);

  const signIn = async (values: Values) => {
    setLinkError(null);
    const input = {
      name: values.text('name'),
      password: values.raw('password'),
      code: values.text('code').replaceAll(' ', ''),
    };
    await request(SignInDocument, { input });
    enter();
  };

  if (followingLink) return null;
  return (
    <main className="sign-in">
      <img src="/icon.svg" alt="" width={36} height={36} />
      <h1>Sign in to Board</h1>
      <Problem error={linkError} />
      <Form kind="secret" action="Sign in" onSubmit={signIn}>
        <Input label="Name" name="name" required autoFocus autoComplete="username" autoCapitalize="none" />
        <Input label="Password" name="password" type="password" required autoComplete="current-password" />
        <Input label="Authenticator code" name="code" required inputMode="numeric" autoComplete="one-time-code" />
      </Form>
      <p className="muted">
        No password yet, or lost it? Run <code>board login-link</code> on the server, or ask the owner for a link.
      </p>
    </main>
  );
}
