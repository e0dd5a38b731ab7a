import { useId } from 'react';
import { Input } from '../ui/fields';

export function ZoneField() {
  const id = useId();
  return (
    <>
      <Input label="Time zone" name="zone" list={id} required autoCapitalize="none" />
      <datalist id={id}>
        {Intl.supportedValuesOf('timeZone').map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </>
  );
}
