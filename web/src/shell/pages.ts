import { ChartNoAxesColumn, Columns3, GitMerge, Inbox, LifeBuoy, ListChecks, Moon, Shapes, Users } from 'lucide-react';

/** The main pages, each with the key that follows "g". */
export const pages = [
  { path: '/inbox', name: 'Inbox', key: 'i', Icon: Inbox },
  { path: '/', name: 'Board', key: 'b', Icon: Columns3 },
  { path: '/work', name: 'My work', key: 'w', Icon: ListChecks },
  { path: '/projects', name: 'Projects', key: 'p', Icon: Shapes },
  { path: '/landing', name: 'Landing', key: 'l', Icon: GitMerge },
  { path: '/team', name: 'Team', key: 't', Icon: Users },
  { path: '/stuck', name: 'Stuck', key: 'u', Icon: LifeBuoy },
  { path: '/stats', name: 'Stats', key: 's', Icon: ChartNoAxesColumn },
  { path: '/digest', name: 'Overnight: digest, caps, recurring cards', key: 'o', Icon: Moon },
];
