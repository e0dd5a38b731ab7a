import {
  MemberCreateDocument,
  MemberUpdateDocument,
  RosterDocument,
  type MemberDetailFragment,
  type Role,
} from '../api/generated';
import { write } from '../api/queries';
import { request } from '../api/request';
import { useWorkspace } from '../shell/workspace';
import { editOf } from '../ui/editOf';
import { Checkbox, EnumOptions, Input, Select, SlugOptions } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import type { Values } from '../ui/values';

const roles: Role[] = ['MEMBER', 'LEAD', 'DISPATCH', 'OWNER'];
const commonRuntimes = ['claude-code', 'codex', 'hermes', 'zen-agent', 'session', 'human'];

function fieldsOf(member: MemberDetailFragment) {
  const { name, runtime, role, team, maxRuns, leaseMinutes, disabled } = member;
  const lists = { capabilities: member.capabilities.join(', '), repos: member.repos.join(', ') };
  return { name, runtime, role, team: team?.slug, maxRuns, leaseMinutes, disabled, ...lists };
}

const inputOf = (values: Values) => ({
  name: values.text('name'),
  runtime: values.text('runtime'),
  role: values.choice('role', roles),
  team: values.optional('team'),
  capabilities: values.list('capabilities', ','),
  repos: values.list('repos', ','),
  maxRuns: values.number('maxRuns'),
  leaseMinutes: values.number('leaseMinutes'),
});

export function MemberDialog({ member, runtime }: { member?: MemberDetailFragment; runtime: string }) {
  const { teams, members } = useWorkspace();
  const runtimes = new Set([...commonRuntimes, ...members.map((known) => known.runtime)]);
  const update = (values: Values, { id, version }: MemberDetailFragment) => {
    const change = { disabled: values.checked('disabled'), clear: values.blank('team', 'maxRuns', 'leaseMinutes') };
    return write(MemberUpdateDocument, {
      input: { ...inputOf(values), ...change, member: id, expectedVersion: version },
    });
  };
  const form = member
    ? editOf({
        shown: member,
        fields: fieldsOf,
        read: async () => (await request(RosterDocument, {})).members.find(({ id }) => id === member.id),
        save: update,
      })
    : {
        start: { runtime, role: 'MEMBER' },
        onSubmit: (values: Values) => write(MemberCreateDocument, { input: inputOf(values) }),
      };
  return (
    <FormDialog
      title={member ? `Edit ${member.name}` : 'New member'}
      action="Save"
      kind="member"
      subject={member?.id ?? runtime}
      {...form}
      aside={member && <Checkbox label="Disabled" name="disabled" />}
    >
      <div className="fields">
        <Input label="Name" name="name" required autoCapitalize="none" />
        <Input
          label="Runtime"
          name="runtime"
          required
          autoCapitalize="none"
          list="runtimes"
          placeholder="claude-code"
        />
        <datalist id="runtimes">
          {[...runtimes].map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </div>
      <div className="fields">
        <Select label="Role" name="role">
          <EnumOptions values={roles} />
        </Select>
        {teams.length > 0 && (
          <Select label="Team" name="team">
            <option value="">None</option>
            <SlugOptions items={teams} />
          </Select>
        )}
      </div>
      <Input label="Capabilities" name="capabilities" placeholder="code, review, deploy" autoCapitalize="none" />
      <Input
        label="Repositories"
        name="repos"
        placeholder="Any"
        autoCapitalize="none"
        hint="Separate them with commas."
      />
      <div className="fields">
        <Input label="Runs at once" name="maxRuns" type="number" placeholder="No limit" />
        <Input label="Lease in minutes" name="leaseMinutes" type="number" placeholder="The board’s" />
      </div>
    </FormDialog>
  );
}
