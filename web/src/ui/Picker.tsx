import { Command } from 'cmdk';
import { Check } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { closeDialog, Dialog } from './Dialog';

export interface Choice {
  /** Tells it from others of the same name. */
  id?: string;
  name: string;
  group?: string;
  icon?: ReactNode;
  hint?: ReactNode;
  /** Set when the server has matched it to the search already. */
  matched?: boolean;
  /** Set for one of several that can be ticked. The list then stays open. */
  ticked?: boolean;
  run: () => void;
}

interface Props {
  title: string;
  choices: Choice[];
  onSearch?: (search: string) => void;
  empty?: string;
}

/** A list to search and choose from by keyboard. */
export function Picker({ title, choices, onSearch, empty = 'Nothing matches.' }: Props) {
  const [search, setSearch] = useState('');
  const words = search.toLowerCase().split(/\s+/);
  const groups = new Map<string | undefined, Choice[]>();
  for (const choice of choices) {
    if (choice.matched ?? words.every((word) => choice.name.toLowerCase().includes(word))) {
      groups.set(choice.group, [...(groups.get(choice.group) ?? []), choice]);
    }
  }
  return (
    <Dialog title={title} className="picker">
      <Command label={title} shouldFilter={false} loop vimBindings={false}>
        <Command.Input
          placeholder={`${title}…`}
          value={search}
          onValueChange={(text) => {
            setSearch(text);
            onSearch?.(text);
          }}
        />
        <Command.List hidden={groups.size === 0}>
          {[...groups].map(([group, members]) => (
            <Command.Group key={group ?? ''} heading={group}>
              {members.map(({ id, name, icon, hint, ticked, run }) => (
                <Command.Item
                  key={id ?? name}
                  value={id ?? name}
                  aria-checked={ticked}
                  onSelect={() => {
                    if (ticked === undefined) closeDialog();
                    run();
                  }}
                >
                  {icon}
                  <span className="clip">{name}</span>
                  <span className="hint">{ticked ? <Check /> : hint}</span>
                </Command.Item>
              ))}
            </Command.Group>
          ))}
        </Command.List>
        {groups.size === 0 && (
          <p className="picker-empty" role="status">
            {empty}
          </p>
        )}
      </Command>
    </Dialog>
  );
}
