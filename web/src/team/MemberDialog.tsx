import { MemberCreateDocument, MemberUpdateDocument, type MemberDetailFragment, type Role } from '../api/generated';
import { write } from '../api/queries';
import { useWorkspace } from '../shell/workspace';
import { Checkbox, EnumOptions, Input, Select, SlugOptions } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import type { Values } from '../ui/values';

const roles: Role[] = ['MEMBER', 'LEAD', 'DISPATCH', 'OWNER'];
const commonRuntimes = ['claude-code', 'codex', 'hermes', 'zen-agent', 'session', 'human'];

export function MemberDialog({ member, runtime }: { member?: MemberDetailFragment; runtime: string }) {
  const { teams, members } = useWorkspace();
  const runtimes = new Set([...commonRuntimes, ...members.map((known) => known.runtime)]);
  const save = (values: Values) => {
    const input = {
      name: values.text('name'),
      runtime: values.text('runtime'),
      role: values.choice('role', roles),
      team: values.optional('team'),
      capabilities: values.list('capabilities', ','),
      repos: values.list('repos', ','),
      maxRuns: values.number('maxRuns'),
      leaseMinutes: values.number('leaseMinutes'),
    };
    if (!member) return write(MemberCreateDocument, { input });
    const clear = values.blank('team', 'maxRuns', 'leaseMinutes');
    return write(MemberUpdateDocument, {
      input: {
        ...input,
        member: member.name,
        expectedVersion: member.version,
        disabled: values.checked('disabled'),
        clear,
      },
    });
  };
  return (
    <FormDialog
      title={member ? `Edit ${member.name}` : 'New member'}
      action="Save"
      onSubmit={save}
      aside={member && <Checkbox label="Disabled" name="disabled" defaultChecked={member.disabled} />}
    >
      <div className="fields">
        <Input label="Name" name="name" required autoCapitalize="none" defaultValue={member?.name} />
        <Input
          label="Runtime"
          name="runtime"
          required
          autoCapitalize="none"
          list="runtimes"
          placeholder="claude-code"
          defaultValue={runtime}
        />
        <datalist id="runtimes">
          {[...runtimes].map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </div>
      <div className="fields">
        <Select label="Role" name="role" defaultValue={member?.role}>
          <EnumOptions values={roles} />
        </Select>
        <Select label="Team" name="team" defaultValue={member?.team?.slug}>
          <option value="">None</option>
          <SlugOptions items={teams} />
        </Select>
      </div>
      <Input
        label="Capabilities"
        name="capabilities"
        placeholder="code, review, deploy"
        autoCapitalize="none"
        defaultValue={member?.capabilities.join(', ')}
      />
      <Input
        label="Repositories"
        name="repos"
        placeholder="Any"
        autoCapitalize="none"
        hint="Separate them with commas."
        defaultValue={member?.repos.join(', ')}
      />
      <div className="fields">
        <Input
          label="Runs at once"
          name="maxRuns"
          type="number"
          placeholder="No limit"
          defaultValue={member?.maxRuns ?? ''}
        />
        <Input
          label="Lease in minutes"
          name="leaseMinutes"
          type="number"
          placeholder="The board’s"
          defaultValue={member?.leaseMinutes ?? ''}
        />
      </div>
    </FormDialog>
  );
}
