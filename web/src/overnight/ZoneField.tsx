import { useId, type ComponentProps } from 'react';
import { Input } from '../ui/fields';

export function ZoneField(props: ComponentProps<'input'>) {
  const id = useId();
  return (
    <>
      <Input label="Time zone" name="zone" list={id} required autoCapitalize="none" {...props} />
      <datalist id={id}>
        {Intl.supportedValuesOf('timeZone').map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </>
  );
}
