import './overnight.css';
import { Link } from 'wouter';
import { Page } from '../shell/Page';
import { Caps } from './Caps';
import { Digest } from './Digest';
import { Receivers } from './Receivers';
import { Recurring } from './Recurring';

const tabs = [
  { name: 'Digest', path: '/digest', Tab: Digest },
  { name: 'Caps', path: '/caps', Tab: Caps },
  { name: 'Recurring', path: '/recurring', Tab: Recurring },
  { name: 'Notifications', path: '/notifications', Tab: Receivers },
];

export default function OvernightPage({ shown }: { shown: string }) {
  return (
    <Page title="Overnight">
      <nav className="tabs" aria-label="Overnight">
        {tabs.map(({ name, path }) => (
          <Link key={path} href={path} aria-current={path === shown ? 'page' : undefined}>
            {name}
          </Link>
        ))}
      </nav>
      {tabs.map(({ path, Tab }) => path === shown && <Tab key={path} />)}
    </Page>
  );
}
