import { useLocation } from 'wouter';
import { SignIn } from '../account/SignIn';
import { WorkspaceDocument } from '../api/generated';
import { useApi } from '../api/queries';
import { signedOut } from '../api/request';
import { useSignal } from '../api/signal';
import { Problem } from '../ui/notices';
import { Shell } from './Shell';
import { WorkspaceContext } from './workspace';

export function App() {
  const [path] = useLocation();
  return useSignal(signedOut) || path === '/login' ? <SignIn /> : <SignedIn />;
}

function SignedIn() {
  const { data, error, refetch } = useApi(WorkspaceDocument, {});
  if (data)
    return (
      <WorkspaceContext value={data}>
        <Shell key={data.me.id} />
      </WorkspaceContext>
    );
  return (
    error && (
      <main className="empty">
        <Problem error={error} />
        <button className="button" onClick={() => void refetch()}>
          Try again
        </button>
      </main>
    )
  );
}
