import { ChartNoAxesColumn, Columns3, GitMerge, Inbox, LifeBuoy, ListChecks, Moon, Shapes, Users } from 'lucide-react';

// Each page has the key that follows "g", and the other addresses that belong to it.

const inbox = { path: '/inbox', name: 'Inbox', key: 'i', Icon: Inbox, also: ['/work', '/stuck'] };

export const inboxViews = [
  inbox,
  { path: '/work', name: 'My work', key: 'w', Icon: ListChecks, also: [] },
  { path: '/stuck', name: 'Stuck', key: 'u', Icon: LifeBuoy, also: [] },
];

export const barPages = [
  inbox,
  { path: '/', name: 'Board', key: 'b', Icon: Columns3, also: ['/settings'] },
  { path: '/projects', name: 'Projects', key: 'p', Icon: Shapes, also: [] },
];

export const morePages = [
  { path: '/landing', name: 'Landing', key: 'l', Icon: GitMerge, also: [] },
  { path: '/digest', name: 'Overnight', key: 'o', Icon: Moon, also: ['/caps', '/recurring', '/notifications'] },
  { path: '/stats', name: 'Stats', key: 's', Icon: ChartNoAxesColumn, also: [] },
  { path: '/team', name: 'Team', key: 't', Icon: Users, also: [] },
];

export const pages = [...new Set([...inboxViews, ...barPages, ...morePages])];

/** Whether an address belongs to a page. */
export const isOn = (shown: string, { path, also }: { path: string; also: string[] }) =>
  shown === path || shown.startsWith(`${path}/`) || also.includes(shown);
